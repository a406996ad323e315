// The addon built from native/descriptors.
import { join } from 'node:path'
import { getSystemErrorMessage } from 'node:util'
import { Failure } from '../model/failure.ts'

export type Pair = [number, number]

/** A negative number is minus an errno. Descriptors are close-on-exec, and no call blocks. */
export interface Descriptors {
  /** The read end, then the write end. */
  pipe(): Pair | number
  /** Does nothing where the system cannot, or will not. */
  widenPipe(pipe: number, bytes: number): void
  socketPair(): Pair | number
  duplicate(descriptor: number): number
  /** Gives how many bytes were sent. The descriptors go with the first. */
  send(socket: number, bytes: Buffer, descriptors: readonly number[]): number
  receive(socket: number): number
  parentOf(pid: number): number
  /** Those that are alive. It fails if the process table cannot be read. */
  descendantsOf(pid: number): { pid: number; name: string }[] | number
  /** Of a terminal: 0 with echo on, 1 for whole lines with echo off, 2 for single keys with echo off. */
  inputModeOf(terminal: number): number
  /** Ends this process without waiting for its threads. */
  exit(code: number): never
}

export function loadDescriptors(nativeFolder: string): Descriptors {
  const addon = { exports: {} }
  process.dlopen(addon, join(nativeFolder, 'descriptors.node'))
  return addon.exports as Descriptors
}

export function orFail<Result>(result: Result | number): Result {
  if (typeof result !== 'number' || result >= 0) return result as Result
  throw new Failure(
    'unavailable',
    `The system refused: ${getSystemErrorMessage(result)}. Stop some jobs first.`,
  )
}
