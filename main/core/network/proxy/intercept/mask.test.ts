import { Readable } from 'node:stream'
import { text } from 'node:stream/consumers'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { Mask } from './mask.ts'

const VALUE = 'tok/en+"<9f8e7d6c5b4a>'

test('however a body is cut into chunks, it is masked as if it came whole', async () => {
  const letters = (minLength, maxLength) =>
    fc.string({ unit: fc.constantFrom('a', 'b'), minLength, maxLength })
  await fc.assert(
    fc.asyncProperty(
      fc.array(letters(1, 5), { minLength: 1, maxLength: 2 }),
      fc.array(letters(1, 7)),
      async (values, chunks) => {
        const whole = chunks.join('')
        const isCovered = (index) =>
          values.some((value) =>
            [...value].some((_, back) => back <= index && whole.startsWith(value, index - back)),
          )
        const expected = [...whole].map((letter, index) => (isCovered(index) ? '*' : letter)).join('')
        expect(
          await text(
            Readable.from(chunks.map((chunk) => Buffer.from(chunk))).pipe(new Mask(values).stream()),
          ),
        ).toBe(expected)
      },
    ),
    { seed: 17, numRuns: 500 },
  )
})

test.for([
  encodeURIComponent(VALUE),
  JSON.stringify(VALUE).slice(1, -1),
  JSON.stringify(VALUE).slice(1, -1).replace('/', '\\/'),
  'tok/en+&quot;&lt;9f8e7d6c5b4a&gt;',
])('the spelling %s is masked', (spelling) => {
  expect(new Mask([VALUE]).text(`(${spelling})`)).toBe(`(${'*'.repeat(spelling.length)})`)
})

test.for(['', 'a', 'ab'])('base64 is masked when the value follows "%s"', (before) => {
  const masked = new Mask([VALUE]).text(btoa(`${before}${VALUE}`))
  expect(masked.replace(/[*=]/g, '').length).toBeLessThanOrEqual(5)
})

test('a value that brings its own scheme is masked without it too', () => {
  expect(new Mask(['Bearer 9f8e7d6c5b4a']).text('token 9f8e7d6c5b4a')).toBe('token ************')
})
