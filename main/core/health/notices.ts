// Things that happened which the user should see, each until it is dismissed.

import { newId } from '../../lib/ids.ts'
import { Signal } from '../../lib/signal.ts'
import { Failure } from '../../model/failure.ts'
import type { Notice } from '../../model/health.ts'

export interface NoticeDraft extends Pick<Notice, 'tone' | 'title'> {
  /** A later notice with the same id replaces this one. */
  id?: string
  lines?: readonly string[]
  action?: { label: string; run(): unknown }
}

const MOST_NOTICES = 20

export class Notices {
  readonly changed = new Signal()
  readonly shown = new Signal<Notice>()
  readonly #notices = new Map<string, { notice: Notice; run?: () => unknown }>()

  show({ id = newId('notice'), tone, title, lines = [], action }: NoticeDraft): void {
    const notice = { id, tone, title, lines, action: action?.label, at: Date.now() }
    this.#notices.delete(id)
    this.#notices.set(id, { notice, run: action?.run })
    for (const oldest of [...this.#notices.keys()].slice(0, -MOST_NOTICES)) this.#notices.delete(oldest)
    this.shown.emit(notice)
    this.changed.emit()
  }

  /** Only a notification, for something that the window shows in a place of its own. */
  announce({ tone, title, lines = [] }: Pick<NoticeDraft, 'tone' | 'title' | 'lines'>): void {
    this.shown.emit({ id: newId('notice'), tone, title, lines, at: Date.now() })
  }

  async act(id: string): Promise<void> {
    const run = this.#notices.get(id)?.run
    if (!run) throw new Failure('not_found', 'That notice is gone.')
    await run()
    this.dismiss(id)
  }

  dismiss(id: string): void {
    if (this.#notices.delete(id)) this.changed.emit()
  }

  list(): Notice[] {
    return [...this.#notices.values()].map(({ notice }) => notice)
  }
}
