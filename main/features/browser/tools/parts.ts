// What the browser tools share: their arguments, and the plan for something done in a tab.
import { z } from 'zod'
import type { NewFiles } from '../../../core/files/new-files.ts'
import type { PlanContext, RunContext } from '../../../core/gate/tool.ts'
import { patternsAsked, type SiteAction } from '../../../core/permissions/site.ts'
import { isWithin, normalPattern } from '../../../core/permissions/site-pattern.ts'
import { Failure } from '../../../model/failure.ts'
import type { Block } from '../../../model/request.ts'
import { BrowserSession } from '../browser-session.ts'
import type { PageReplies } from '../page-reply.ts'
import type { Profiles, TabHandle } from '../profiles.ts'
import type { Place } from '../protocol.ts'
import type { SeparateBrowsers } from '../separate/separate-browsers.ts'
import { bareAddress, type SiteRules, type Sites, siteOf } from '../sites.ts'

const LONGEST_URL = 8192
const LONGEST_PATTERN = 500
const MOST_PATTERNS = 20
/** An order must fit in the 1 MiB that the browser takes, however JSON spells it. */
const LONGEST_TEXT = 100_000

export interface Parts {
  profiles: Profiles
  sites: Sites
  separate: SeparateBrowsers
  files: NewFiles
  pages: PageReplies
}

export const LOOKS = { readOnlyHint: true }

export const textInput = z
  .string()
  .refine((text) => text.length <= LONGEST_TEXT, `is over ${LONGEST_TEXT} characters`)
export const findInput = textInput.refine((text) => text.trim() !== '', 'is empty')
export const refInput = z
  .string()
  .refine((ref) => /^e\d{1,9}$/.test(ref), 'must be a ref from a snapshot, such as e12')
export const urlInput = z
  .string()
  .refine(
    (url) => url.length <= LONGEST_URL && URL.canParse(url),
    `must be a whole address such as https://example.com/, of at most ${LONGEST_URL} characters`,
  )
export const sitesInput = z
  .array(
    z
      .string()
      .refine(
        (text) => text.length <= LONGEST_PATTERN && normalPattern(text) !== null,
        'must be a pattern such as https://example.com/*, https://*.example.com/docs/* or http://localhost:*/*',
      ),
  )
  .refine((patterns) => patterns.length <= MOST_PATTERNS, `holds over ${MOST_PATTERNS} patterns`)

export function normalPatterns(patterns: readonly string[] = []): string[] {
  return [...new Set(patterns.flatMap((pattern) => normalPattern(pattern) ?? []))]
}

export interface TabPlan extends SiteAction {
  tabId: string
  /** The page in words. A client may read it, so outside its sites this is the site alone. */
  where: string
  element?: Place['element']
}

/** A tab in the user's browser or in the client's separate one, with the rules that hold there. */
export async function findTab(
  { profiles, sites, separate }: Parts,
  clientId: string,
  tabId: string,
): Promise<{ handle: TabHandle; sites: SiteRules }> {
  return (await separate.findTab(clientId, tabId)) ?? { handle: profiles.find(tabId), sites }
}

/** The plan rests on the address that the tab has now. */
export async function planInTab(
  parts: Parts,
  { client }: PlanContext,
  tabId: string,
  ref?: string,
): Promise<TabPlan> {
  const { handle, sites } = await findTab(parts, client.id, tabId)
  const place = await handle.profile.order(client.id, 'locate', { tab: handle.tab, ref })
  const url = bareAddress(place.url)
  const element = place.element && { ...place.element, url: bareAddress(place.element.url) }
  if (ref !== undefined && !element)
    throw new Failure('not_found', `The page has no element ${ref} now. Take a new snapshot.`)
  const where = isWithin(sites.scopeOf(client.id), url) ? url : siteOf(url)
  return {
    ...sites.actionOn(url),
    hasLeft: place.isPaused,
    tabId,
    where: place.isUsers ? `${where}, in your own tab` : where,
    element,
  }
}

export async function beginSession(
  parts: Parts,
  plan: TabPlan,
  context: RunContext,
): Promise<BrowserSession> {
  const { handle, sites } = await findTab(parts, context.client.id, plan.tabId)
  const session = new BrowserSession(sites, handle, plan, context)
  if (plan.element) await session.include(plan.element.url)
  return session
}

export function previewSites(plan: SiteAction): Block[] {
  const address: Block[] = plan.url === null ? [] : [{ kind: 'code', label: 'Address', text: plan.url }]
  return [...address, { kind: 'list', label: 'Sites', items: patternsAsked(plan).map((text) => ({ text })) }]
}

export function required<T>(value: T | undefined, name: string, action: string): T {
  if (value === undefined) throw new Failure('invalid_input', `"${name}" is required for ${action}.`)
  return value
}
