// Strangers that have connected, and the request that asks the user to pair each.
import { createHash } from 'node:crypto'
import type { Client, Program } from '../../model/client.ts'
import { Failure } from '../../model/failure.ts'
import { type Answer, CHOICE_LABELS } from '../../model/request.ts'
import type { RequestDraft, Requests } from '../requests/requests.ts'
import { programKey } from './program.ts'

export type UnpairedClient = Client & { origin: { kind: 'local' | 'browser'; program: Program } }

/** A denial stands this long, so that a client that retries does not ask again at once. */
const DENIAL_STANDS_MS = 60_000
const MOST_STRANGERS = 200

export class Pairings {
  readonly #strangers = new Map<string, { client: UnpairedClient; answer: Promise<Answer> | null }>()
  readonly #requests: Requests
  readonly #pair: (client: Client, by: string) => void

  constructor(requests: Requests, pair: (client: Client, by: string) => void) {
    this.#requests = requests
    this.#pair = pair
  }

  get(id: string): Client | undefined {
    return this.#strangers.get(id)?.client
  }

  find(matches: (client: Client) => boolean): Client | undefined {
    return this.#strangers.values().find(({ client }) => matches(client))?.client
  }

  admit(client: UnpairedClient): Client {
    const idle =
      this.#strangers.size < MOST_STRANGERS
        ? undefined
        : this.#strangers.values().find(({ answer }) => !answer)
    if (idle) this.#strangers.delete(idle.client.id)
    this.#strangers.set(client.id, { client, answer: null })
    return client
  }

  async ask(id: string): Promise<Answer> {
    const stranger = this.#strangers.get(id)
    if (!stranger) throw new Failure('denied', 'This client is not paired. Call again to ask the user.')
    const forgetAnswer = (): void => {
      stranger.answer = null
    }
    stranger.answer ??= this.#requests
      .open({ ...pairingRequest(stranger.client), accept: ({ by }) => this.#pair(stranger.client, by) })
      .answer.then((answer) => {
        if (answer.choice === 'pair') this.#strangers.delete(id)
        else if (answer.byUser) setTimeout(forgetAnswer, DENIAL_STANDS_MS).unref()
        else forgetAnswer()
        return answer
      })
    return stranger.answer
  }
}

function pairingRequest({ id, name, origin, byHost }: UnpairedClient): RequestDraft {
  const { executable, script } = origin.program
  const isBrowser = origin.kind === 'browser'
  return {
    kind: 'pairing',
    client: { id, name },
    // By program, so that one which makes up names fills only its own share of the queue.
    source: programKey(origin.program),
    hash: createHash('sha256')
      .update(JSON.stringify([name, origin]))
      .digest('hex'),
    wants: isBrowser ? 'connect this browser profile to Drawbridge' : 'connect to Drawbridge',
    reason: 'It is not paired yet. The name is its own claim; the program is what the system reports.',
    blocks: [
      {
        kind: 'facts',
        rows: [['Program', executable], ...(script === undefined ? [] : [['Script', script] as const])],
      },
    ],
    choices: [
      {
        id: 'pair',
        label: CHOICE_LABELS.pair,
        hint: isBrowser
          ? 'Clients can then ask you for sites in this profile.'
          : `It can read the allowed folders and ask for more. Its commands are confined, and ${byHost ? 'their connections are decided by host' : 'can reach the network and local services'}.`,
      },
    ],
  }
}
