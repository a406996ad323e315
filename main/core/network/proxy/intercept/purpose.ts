// What a request is for: reading, a git fetch, a git push, or writing through an API.
import type { IncomingMessage } from 'node:http'
import { fullyDecoded } from './request-checks.ts'

export type Purpose =
  | { kind: 'read' | 'write' }
  | { kind: 'fetch'; repository: string; isForPush?: true }
  | { kind: 'push'; repository: string }
type Head = Pick<IncomingMessage, 'method' | 'url' | 'headers'>

const ADVERTISEMENT = /^\/([^?]+)\/info\/refs\?service=git-(upload|receive)-pack$/
/** Before a large push, git tries its sign-in with a body of one flush packet. */
const PROBE_BYTES = '4'

/** @param isRepository Whether the host has answered for that path as a git server does. */
export function purposeOf(
  { method, url = '', headers }: Head,
  isRepository: (repository: string) => boolean,
): Purpose {
  if (method === 'GET' || method === 'HEAD') {
    const [, repository, service] = ADVERTISEMENT.exec(url) ?? []
    return repository ? fetchOf(repository, service) : { kind: 'read' }
  }
  const [, repository = '', service] = /^\/([^?]+)\/git-(upload|receive)-pack$/.exec(url) ?? []
  const isGit = method === 'POST' && headers['content-type'] === `application/x-git-${service}-pack-request`
  // The path alone proves nothing: an API would take `…/contents/git-upload-pack` for a file to create.
  if (
    isGit &&
    isRepository(repository) &&
    (service === 'upload' || headers['content-length'] === PROBE_BYTES)
  )
    return fetchOf(repository, service)
  // Whatever a host could take for a push is one, or a right to write through the API would let it force.
  if (/git-receive-pack/i.test(`${fullyDecoded(url)} ${headers['content-type']}`) && method !== 'DELETE')
    return { kind: 'push', repository: service === 'receive' && isGit ? repository : '' }
  return { kind: 'write' }
}

function fetchOf(repository: string, service: string | undefined): Purpose {
  return { kind: 'fetch', repository, ...(service === 'receive' && { isForPush: true }) }
}

export function isAdvertisement({ statusCode, headers }: IncomingMessage): boolean {
  return (
    statusCode === 200 &&
    /^application\/x-git-(upload|receive)-pack-advertisement\b/.test(headers['content-type'] ?? '')
  )
}

/** Every `npm install` posts its packages for an audit, and goes on if that fails. It must not wait for a right to write. */
export function isIncidentalAudit({ method, url = '', headers }: Head): boolean {
  return method === 'POST' && url.includes('/-/npm/v1/security/') && headers['npm-command'] !== 'audit'
}
