// Turns what the proxy saw into an action for the gate, and into the words of its request.
import type { InterceptedRequest } from '../../core/network/interception.ts'
import type { CredentialAction, CredentialUse } from '../../core/permissions/credential.ts'
import { repositoryName } from '../../model/git-rule.ts'
import { type HostAndPort, spellPattern, USUAL_PORTS } from '../../model/host-pattern.ts'
import { pushUseOf } from '../../model/push.ts'
import type { Block } from '../../model/request.ts'

const MOST_PATH_CHARS = 200

export function actionOf(name: string, request: InterceptedRequest): CredentialAction {
  const { host, port } = request.target
  return { kind: 'credential', name, host, port, use: useOf(request) }
}

function useOf({ target, method, url, purpose }: InterceptedRequest): CredentialUse {
  if (purpose.kind === 'read') return purpose
  if (purpose.kind === 'write')
    return { kind: 'write', method, path: url.replace(/\?.*/s, ''), digest: purpose.digest }
  const repository = repositoryName(target, purpose.repository)
  if (purpose.kind === 'fetch') return { ...purpose, repository }
  return pushUseOf(repository, purpose.findings)
}

export function placeOf({ host, port }: HostAndPort): string {
  return spellPattern({ name: host, isWildcard: false, port: USUAL_PORTS.includes(port) ? null : port })
}

/** As in "read from api.example.com". */
export function describeUse(action: CredentialAction): string {
  const { use } = action
  if (use.kind === 'read') return `read from ${placeOf(action)}`
  if (use.kind !== 'write')
    return `${use.kind === 'push' ? 'push to' : 'fetch from'} ${shortened(use.repository)}`
  return `send ${use.method} to ${placeOf(action)}${shortened(use.path)}`
}

/** Git starts a push by listing the server's branches, and a request to fetch would puzzle whoever expects the push. */
export function summaryOf(action: CredentialAction): string {
  const { use, name } = action
  const what =
    use.kind === 'fetch' && use.isForPush
      ? `prepare a push by reading ${shortened(use.repository)}`
      : describeUse(action)
  return `${what} with the credential ${name}`
}

export function previewOf({ target, method, url, purpose }: InterceptedRequest): Block[] {
  const command: Block[] =
    target.command === null ? [] : [{ kind: 'code', label: 'Command', text: target.command }]
  if (purpose.kind === 'fetch') return command
  if (purpose.kind === 'push')
    return [...purpose.findings.lists.map((list): Block => ({ kind: 'list', ...list })), ...command]
  const line: Block = {
    kind: 'list',
    label: 'Request',
    items: [{ text: `${method} ${placeOf(target)}${url}` }],
  }
  if (purpose.kind === 'read' || purpose.body === '') return [line, ...command]
  const body: Block =
    purpose.body === null
      ? { kind: 'warning', text: 'Its body is too long to show, or of unknown length.' }
      : { kind: 'code', label: 'Body', text: purpose.body }
  return [line, body, ...command]
}

function shortened(text: string): string {
  return text.length > MOST_PATH_CHARS ? `${text.slice(0, MOST_PATH_CHARS)}…` : text
}
