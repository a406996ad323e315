// A server's elicitation as a request in the window, for when no client can take it.
import type { ElicitationForm } from '../../../../preload/contract/elicitation.ts'
import type { Needs } from '../../../core/needs.ts'
import { logged } from '../../../lib/diagnostics.ts'
import { digest } from '../../../lib/digest.ts'
import { Failure } from '../../../model/failure.ts'
import type { Block } from '../../../model/request.ts'
import type { Origin } from '../declarations/declaration.ts'
import { titleOf } from '../receipts/receipts.ts'
import type { Fields } from '../running/messages.ts'
import { fieldsOf, readForm } from './form.ts'

export type AskUserParts = Needs<'requests' | 'paths' | 'host' | 'killSwitch'>

export async function askUser(
  { requests, paths, host, killSwitch }: AskUserParts,
  server: Origin,
  params: Fields,
  signal: AbortSignal,
): Promise<Fields> {
  signal.throwIfAborted()
  killSwitch.assertEnabled()
  const url = params.mode === 'url' ? webAddress(String(params.url)) : null
  const form: ElicitationForm = { fields: url ? [] : fieldsOf(params.requestedSchema) }
  const blocks: Block[] = [{ kind: 'code', label: 'The server says', text: String(params.message) }]
  if (url)
    blocks.push(
      { kind: 'facts', rows: [['Site', url.host]] },
      { kind: 'code', label: 'Address', text: url.href },
    )
  let content: Fields | undefined
  const { answer, withdraw } = requests.open({
    kind: 'elicitation',
    client: null,
    source: server.id,
    hash: digest([server.id, params]),
    wants: `The server ${titleOf(server, paths.home)} ${url ? 'asks you to open a page' : 'has a question for you'}`,
    reason: url
      ? 'The server chose this address, and Drawbridge has not checked it.'
      : 'The server wrote this question, and gets your answer. Do not enter a password or a token.',
    blocks,
    form,
    choices: [
      url
        ? { id: 'confirm', label: 'Open in browser', hint: `Opens ${url.host}.` }
        : { id: 'confirm', label: 'Send', hint: 'Sends your answer to this server.' },
    ],
    accept(given) {
      if (url) host.open(url.href).catch(logged('Opening a page for a server'))
      else content = readForm(form.fields, given.form)
    },
  })
  const end = (): void => withdraw('the server no longer waits for it')
  signal.addEventListener('abort', end)
  const { choice, byUser } = await answer
  signal.removeEventListener('abort', end)
  if (choice === 'confirm') return { action: 'accept', ...(content && { content }) }
  return { action: byUser ? 'decline' : 'cancel' }
}

export function webAddress(text: string): URL {
  const url = URL.parse(text)
  if (url && /^https?:$/.test(url.protocol)) return url
  throw new Failure('invalid_input', 'The address must start with https:// or http://.')
}
