// A command's descriptors, and main's ends of them.

import { closeSync, openSync, readSync } from 'node:fs'
import { Socket } from 'node:net'
import { type Descriptors, orFail, type Pair } from '../../lib/descriptors.ts'
import { expected } from '../../lib/diagnostics.ts'
import type { SpawnOrder } from './processes.ts'

/** A read this long found the pipe nearly full: the command writes faster than main wakes up. */
const FLOOD_BYTES = 48 * 1024
/** Only for a flood, because all of a user's pipes share one allowance. */
const WIDE_PIPE_BYTES = 256 * 1024
// Larger than a pipe, so that every read is a short one, after which Node lets other work run.
const buffer = Buffer.allocUnsafeSlow(2 * WIDE_PIPE_BYTES)
/** Enough to empty the largest pipe, and a bound when a process in the background keeps filling it. */
const MOST_DRAINING_READS = 2

export class Streams {
  /** What the command gets, by descriptor. */
  readonly theirs: number[] = []
  readonly #system: Descriptors
  readonly #onOutput: SpawnOrder['onOutput']
  readonly #lent: number[] = []
  readonly #ours: (number | null)[] = []
  readonly #outputs: { socket: Socket; descriptor: number; index: 1 | 2 }[] = []

  constructor(system: Descriptors, { stdio, onOutput }: Pick<SpawnOrder, 'stdio' | 'onOutput'>) {
    this.#system = system
    this.#onOutput = onOutput
    try {
      for (const [index, kind] of stdio.entries()) {
        const [ours, theirs] = typeof kind === 'number' ? [null, kind] : open(system, kind, index)
        if (typeof kind !== 'number') this.#lent.push(theirs)
        this.#ours.push(ours)
        this.theirs.push(theirs)
      }
    } catch (error) {
      this.discard()
      throw error
    }
  }

  /** For a command that has not started. */
  discard(): void {
    for (const descriptor of [...this.#lent, ...this.#ours]) if (descriptor !== null) closeSync(descriptor)
  }

  /** For a command that has started. Gives its `pipes`. */
  connect(): (Socket | null)[] {
    for (const descriptor of this.#lent) closeSync(descriptor)
    return this.#ours.map((descriptor, index) => {
      if (descriptor === null) return null
      const isOutput = index === 1 || index === 2
      if (isOutput && this.#onOutput) return this.#listen(descriptor, index)
      return new Socket({ fd: descriptor, readable: index > 0, writable: !isOutput }).on(
        'error',
        expected('A command that exits without reading its input is no error'),
      )
    })
  }

  /** Hands `onOutput` what is in the pipes now. */
  drain(): void {
    for (const { socket, descriptor, index } of this.#outputs) {
      for (let reads = 0; reads < MOST_DRAINING_READS && !socket.destroyed; reads++) {
        const length = readWaiting(descriptor)
        if (length > 0) this.#onOutput?.(index, buffer.subarray(0, length))
        if (length < buffer.length) break
      }
    }
  }

  finish(): void {
    this.drain()
    for (const { socket } of this.#outputs) socket.destroy()
  }

  #listen(descriptor: number, index: 1 | 2): null {
    let isWide = false
    const callback = (length: number): boolean => {
      if (!isWide && length >= FLOOD_BYTES) {
        isWide = true
        this.#system.widenPipe(descriptor, WIDE_PIPE_BYTES)
      }
      this.#onOutput?.(index, buffer.subarray(0, length))
      return true
    }
    const socket = new Socket({
      fd: descriptor,
      readable: true,
      writable: false,
      onread: { buffer, callback },
    })
    this.#outputs.push({ socket: socket.on('error', expected('A close follows')), descriptor, index })
    return null
  }
}

/** Standard streams are real pipes, because /dev/stdout and its kin cannot be opened on a socket. */
function open(system: Descriptors, kind: 'pipe' | 'ignore', index: number): [number | null, number] {
  if (kind === 'ignore') return [null, openSync('/dev/null', 'r+')]
  if (index > 2) return orFail<Pair>(system.socketPair())
  const [reading, writing] = orFail<Pair>(system.pipe())
  return index === 0 ? [writing, reading] : [reading, writing]
}

function readWaiting(descriptor: number): number {
  try {
    return readSync(descriptor, buffer)
  } catch {
    return 0
  }
}
