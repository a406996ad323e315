import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { splitLines } from '../../../core/files/lines.ts'
import { countLines, cutPage } from './page.ts'

const pieces = fc.array(fc.string({ unit: fc.constantFrom('a', 'é', '😀', '\n', '\r\n') }))

test('pages are bounded, break no character, and add up to the text however it arrives', async () => {
  const property = fc.asyncProperty(
    pieces,
    fc.integer({ min: 1, max: 5 }),
    fc.integer({ min: 2, max: 20 }),
    async (pieces, maxLines, maxChars) => {
      let whole = ''
      for (let from = { line: 1, column: 1 }; from; ) {
        const { content, next } = await cutPage(pieces, from, maxLines, maxChars)
        expect(from.line).toBe(whole.split('\n').length)
        expect(content.isWellFormed()).toBe(true)
        expect(content.length).toBeLessThanOrEqual(maxChars)
        expect(splitLines(content).length).toBeLessThanOrEqual(maxLines)
        if (next) expect(content).not.toBe('')
        whole += content
        from = next
      }
      expect(whole).toBe(pieces.join(''))
      expect(await countLines(pieces)).toBe(splitLines(whole).length)
    },
  )
  await fc.assert(property, { seed: 1, numRuns: 500 })
})

test('a column inside a character starts at that character', async () => {
  expect(await cutPage(['a😀b'], { line: 1, column: 3 }, 1, 10)).toEqual({ content: '😀b', next: null })
})
