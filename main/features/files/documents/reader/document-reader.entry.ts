// The reader's process. A thread parses, and this one only watches the memory, which it can do while a
// parser is stuck. It never returns to its event loop, so the packaged app gets no further in its start.
import { readSync, writeSync } from 'node:fs'
import { join } from 'node:path'
import { Worker } from 'node:worker_threads'
import { sizeInWords } from '../../../../core/files/limits.ts'
import { ANSWER_DESCRIPTOR, type ReadOrder } from '../order.ts'

const LOOK_EVERY_MS = 10

function readOrder(): ReadOrder {
  const line: number[] = []
  const byte = Buffer.alloc(1)
  while (readSync(0, byte) === 1 && byte.toString() !== '\n') line.push(byte.readUInt8())
  return JSON.parse(Buffer.from(line).toString())
}

const order = readOrder()
/** The thread sets it when it begins to print its answer. It then ends the process itself. */
const isAnswering = new Int32Array(new SharedArrayBuffer(4))
new Worker(join(__dirname, 'document-parsers.cjs'), {
  workerData: { order, isAnswering },
  // Above the limit, so that the watch below is what ends a reading and can say why.
  resourceLimits: { maxOldGenerationSizeMb: 4096 },
})
for (;;) {
  Atomics.wait(isAnswering, 0, Atomics.load(isAnswering, 0), LOOK_EVERY_MS)
  if (process.memoryUsage.rss() > order.memoryBytes && Atomics.exchange(isAnswering, 0, 1) === 0) {
    const reason = `needs more than ${sizeInWords(order.memoryBytes)} of memory to read.`
    writeSync(ANSWER_DESCRIPTOR, JSON.stringify({ kind: 'refusal', code: 'too_large', reason }))
    process.kill(process.pid, 'SIGKILL')
  }
}
