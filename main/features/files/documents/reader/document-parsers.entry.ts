// The reader's thread that parses. document-reader.entry.ts starts it.
import { readSync, writeFileSync } from 'node:fs'
import { workerData } from 'node:worker_threads'
import type { Answer } from '../answer.ts'
import { ANSWER_DESCRIPTOR, type ReadOrder } from '../order.ts'
import { readDocument } from './read.ts'
import { refusalFor } from './refusal.ts'

const { order, isAnswering } = workerData as { order: ReadOrder; isAnswering: Int32Array }

function answer(given: Answer): void {
  const json = JSON.stringify(given)
  if (Atomics.exchange(isAnswering, 0, 1) !== 0) return
  writeFileSync(ANSWER_DESCRIPTOR, json)
  // A thread has no other way to end its process.
  process.kill(process.pid, 'SIGKILL')
}

function readInput(): Buffer {
  const bytes = Buffer.allocUnsafeSlow(order.size)
  for (let length = 0; length < bytes.length; ) {
    const count = readSync(0, bytes, length, bytes.length - length, null)
    if (count === 0) return bytes.subarray(0, length)
    length += count
  }
  return bytes
}

const refuse = (error: unknown): void => answer(refusalFor(error))
process.on('uncaughtException', refuse)
readDocument(readInput(), order.name, order).then(answer, refuse)
