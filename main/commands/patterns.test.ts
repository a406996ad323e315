import { join } from 'node:path'
import { afterAll, expect, test } from 'vitest'
import { Patterns } from './patterns.ts'

const patterns = new Patterns(join(import.meta.dirname, 'pattern-worker.entry.ts'))
afterAll(() => patterns.close())

test.each([
  ['Continue? (y/n)', 'Continue? (y/n) ', 15],
  ['f(', 'f(x)', 2],
  ['port \\d+$', 'on port 80\nmore', 10],
  ['^ready', 'not ready', null],
  ['g(', 'f(x)', null],
])('%j in %j ends at %j', async (pattern, text, end) => {
  expect(await patterns.find('a', pattern, text)).toBe(end)
})

test("a pattern that backtracks without end is refused, and holds up neither main nor, for long, another client's", async () => {
  const order = []
  const runaway = () =>
    patterns.find('a', '(a+)+$', `${'a'.repeat(100)}!`).catch((error) => order.push(error.code))
  await Promise.all([
    runaway(),
    runaway(),
    new Promise(setImmediate).then(() => order.push('main')),
    patterns.find('b', 'o+k', 'ook').then(() => order.push('other client')),
  ])
  expect(order).toEqual(['main', 'invalid_input', 'other client', 'invalid_input'])
})
