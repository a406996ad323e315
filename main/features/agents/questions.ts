// Turns an agent's own permission question into a request.
import { redact } from '../../core/audit/redact.ts'
import { abbreviateHome } from '../../core/host/paths.ts'
import type { Needs } from '../../core/needs.ts'
import { digest } from '../../lib/digest.ts'
import type { ClientRef } from '../../model/client.ts'
import { type Block, CHOICE_LABELS, type Choice } from '../../model/request.ts'
import type { RunRecord } from '../../model/run.ts'
import type { PermissionAnswer, Question } from './driver.ts'

const LONGEST_DETAIL = 200_000

export async function askUser(
  { requests, paths, keychain }: Needs<'requests' | 'paths' | 'keychain'>,
  { client, record }: { client: ClientRef; record: RunRecord },
  question: Question,
  signal: AbortSignal,
): Promise<PermissionAnswer> {
  // What cannot be shown whole cannot be approved.
  if (signal.aborted || question.title.length + question.detail.length > LONGEST_DETAIL) return 'deny'
  const hide = (text: string): string =>
    [...keychain.secrets].reduce((rest, secret) => rest.replaceAll(secret, redact(secret, [secret])), text)
  const blocks: Block[] = [{ kind: 'code', label: 'Action', text: hide(question.title) }]
  if (question.detail) blocks.push({ kind: 'code', label: 'Details', text: hide(question.detail) })
  if (record.setup.kind === 'attached')
    blocks.push({ kind: 'warning', text: 'You started this server yourself, so it is not confined.' })
  const choices: Choice[] = [{ id: 'once', label: CHOICE_LABELS.once, hint: 'This action only.' }]
  if (question.offersAlways)
    choices.push({
      id: 'always',
      label: CHOICE_LABELS.always,
      hint: 'This agent stops asking about the like.',
    })

  const { answer, withdraw } = requests.open({
    kind: 'call',
    client,
    hash: digest([record.id, question]),
    wants: `use a tool of its own in ${abbreviateHome(record.folder, paths.home)}`,
    reason: 'The agent itself asks for your permission, and describes the action in its own words.',
    blocks,
    choices,
    lapses: false,
  })
  const giveUp = (): void => withdraw('the agent no longer waits for the answer')
  signal.addEventListener('abort', giveUp)
  const { choice } = await answer
  signal.removeEventListener('abort', giveUp)
  return choice === 'once' || choice === 'always' ? choice : 'deny'
}
