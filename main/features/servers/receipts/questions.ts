// Opens servers' requests a few at a time for each workspace, so that none can flood the window.

import type { RequestDraft, Requests } from '../../../core/requests/requests.ts'
import type { Answer } from '../../../model/request.ts'

export const MOST_OPEN = 6
/** Requests that are withdrawn count against this, or rewriting a file would raise one after another. */
export const MOST_UNANSWERED_PER_MINUTE = 30

export type Question = Pick<RequestDraft, 'hash' | 'wants' | 'reason' | 'blocks' | 'accept'> & {
  hint: string
}

interface Queue {
  open: number
  withdrawn: number
  waiting: Set<() => void>
}

export class Questions {
  readonly #requests: Requests
  readonly #queues = new Map<string, Queue>()

  constructor(requests: Requests) {
    this.#requests = requests
  }

  /** Withdraws the request, and throws, when `signal` fires. */
  async ask(workspace: string | null, { hint, ...draft }: Question, signal: AbortSignal): Promise<Answer> {
    const source = `servers ${workspace}`
    const queue = this.#queues.get(source) ?? { open: 0, withdrawn: 0, waiting: new Set() }
    this.#queues.set(source, queue)
    while (!signal.aborted && (queue.open >= MOST_OPEN || queue.withdrawn >= MOST_UNANSWERED_PER_MINUTE))
      await nextTurn(queue, signal)
    signal.throwIfAborted()

    const { answer, withdraw } = this.#requests.open({
      ...draft,
      kind: 'receipt',
      client: null,
      choices: [{ id: 'trust', label: 'Trust', hint }],
      source,
      lapses: false,
    })
    const end = (): void => {
      withdraw('the server changed or was stopped')
      queue.withdrawn++
      setTimeout(() => {
        queue.withdrawn--
        wake(queue)
      }, 60_000).unref()
    }
    queue.open++
    signal.addEventListener('abort', end)
    const given = await answer
    signal.removeEventListener('abort', end)
    queue.open--
    wake(queue)
    signal.throwIfAborted()
    return given
  }
}

function nextTurn({ waiting }: Queue, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const go = (): void => {
      waiting.delete(go)
      signal.removeEventListener('abort', go)
      resolve()
    }
    waiting.add(go)
    signal.addEventListener('abort', go)
  })
}

function wake({ waiting }: Queue): void {
  for (const go of [...waiting]) go()
}
