// Who can write where at this moment. The gate names each call that writes, and the keepers name each process
// that goes on after its call. The timeline listens, and keeps a state to go back to before anyone starts.
import { doNothing } from '../../lib/diagnostics.ts'

export interface Writer {
  /** A client's id. */
  owner: string
  /** The client waits for an `edit`, a `command` or a `server`'s tool. A terminal counts as a `job`. */
  kind: 'edit' | 'command' | 'server' | 'job' | 'run'
  title: string
  /** Real paths: the files of an edit, and otherwise the folders that it can write. Null is everywhere. */
  paths: readonly string[] | null
}

/** Call it once, when the writer has finished. It settles when the writer's changes are recorded. */
export type EndWriting = () => Promise<void> | void

/** It gives no promise if there is nothing to wait for. It fails if the writer must not start yet. */
type Listener = (writer: Writer) => EndWriting | Promise<EndWriting>

export class Writers {
  #listener: Listener = () => doNothing

  listen(listener: Listener): void {
    this.#listener = listener
  }

  /** Await it before the writer can write. */
  begin(writer: Writer): EndWriting | Promise<EndWriting> {
    return this.#listener(writer)
  }
}
