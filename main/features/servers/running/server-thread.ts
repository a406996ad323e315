// The one thread in which the SDK speaks to every server. It runs for as long as it has a link.
import { startThread, type Thread } from '../../../lib/worker-link.ts'
import { dispatch, type LinkEvents, type MainApi, type ThreadApi } from './messages.ts'

/** A small young generation keeps a flood's garbage from swelling the app. */
const HEAP = { maxYoungGenerationSizeMb: 4 }

export interface ThreadLink {
  id: number
  thread: Thread<ThreadApi>
  close(): void
}

interface Listener {
  events?: LinkEvents
  onDeath(error: Error): void
}

export class ServerThread {
  readonly #bundle: string
  readonly #links = new Map<number, Listener>()
  #thread: Thread<ThreadApi> | null = null
  #lastId = 0

  constructor(bundle: string) {
    this.#bundle = bundle
  }

  link(listener: Listener): ThreadLink {
    const id = ++this.#lastId
    this.#links.set(id, listener)
    this.#thread ??= this.#start()
    const thread = this.#thread
    const close = (): void => {
      if (!this.#links.delete(id)) return
      if (this.#links.size > 0) thread.notify('close', id)
      else this.#end(new Error('It was stopped.'))
    }
    return { id, thread, close }
  }

  #start(): Thread<ThreadApi> {
    const local: MainApi = {
      fromLink: (link, event, parameters) => dispatch(this.#links.get(link)?.events, event, parameters),
    }
    return startThread(this.#bundle, { resourceLimits: HEAP, local }, (error) => this.#end(error))
  }

  #end(error: Error): void {
    const listeners = [...this.#links.values()]
    this.#links.clear()
    void this.#thread?.end(error)
    this.#thread = null
    for (const { onDeath } of listeners) onDeath(error)
  }
}
