// The connections of OAuth itself. They never carry the server's own headers, and never follow a redirect.
import { Failure } from '../../../../model/failure.ts'
import { type Fetch, Web } from '../../running/thread/web.ts'
import { type Place, type ServerSite, whyUnsafe } from '../reach.ts'

const ANSWER_WITHIN_MS = 30_000

export class SignInWeb {
  readonly #company: Readonly<Record<string, string>>
  readonly #server: ServerSite
  readonly #closed = new AbortController()

  constructor(company: Readonly<Record<string, string>>, server: ServerSite) {
    this.#company = company
    this.#server = server
  }

  /** Each request has a connection of its own, so the addresses that are judged are the ones that it uses. */
  readonly fetch: Fetch = async (address, init) => {
    this.assertSafe(address)
    const signal = AbortSignal.any([this.#closed.signal, AbortSignal.timeout(ANSWER_WITHIN_MS)])
    const web = new Web(this.#company, (found) => this.assertSafe(address, found))
    try {
      const response = await web.fetch(address, { ...init, redirect: 'manual', signal })
      const body = await response.arrayBuffer()
      return new Response(body.byteLength > 0 ? body : null, response)
    } catch (error) {
      // The SDK would take a refusal that fetch has wrapped for a missing document.
      const { cause } = Object(error)
      throw cause instanceof Failure ? cause : error
    } finally {
      web.close()
    }
  }

  assertSafe(address: string | URL, found?: readonly Place[]): void {
    const why = whyUnsafe(address, this.#server, found)
    if (why) throw new Failure('unavailable', why)
  }

  close(): void {
    this.#closed.abort()
  }
}
