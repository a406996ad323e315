import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { Excerpt } from './excerpt.ts'
import { EXCERPT_BYTES, REPLY_BYTES } from './fitting.ts'

function render(stdout, stderr = '', chunkSize = 4096) {
  const excerpt = new Excerpt()
  for (const [descriptor, bytes] of [
    [1, Buffer.from(stdout)],
    [2, Buffer.from(stderr)],
  ]) {
    for (let at = 0; at < bytes.length; at += chunkSize)
      excerpt.append(descriptor, bytes.subarray(at, at + chunkSize))
  }
  return excerpt.render()
}

test('output that fits is returned exactly', () => {
  const stdout = 'x'.repeat(REPLY_BYTES - 4)
  expect(render(stdout, 'oops')).toEqual({ stdout, stderr: 'oops', omitted: 0 })
})

test('a cut keeps a true head and tail, breaks no character, and counts what is between', async () => {
  await fc.assert(
    fc.property(
      fc.string({ unit: fc.constantFrom('a', 'é', '😀', '\n', '\0', '"'), minLength: 1, maxLength: 300 }),
      fc.integer({ min: 1000, max: 70_000 }),
      (unit, chunkSize) => {
        const printed = unit.repeat(Math.ceil(40_000 / unit.length))
        const { stdout, omitted } = render(printed, '', chunkSize)
        const [head, tail] = stdout.split(`[… ${omitted} bytes left out …]\n`)
        const trueHead = printed.startsWith(head) ? head : head.slice(0, -1)
        expect(printed.startsWith(trueHead) && printed.endsWith(tail)).toBe(true)
        expect(Buffer.byteLength(printed) - Buffer.byteLength(trueHead + tail) - omitted).toBeOneOf([0, -1])
        expect(tail.length).toBeGreaterThan(500)
        expect(Buffer.byteLength(JSON.stringify(stdout))).toBeLessThan(EXCERPT_BYTES + 100)
      },
    ),
    { seed: 7, numRuns: 100 },
  )
})

test('a flood on stdout does not push out the error on stderr', () => {
  expect(render('noise\n'.repeat(100_000), 'fatal: no\n').stderr).toBe('fatal: no\n')
})

test('binary output that is short in bytes but long as JSON is cut too', () => {
  expect(JSON.stringify(render(Buffer.alloc(20_000))).length).toBeLessThan(EXCERPT_BYTES + 200)
})
