// One client's separate browser, from its start to its end. It runs the same extension as the user's browser,
// and also the client's own pages, so main trusts it no more than it trusts the client.
import { rmSync } from 'node:fs'
import { join } from 'node:path'
import type { Needs } from '../../../core/needs.ts'
import { expected, logged } from '../../../lib/diagnostics.ts'
import { newId } from '../../../lib/ids.ts'
import type { Bridge, LineHandler, LineLink } from '../../../model/bridge.ts'
import type { Peer } from '../../../model/client.ts'
import { Failure } from '../../../model/failure.ts'
import { messageSchema } from '../answers.ts'
import { Profile } from '../profile.ts'
import { BROWSER_LABEL, furnishLink, LOAD_EXTENSION, spawnOrderFor } from './launch.ts'
import { OwnServers } from './own-servers.ts'

export type BrowserParts = Needs<'paths' | 'processes' | 'network' | 'connections'>

const STARTS_WITHIN_MS = 45_000
/** A browser holds some hundred megabytes, so it does not wait for the end of a grant of hours. */
const IDLE_MS = 15 * 60_000
const MOST_COMPLAINT_CHARS = 500

export function linkFolders({ paths }: Needs<'paths'>): string {
  return join(paths.cache, 'browser-links')
}

export class SeparateBrowser {
  readonly sites: OwnServers
  /** Rejects if the browser ends before its extension has connected. */
  readonly ready: Promise<Profile>
  profile: Profile | null = null
  readonly #id = newId('browser')
  readonly #core: BrowserParts
  readonly #clientId: string
  readonly #connected = Promise.withResolvers<Profile>()
  readonly #ending = new AbortController()
  #timer: NodeJS.Timeout

  constructor(core: BrowserParts, bridge: Bridge, clientId: string, program: string) {
    this.#core = core
    this.#clientId = clientId
    this.sites = new OwnServers(core, clientId)
    this.sites.changed.on(() => this.profile?.updateScopes())
    this.ready = this.#connected.promise
    this.#timer = setTimeout(() => this.end(startFailure('It took too long.')), STARTS_WITHIN_MS).unref()
    this.#run(bridge, program).catch((error: unknown) => this.end(error))
  }

  get hasEnded(): boolean {
    return this.#ending.signal.aborted
  }

  /** Puts off its end for idleness. */
  touch(): void {
    if (!this.profile || this.hasEnded) return
    clearTimeout(this.#timer)
    this.#timer = setTimeout(() => this.end(), IDLE_MS).unref()
  }

  end(why: unknown = endedFailure()): void {
    if (this.hasEnded) return
    this.#ending.abort()
    clearTimeout(this.#timer)
    this.#connected.reject(why)
    this.profile?.close()
  }

  async #run(bridge: Bridge, program: string): Promise<void> {
    const { paths, processes, network, connections } = this.#core
    const owner = this.#clientId
    const link = join(linkFolders(this.#core), this.#id)
    using cleanUp = new DisposableStack()
    cleanUp.defer(() => rmSync(link, { recursive: true, force: true }))
    // A page names many hosts that nobody chose, and each request would hold up its loading.
    cleanUp.defer(connections.restrict({ owner, command: BROWSER_LABEL }))
    cleanUp.defer(
      network.failed.on((failure) => {
        const isRefusal = failure.cause === 'refused' || failure.cause === 'forbidden'
        if (isRefusal && failure.owner === owner && failure.command === BROWSER_LABEL)
          this.sites.noteRefused(failure)
      }),
    )
    cleanUp.defer(await bridge.serveLines(furnishLink(link, paths), async (...from) => this.#accept(...from)))

    const child = await processes.spawn(spawnOrderFor(owner, program, link))
    const kill = (): void => void child.kill().catch(logged('Stopping the separate browser'))
    if (this.hasEnded) kill()
    this.#ending.signal.addEventListener('abort', kill)
    const [, , errors, orders, answers] = child.pipes
    let complaint = ''
    for (const pipe of [errors, orders, answers]) pipe?.on('error', expected('The browser has ended'))
    errors?.setEncoding('utf8').on('data', (text) => {
      complaint = (complaint + text).slice(-MOST_COMPLAINT_CHARS)
    })
    answers?.resume()
    orders?.write(LOAD_EXTENSION)
    await child.exited
    this.end(startFailure(complaint.trim()))
    await child.ended
    for (const pipe of child.pipes) pipe?.destroy()
  }

  #accept(peer: Peer, link: LineLink): LineHandler {
    const isOwn = peer.uid === process.getuid?.() && this.#core.processes.ownerOf(peer.pid) === this.#clientId
    if (!isOwn || this.profile || this.hasEnded) throw new Failure('denied', "This socket is one browser's.")
    const profile = new Profile(this.#id, link, () => this.sites.scopeOf(), endedFailure)
    this.profile = profile
    this.touch()
    return {
      onMessage: (given) => {
        const message = messageSchema.safeParse(given).data
        if (message?.type === 'hello') this.#connected.resolve(profile)
        else if (message && 'id' in message) profile.hear(message)
        else this.end()
      },
      onClose: () => this.end(),
    }
  }
}

function startFailure(cause: string): Failure {
  return new Failure('unavailable', `The separate browser did not start. ${cause}`)
}

function endedFailure(): Failure {
  return new Failure('unavailable', 'The separate browser has ended, with its tabs. Call browser_open again.')
}
