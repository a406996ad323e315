import { mkdtempSync, readdirSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import * as fc from 'fast-check'
import { afterAll, expect, test } from 'vitest'
import { sizeInReply } from './fitting.ts'
import { positionBefore, readPage } from './page.ts'
import { Spool } from './spool.ts'
import { SpoolDisk } from './spool-disk.ts'

const folder = mkdtempSync(join(tmpdir(), 'spool-'))
afterAll(() => rmSync(folder, { recursive: true }))

const SMALL = { memory: 16, block: 32, perJob: 128, total: 1024 }
const ROOMY = { ...SMALL, perJob: 1 << 20, total: 1 << 20 }
const SEEDED = { seed: 7, numRuns: 200 }
const chunks = fc.array(fc.uint8Array({ maxLength: 200, size: 'max' }), { maxLength: 12 })

function spoolOf(parts, disk) {
  const spool = new Spool(disk)
  for (const part of parts) spool.append(part)
  return spool
}

/** The ranges that can still be read, each checked against what was printed. */
function keptRanges(spool, printed) {
  const ranges = []
  for (let position = 0; position < spool.length; ) {
    const { start, bytes } = spool.read(position, 1 << 20)
    expect(bytes).toEqual(printed.subarray(start, start + bytes.length))
    position = start + bytes.length
    ranges.push([start, position])
  }
  return ranges
}

test('whatever is read is what was printed there, the start and the end are kept, and the file stays capped', async () => {
  await fc.assert(
    fc.property(chunks, fc.nat(1500), (parts, from) => {
      const spool = spoolOf(parts, new SpoolDisk(folder, SMALL))
      const printed = Buffer.concat(parts)
      const ranges = keptRanges(spool, printed)
      const kept = ranges.reduce((sum, [start, end]) => sum + end - start, 0)
      expect(kept).toBeGreaterThanOrEqual(Math.min(printed.length, SMALL.perJob))
      expect(kept).toBeLessThanOrEqual(SMALL.perJob + SMALL.memory)
      if (printed.length > 0) expect([ranges[0][0], ranges.at(-1)[1]]).toEqual([0, printed.length])
      const { start, bytes } = spool.read(from, 50)
      expect(bytes).toEqual(printed.subarray(start, start + bytes.length))
      spool.dispose()
    }),
    SEEDED,
  )
})

test('paging while a job prints gives back its exact text, with no character broken and no page too large', async () => {
  await fc.assert(
    fc.property(
      fc.string({ unit: 'binary', maxLength: 150, size: 'max' }),
      fc.integer({ min: 1, max: 40 }),
      fc.integer({ min: 24, max: 80 }),
      (text, chunkSize, room) => {
        const spool = new Spool(new SpoolDisk(folder, ROOMY))
        const printed = Buffer.from(text)
        let [read, cursor] = ['', 0]
        const turnPage = (growing) => {
          const page = readPage(spool, cursor, growing, room)
          expect(sizeInReply(Buffer.from(page.text))).toBeLessThanOrEqual(room)
          if (!growing) expect(page.end).toBeGreaterThan(cursor)
          read += page.text
          cursor = page.end
        }
        for (let at = 0; at < printed.length; at += chunkSize) {
          spool.append(printed.subarray(at, at + chunkSize))
          turnPage(true)
        }
        while (cursor < spool.length) turnPage(false)
        expect(read).toBe(text)
        spool.dispose()
      },
    ),
    SEEDED,
  )
})

test('paging through bytes that are not text always reaches the end', async () => {
  await fc.assert(
    fc.property(chunks, (parts) => {
      const spool = spoolOf(parts, new SpoolDisk(folder, SMALL))
      for (let cursor = 0; cursor < spool.length; ) {
        const { end } = readPage(spool, cursor, false, 40)
        expect(end).toBeGreaterThan(cursor)
        cursor = end
      }
      spool.dispose()
    }),
    SEEDED,
  )
})

test('a position counted from the end never lies inside a character', () => {
  const spool = spoolOf([Buffer.from('a😀b')], new SpoolDisk(folder, SMALL))
  expect(readPage(spool, positionBefore(spool, spool.length, 3), false).text).toBe('b')
})

test('small output opens no file, and a spooled file has no name', () => {
  const spool = spoolOf([Buffer.alloc(SMALL.memory)], new SpoolDisk(folder, SMALL))
  expect(spool.onDisk).toBe(false)
  spool.append(Buffer.alloc(1))
  expect(spool.onDisk).toBe(true)
  expect(readdirSync(folder)).toEqual([])
  spool.dispose()
})

test('when all spools together are at their limit, one keeps two blocks, and more once another has gone', () => {
  const disk = new SpoolDisk(folder, { ...SMALL, total: SMALL.perJob })
  const printed = Buffer.from(Array.from({ length: 250 }, (_, index) => index))
  const first = spoolOf([printed], disk)
  const second = spoolOf([printed], disk)
  expect(keptRanges(second, printed)).toEqual([
    [0, 32],
    [218, 250],
  ])
  first.dispose()
  second.dispose()
  expect(keptRanges(spoolOf([printed], disk), printed)).toEqual([
    [0, 32],
    [154, 250],
  ])
})

test('when the disk refuses the file, the end is still kept', () => {
  const printed = Buffer.from('x'.repeat(100))
  const spool = spoolOf([printed, printed], new SpoolDisk(join(folder, 'missing'), SMALL))
  expect(keptRanges(spool, Buffer.concat([printed, printed]))).toEqual([[184, 200]])
})
