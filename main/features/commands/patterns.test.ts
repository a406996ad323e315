import { join } from 'node:path'
import { afterAll, expect, onTestFinished, test } from 'vitest'
import { Patterns } from './patterns.ts'

const SCRIPT = join(import.meta.dirname, 'pattern-worker.entry.ts')
const patterns = new Patterns(SCRIPT)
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

const RUNAWAY = ['(a+)+$', `${'a'.repeat(100)}!`]

test('a pattern that backtracks without end is refused', async () => {
  await expect(patterns.find('a', ...RUNAWAY)).rejects.toMatchObject({ code: 'invalid_input' })
})

test('meanwhile another client gets its answer', async () => {
  const patient = new Patterns(SCRIPT, 60_000)
  onTestFinished(() => patient.close())
  expect(await Promise.race([patient.find('a', ...RUNAWAY), patient.find('b', 'o+k', 'ook')])).toBe(3)
})
