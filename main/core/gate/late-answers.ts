// Answers that the user gave after the call had stopped waiting, and what the client is told of them.
import type { CallToolResult } from '@modelcontextprotocol/server'
import { plainText } from '../../../preload/visible-text.ts'
import { Signal } from '../../lib/signal.ts'
import { type Answer, CHOICE_LABELS, type ChoiceId } from '../../model/request.ts'
import { REQUEST_LAPSES_MS } from '../requests/requests.ts'
import { hashOf, type Planned } from './planned.ts'

const MOST_PER_CLIENT = 20
const LONGEST_RESULT = 2000

const NEXT_STEP: Partial<Record<ChoiceId, string>> = {
  deny: 'Do not try it another way.',
  task: 'The task has begun, and bridge_status lists its grants.',
}

interface LateAnswer {
  hash: string
  /** Null while its job is starting. */
  text: string | null
  /** What "Run now as a job" gave, which the same call gets in place of a second run. */
  job?: Promise<CallToolResult>
  toldAt?: number
}

export class LateAnswers {
  /** Fires with the id of a client that has something to be told. */
  readonly answered = new Signal<string>()
  readonly #byClient = new Map<string, LateAnswer[]>()

  add(planned: Planned, { choice }: Answer): void {
    const asked = `"${CHOICE_LABELS[choice]}" to your request to ${describe(planned)}`
    const until = new Date(Date.now() + REQUEST_LAPSES_MS).toISOString()
    const again = `Nothing has run. If you still need it, do exactly the same again${choice === 'once' ? ` before ${until}` : ''}.`
    const next = NEXT_STEP[choice] ?? again
    this.#keep(planned, { hash: hashOf(planned), text: `The user has since answered ${asked}. ${next}` })
    this.answered.emit(planned.client.id)
  }

  /** @param job Never rejects. */
  addJob(planned: Planned, job: Promise<CallToolResult>): void {
    const late: LateAnswer = { hash: hashOf(planned), text: null, job }
    this.#keep(planned, late)
    void job.then((result) => {
      const outcome = plainText(textOf(result), LONGEST_RESULT)
      late.text = `The user has since chosen "${CHOICE_LABELS.job}" for your request to ${describe(planned)}. Do not send it again. Its result so far: ${outcome}`
      if (result.isError) late.job = undefined
      this.answered.emit(planned.client.id)
    })
  }

  /** The same plan has come again, so its answer is no longer news. Gives its result, if the user has run it. */
  collect(planned: Planned): Promise<CallToolResult> | undefined {
    const all = this.#of(planned.client.id)
    if (all.length === 0) return undefined
    const hash = hashOf(planned)
    const late = all.find((one) => one.hash === hash)
    if (!late) return undefined
    if (late.job) late.toldAt ??= Date.now()
    else all.splice(all.indexOf(late), 1)
    return late.job?.then((result) =>
      withNews(result, [
        'The user already ran this command as a job, so it was not run again. This is how that job began. If you do want a second run, add a comment to the command.',
      ]),
    )
  }

  /** The client has changed files. If it knew of its job by then, the same command is new work and no repeat. */
  noteEdit(clientId: string): void {
    for (const late of this.#of(clientId)) if (late.toldAt !== undefined) late.job = undefined
  }

  /** What the client has not been told yet. With `again`, also what it was told in the last ten minutes. */
  tell(clientId: string, { again = false } = {}): string[] {
    return this.#of(clientId).flatMap((late) => {
      if (late.text === null || (late.toldAt !== undefined && !again)) return []
      late.toldAt ??= Date.now()
      return [late.text]
    })
  }

  forget(matches: (clientId: string) => boolean): void {
    for (const clientId of this.#byClient.keys()) if (matches(clientId)) this.#byClient.delete(clientId)
  }

  #of(clientId: string): LateAnswer[] {
    const isFresh = ({ toldAt }: LateAnswer): boolean => !toldAt || toldAt + REQUEST_LAPSES_MS > Date.now()
    const all = this.#byClient.get(clientId)?.filter(isFresh) ?? []
    if (all.length > 0) this.#byClient.set(clientId, all)
    else this.#byClient.delete(clientId)
    return all
  }

  #keep({ client }: Planned, late: LateAnswer): void {
    const others = this.#of(client.id).filter(({ hash }) => hash !== late.hash)
    this.#byClient.set(client.id, [...others, late].slice(-MOST_PER_CLIENT))
  }
}

/**
 * Some clients show the model only the text and others only the fields, so both get the news.
 * @param hasSchema A child server's fields must keep to its own schema.
 */
export function withNews(result: CallToolResult, news: readonly string[], hasSchema = false): CallToolResult {
  if (news.length === 0) return result
  const fields = !hasSchema && result.structuredContent
  return {
    ...result,
    content: [...result.content, { type: 'text', text: `[Drawbridge] ${news.join('\n')}` }],
    ...(fields ? { structuredContent: { ...fields, late_answers: news } } : {}),
  }
}

function textOf({ content }: CallToolResult): string {
  return content.flatMap((part) => (part.type === 'text' ? [part.text] : [])).join('\n')
}

function describe({ plan, summary }: Planned): string {
  return plan.kind === 'command' ? `${summary} (${plainText(plan.command, 200)})` : summary
}
