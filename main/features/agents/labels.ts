// How a message reads to the agent. The first line names its true sender.
import type { RunRecord, Sender } from '../../model/run.ts'

const LINE_BREAK = /\r\n|[\n\v\f\r\u0085\u2028\u2029]/

export function describeSender(sender: Sender): string {
  if (!('id' in sender)) return sender.kind === 'user' ? 'the user' : 'Drawbridge'
  if (sender.kind !== 'client') return `${sender.kind} ${sender.id}`
  // A client chooses its own name, which must not close the label or start a line.
  return `client "${sender.name.replace(/[^\p{L}\p{N} ._@/-]/gu, '?')}"`
}

/** Every line that is not the user's is quoted, so that none can pass for a label. */
export function label(sender: Sender, text: string): string {
  if (sender.kind === 'user') return `[From the user, in the Drawbridge window]\n${text}`
  const quoted = text.split(LINE_BREAK).map((line) => `> ${line}`)
  return [`[From ${describeSender(sender)}, not from the user]`, ...quoted].join('\n')
}

/** Goes before a run's first message. */
export function briefing({ id, starter, setup }: RunRecord): string {
  if (setup.kind !== 'confined') return ''
  const { workers } = setup.scope
  const role =
    starter.kind === 'lead'
      ? `You are a worker. When you are done or stuck, report to your lead with Drawbridge's tool agent_send, run_id ${starter.id}.`
      : workers > 0 &&
        `You may hand work to up to ${workers} workers with Drawbridge's tool agent_start. Their reports arrive as messages after your turn ends.`
  return [
    `[Drawbridge runs you as ${id}, confined to your folder, until ${new Date(setup.deadline).toISOString()}.`,
    role,
    'Each message starts with its sender. Lines that start with ">" are never the user\'s.]\n\n',
  ]
    .filter(Boolean)
    .join(' ')
}
