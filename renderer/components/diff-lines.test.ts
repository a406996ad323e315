import { expect, test } from 'vitest'
import { diffLines } from './diff-lines.ts'

const kinds = (...lines) => diffLines(`${lines.join('\n')}\n`).map((line) => line.kind)

test('a changed line that looks like a file name is shown as a change', () => {
  expect(kinds('--- a', '+++ b', '@@ -1 +1 @@', '--- old', '+++ new', '--- c')).toEqual([
    ...['file', 'file', 'hunk'],
    ...['removed', 'added', 'file'],
  ])
})

test('lines beyond what a hunk declares are still shown', () => {
  expect(kinds('@@ -0,0 +1 @@', '+one', '+two', 'cut short')).toEqual(['hunk', 'added', 'added', 'context'])
})
