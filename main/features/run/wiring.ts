// The descriptors between a run and the relay. None of the user's own enters the sandbox: through a terminal a
// program can type, and through a file's descriptor it can open that file for writing.
import { closeSync } from 'node:fs'
import type { SpawnOrder } from '../../core/processes/processes.ts'
import type { PtyPair } from '../../core/processes/pty.ts'
import { type Descriptors, orFail, type Pair } from '../../lib/descriptors.ts'
import type { UserStreams } from './cli-request.ts'

export const DETACHED_STREAMS: UserStreams = {
  input: 'terminal',
  output: 'terminal',
  errors: 'terminal',
  hasKeyboard: true,
}

export function usesTerminal({ input, output, errors }: UserStreams): boolean {
  return [input, output, errors].includes('terminal')
}

export class Wiring {
  /** For native/relay/lead.c, which says what each is for. */
  readonly stdio: SpawnOrder['stdio']
  /** For the relay, by the letters of native/relay/app-link.h. */
  readonly relayEnds = new Map<string, number>()
  readonly #pipeEnds: number[] = []

  constructor(system: Descriptors, streams: UserStreams, pty: PtyPair | undefined) {
    if (pty) this.relayEnds.set('t', pty.master)
    const open = (kind: UserStreams['errors'], stream: number): number => {
      if (kind === 'terminal' && pty) return pty.slave
      const [reading, writing] = orFail<Pair>(system.pipe())
      this.#pipeEnds.push(reading, writing)
      this.relayEnds.set(String(stream), stream === 0 ? writing : reading)
      return stream === 0 ? reading : writing
    }
    try {
      const [input, output] = [open(streams.input, 0), open(streams.output, 1)]
      const errors = streams.errors === 'output' ? output : open(streams.errors, 2)
      this.stdio = [pty?.slave ?? 'ignore', output, errors, input, 'pipe']
    } catch (error) {
      this.close()
      throw error
    }
  }

  /** Closes main's copies of the pipes, which would keep each end from seeing the other close. */
  close(): void {
    for (const descriptor of this.#pipeEnds.splice(0)) closeSync(descriptor)
  }
}
