// Finds the server that a resource's URI belongs to. URIs stay as the server wrote them, so the links in a
// tool's result work. Where servers share one, drawbridge://SERVER/URI tells them apart.
import { Failure } from '../../../model/failure.ts'
import type { Catalog } from './catalog.ts'

export interface Offer {
  prefix: string
  catalog: Catalog
}

const QUALIFIED = /^drawbridge:\/\/([\w-]+)\/(.+)$/s

export function qualify({ prefix }: Offer, uri: string): string {
  return `drawbridge://${prefix}/${uri}`
}

/** Each server's items, with a URI that is not plainly that server's own in its qualified form. */
export function listAddressed<Key extends 'uri' | 'uriTemplate'>(
  offers: readonly Offer[],
  key: Key,
  itemsOf: (catalog: Catalog) => readonly Record<Key, string>[],
): Record<Key, string>[] {
  const all = offers.flatMap((offer) => itemsOf(offer.catalog).map((item) => ({ offer, item })))
  const byUri = Map.groupBy(all, ({ item }) => item[key])
  return all.map(({ offer, item }) => {
    const isShared = byUri.get(item[key])?.some((other) => other.offer !== offer)
    return isShared || QUALIFIED.test(item[key]) ? { ...item, [key]: qualify(offer, item[key]) } : item
  })
}

/** Takes a URI or a template. Gives its server, and the URI as that server knows it. */
export function locate<Found extends Offer>(offers: readonly Found[], given: string): [Found, string] {
  const withResources = offers.filter(({ catalog }) => catalog.hasResources)
  const [, prefix, uri = given] = QUALIFIED.exec(given) ?? []
  const candidates = withResources.filter((offer) => prefix === undefined || offer.prefix === prefix)
  const fits = candidates.map(({ catalog }) => fitOf(catalog, uri))
  const best = Math.max(...fits)
  const [found, ...rivals] = candidates.filter((_, index) => fits[index] === best)
  if (found && rivals.length === 0) return [found, uri]
  if (!found) throw new Failure('not_found', 'No server that you may use has this resource.')
  const choices = [found, ...rivals].map((offer) => qualify(offer, 'URI')).join(' or ')
  throw new Failure('not_found', `This URI could belong to several servers. Write it as ${choices}.`)
}

/** A listed URI fits best, then the template with the longest fixed start, then a URI of the same scheme. */
function fitOf({ resources, templates }: Catalog, uri: string): number {
  const patterns = templates.map(({ uriTemplate }) => uriTemplate)
  const listed = [...resources.map((resource) => resource.uri), ...patterns]
  if (listed.includes(uri)) return Number.POSITIVE_INFINITY
  const starts = patterns.map((pattern) => pattern.split('{', 1)[0] ?? '')
  const scheme = `${uri.split(':', 1)[0]}:`
  const lengths = starts.filter((start) => uri.startsWith(start)).map((start) => 2 + start.length)
  return Math.max(listed.some((each) => each.startsWith(scheme)) ? 1 : 0, ...lengths)
}
