// The person at the window: answers requests by who asks, and gives the agreed access back after a restart.
import { setTimeout } from 'node:timers/promises'
import type { Drawbridge } from '../support/drawbridge.ts'
import { PATIENCE_MS, until } from './until.ts'

export const SIGNED_IN = 'Signed in'
/** These have a folder grant. */
export const WORKERS = ['Legacy', 'Modern', 'Remote', SIGNED_IN]
/** Each of its calls is allowed once. */
export const ASKER = 'Asker'
/** It has a folder grant, and everything that it asks beyond that is denied. */
export const TRESPASSER = 'Trespasser'
/** It was paired, and is no longer. */
export const FORMER = 'Former'
/** It had signed in with OAuth, and keeps trying its tokens. */
export const REVOKED = 'Revoked'
/** It has a folder grant and small limits, which it goes past. */
export const RUNAWAY = 'Runaway'
export const GRANTED = [...WORKERS, TRESPASSER, RUNAWAY]

const WINDOW_SILENT_MS = 2000

export class User {
  /** Who gets "Pair". */
  welcome = [...GRANTED, ASKER, FORMER, REVOKED]
  /** Whether settings.json is as the user wrote it, so that they would confirm it. */
  ownsSettings = true
  #drawbridge: Drawbridge
  #isPresent = true
  #answering: Promise<void>

  constructor(drawbridge: Drawbridge) {
    this.#drawbridge = drawbridge
    this.#answering = this.#answer()
  }

  state() {
    return until('the window', () => this.#look())
  }

  async send(name: string, input?: unknown) {
    await this.state()
    const reply = await this.#inWindow('send', [name, input], PATIENCE_MS)
    if (!reply?.ok) throw new Error(`${name}: ${reply?.message ?? 'no answer'}`)
    return reply.value
  }

  async grantFolders() {
    const { clients, grants } = await this.state()
    for (const { id, name } of clients) {
      if (!GRANTED.includes(name) || grants.some(({ clientId }) => clientId === id)) continue
      await this.send('grant.giveFolder', { clientId: id, path: this.#drawbridge.project, hours: 24 })
    }
  }

  leave() {
    this.#isPresent = false
    return this.#answering
  }

  async #look() {
    return (await this.#inWindow('snapshot'))?.state
  }

  /** Goes through main, because Playwright's page does not outlive a renderer. Undefined while there is none. */
  #inWindow(method: string, args: unknown[] = [], ms = WINDOW_SILENT_MS) {
    const code = `window.drawbridge.${method}(${args.map((value) => JSON.stringify(value))})`
    const answer = this.#drawbridge.app.evaluate(({ BrowserWindow }, code) => {
      const { webContents } = BrowserWindow.getAllWindows()[0]
      return webContents.isCrashed() ? undefined : webContents.executeJavaScript(code)
    }, code)
    return Promise.race([answer.catch(() => {}), setTimeout(ms, undefined, { ref: false })])
  }

  async #answer() {
    while (this.#isPresent) {
      for (const request of (await this.#look())?.requests ?? []) {
        const { id, hash } = request
        await this.#inWindow('send', ['request.answer', { id, hash, choice: this.#choose(request) }])
      }
      await setTimeout(100)
    }
  }

  #choose({ kind, client }) {
    if (kind === 'pairing' && this.welcome.includes(client.name)) return 'pair'
    if (kind === 'consent' && this.welcome.includes(client.name)) return 'authorize'
    if (kind === 'call' && client.name === ASKER) return 'once'
    if (kind === 'settings' && this.ownsSettings) return 'confirm'
    return kind === 'receipt' ? 'trust' : 'deny'
  }
}
