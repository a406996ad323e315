// Keeps each server's sign-in in the keychain, for that server's address only, and runs the sign-in in the browser.
import { setTimeout } from 'node:timers/promises'
import { z } from 'zod'
import type { Needs } from '../../../core/needs.ts'
import { sha256Of } from '../../../core/programs/files.ts'
import { doNothing } from '../../../lib/diagnostics.ts'
import { Failure } from '../../../model/failure.ts'
import type { Origin } from '../declarations/declaration.ts'
import { titleOf } from '../receipts/receipts.ts'
import type { Records } from '../receipts/records.ts'
import type { SignInOrder } from '../running/messages.ts'
import type { ServerThread } from '../running/server-thread.ts'
import { pageOf, SIGN_IN_SECRET, type SignIn, signInSchema } from './sign-in.ts'

const BROWSER_WAIT_MS = 10 * 60_000

/** The address is kept as a digest, because it may hold a secret. */
const storedSchema = signInSchema.extend({ version: z.literal(1), address: z.string() })

type Parts = Needs<'keychain' | 'gate' | 'host' | 'paths'> & { records: Records; thread: ServerThread }

export class SignIns {
  readonly #parts: Parts
  /** For each server, the ways to stop concealing its tokens. */
  readonly #concealed = new Map<string, (() => void)[]>()

  constructor(parts: Parts) {
    this.#parts = parts
  }

  /** It is listed among the server's secrets, so it is forgotten and withheld along with them. */
  has(server: Origin): boolean {
    const { secrets } = this.#parts.records.of(server)
    return secrets.some(({ name, isWithheld }) => name === SIGN_IN_SECRET && !isWithheld)
  }

  async load(server: Origin, url: string): Promise<SignIn | null> {
    const text = this.has(server) ? await this.#parts.keychain.get(`${server.id}/${SIGN_IN_SECRET}`) : null
    const stored = await Promise.try(() => storedSchema.parse(JSON.parse(text ?? ''))).catch(() => null)
    if (stored?.address !== sha256Of(url)) return null
    this.#conceal(server, stored)
    return stored
  }

  /** The earlier refresh token no longer works, so this is stored even while Drawbridge is disabled. */
  async storeRefreshed(server: Origin, url: string, signIn: SignIn): Promise<void> {
    if (this.has(server)) await this.#store('Refreshed the sign-in to', 'its sign-in', server, url, signIn)
  }

  /** Opens the browser, and resolves once the sign-in is stored. `signal` closes the port and drops the answer. */
  async signIn(server: Origin, order: SignInOrder, signal: AbortSignal): Promise<void> {
    const { id, thread, close } = this.#parts.thread.link({ onDeath: doNothing })
    // A second try may want the same port at once.
    signal.addEventListener('abort', close)
    const waiting = new AbortController()
    const lapse = async (): Promise<never> => {
      await setTimeout(BROWSER_WAIT_MS, undefined, { signal: AbortSignal.any([signal, waiting.signal]) })
      throw new Failure('unavailable', 'The browser did not come back within 10 minutes.')
    }
    const run = async (): Promise<SignIn> => {
      const address = await thread.call('beginSignIn', id, order)
      signal.throwIfAborted()
      if (pageOf(address) !== order.need.page) throw new Failure('conflict', 'Its sign-in page has changed.')
      // Some desktops answer only when the browser exits.
      const failedToOpen = this.#parts.host.open(address).then(() => new Promise<never>(doNothing))
      return Promise.race([thread.call('finishSignIn', id), failedToOpen])
    }
    try {
      const signIn = await Promise.race([run(), lapse()])
      await this.#store('Signed in to', 'the user, in the browser', server, order.url, signIn)
    } finally {
      waiting.abort()
      close()
    }
  }

  #store(verb: string, decidedBy: string, server: Origin, url: string, signIn: SignIn): Promise<void> {
    const { gate, keychain, records, paths } = this.#parts
    const summary = `${verb} the server ${titleOf(server, paths.home)}`
    this.#conceal(server, signIn)
    return gate.perform({
      event: { kind: 'system', summary, decision: 'allow', decidedBy, detail: { server: server.id } },
      effect: 'loosens',
      whileDisabled: true,
      run: async () => {
        if (!this.has(server)) {
          const others = records.of(server).secrets.filter(({ name }) => name !== SIGN_IN_SECRET)
          records.loosen(server, {
            secrets: [...others, { name: SIGN_IN_SECRET, mayEnterEnvironment: false }],
          })
        }
        const stored = JSON.stringify({ ...signIn, version: 1, address: sha256Of(url) })
        await keychain.set(`${server.id}/${SIGN_IN_SECRET}`, stored, { isSecret: false })
      },
    })
  }

  /** Only the current tokens are redacted from logs, or each refresh would add to the list until Quit. */
  #conceal({ id }: Origin, { accessToken, refreshToken }: SignIn): void {
    for (const forget of this.#concealed.get(id) ?? []) forget()
    const tokens = [accessToken, refreshToken].flatMap((token) => token || [])
    this.#concealed.set(
      id,
      tokens.map((token) => this.#parts.keychain.conceal(token)),
    )
  }
}
