import { expect, test } from 'vitest'
import { LONGEST_KEY, MOST_VALUES, whyTooCostly } from './message-size.ts'

const judge = (value) => whyTooCostly(JSON.stringify(value))

test('values are counted up to the limit, wherever they stand', () => {
  expect(judge(Array(MOST_VALUES - 1).fill(0))).toBeNull()
  expect(judge(Array(MOST_VALUES).fill(0))).toMatch(/100,000 values/)
  expect(judge(Array(400).fill(Array(400).fill('')))).toMatch(/100,000 values/)
  expect(whyTooCostly('['.repeat(MOST_VALUES))).toMatch(/100,000 values/)
})

test('text is one value whatever it holds, and no escape hides what follows it', () => {
  expect(judge({ content: JSON.stringify(Array(MOST_VALUES).fill({ a: '\\' })) })).toBeNull()
  for (const text of ['\\', '"', '\\"', '\\\\'])
    expect(judge([text, ...Array(MOST_VALUES).fill(0)])).toMatch(/100,000 values/)
  expect(whyTooCostly('{"never closed')).toBeNull()
})

test('a key has a limit that a value has not', () => {
  expect(judge({ ['k'.repeat(LONGEST_KEY)]: 'v'.repeat(LONGEST_KEY + 1), next: 1 })).toBeNull()
  expect(judge({ ['k'.repeat(LONGEST_KEY + 1)]: 1 })).toMatch(/8,192 characters/)
})
