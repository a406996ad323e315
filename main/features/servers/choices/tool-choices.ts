// Which hosted tools are turned off, and which clients search for tools, in tool-choices.json.
import { isDeepStrictEqual } from 'node:util'
import { z } from 'zod'
import type { ToolOff } from '../../../../preload/contract/servers.ts'
import type { SealedFile } from '../../../core/keychain/seals.ts'
import type { Needs } from '../../../core/needs.ts'
import { Signal } from '../../../lib/signal.ts'

const FILE = 'tool-choices.json'
const LOST_NOTICE = 'tool-choices-lost'

const schema = z.object({
  off: z.array(z.object({ server: z.string(), tool: z.string(), clientId: z.string().nullable() })),
  searching: z.array(z.string()),
  /** The earlier choices could not be read. Any tool may have been off, so all are until the user has looked. */
  isLost: z.boolean().default(false),
})
type Stored = z.infer<typeof schema>
type Parts = Needs<'seals' | 'clients' | 'notices' | 'settings'>

export class ToolChoices {
  readonly changed = new Signal()
  current: Stored
  readonly #parts: Parts
  readonly #file: SealedFile<Stored>

  constructor(parts: Parts) {
    this.#parts = parts
    // It is read without the key too, or a locked keychain would turn every tool on.
    this.#file = parts.seals.open({ file: FILE, version: 1, schema })
    const { trust, value } = this.#file.load()
    const { savedFiles } = parts.settings
    const isLost = trust === 'rejected' || (trust === 'missing' && savedFiles.wasSaved(FILE))
    this.current = value ?? { off: [], searching: [], isLost }
    if (isLost || (trust === 'unverified' && parts.seals.hasKey)) this.#file.saveOrWarn(this.current)
    if (trust !== 'missing') savedFiles.noteSaved(FILE)
    if (this.current.isLost)
      parts.notices.show({
        id: LOST_NOTICE,
        tone: 'warning',
        title: 'No client gets the tools of your servers',
        lines: [
          'Drawbridge cannot tell which tools you had turned off. Choose them again on the Servers page.',
        ],
      })
    parts.clients.removed.on(({ id, origin }) => {
      // A run is unpaired whenever it ends, and comes back under the same id when it is resumed.
      if (origin.kind === 'run') return
      this.#update({
        off: this.current.off.filter(({ clientId }) => clientId !== id),
        searching: this.current.searching.filter((each) => each !== id),
      })
    })
  }

  /** What is off for a client is also off for the agents that it starts. */
  isOff(server: string, tool: string, clientId: string): boolean {
    const parentId = this.#parts.clients.get(clientId)?.parentId
    return (
      this.current.isLost ||
      this.current.off.some(
        (off) => off.tool === tool && off.server === server && (off.clientId ?? clientId) === clientId,
      ) ||
      (parentId !== undefined && this.isOff(server, tool, parentId))
    )
  }

  isSearching(clientId: string): boolean {
    return this.current.searching.includes(clientId)
  }

  turn(choice: ToolOff, on: boolean): void {
    const others = this.current.off.filter((each) => !isDeepStrictEqual(each, choice))
    this.#update({ off: on ? others : [...others, choice] })
  }

  offerSearch(clientId: string, on: boolean): void {
    const others = this.current.searching.filter((each) => each !== clientId)
    this.#update({ searching: on ? [...others, clientId] : others })
  }

  /** The user has chosen again after a loss, so the switches count as they now stand. */
  confirm(): void {
    this.#update({ isLost: false })
    this.#parts.notices.dismiss(LOST_NOTICE)
  }

  forgetServer(id: string): void {
    this.#update({ off: this.current.off.filter(({ server }) => server !== id) })
  }

  #update(change: Partial<Stored>): void {
    const next = { ...this.current, ...change }
    if (isDeepStrictEqual(next, this.current)) return
    this.current = next
    this.changed.emit()
    this.#parts.settings.savedFiles.noteSaved(FILE)
    if (!this.#file.wouldUnseal()) this.#file.saveOrWarn(next)
    else
      this.#parts.notices.show({
        id: 'tool-choices',
        tone: 'warning',
        title: 'Your choice of tools lasts until Quit',
        lines: ['It cannot be saved while the keychain is unavailable.'],
      })
  }
}
