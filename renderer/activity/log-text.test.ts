import { expect, test } from 'vitest'
import { extend, readable } from './log-text.ts'

const EMPTY = { raw: '', cut: false }
const logOf = (...texts) => texts.reduce((log, text) => extend(log, { text, skipped: false }), EMPTY)

test('colour codes go, also across pieces, and a progress bar shows its last state', () => {
  expect(readable(logOf('\x1b[3', '2mok\x1b[0m\r\n10%\r', '90%\r'))).toBe('ok\n90%')
})

test('characters that would reorder the text are named', () => {
  expect(readable(logOf('a\u202eb'))).toBe('a[U+202E]b')
})

test('a long log keeps its end, from the start of a line, and says that it was cut', () => {
  const log = logOf('a line\n'.repeat(20_000), 'last')
  expect(log.cut).toBe(true)
  expect(log.raw.split('\n')).toHaveLength(1000)
  expect(logOf('x'.repeat(100_000)).raw).toHaveLength(60_000)
  expect(log.raw).toMatch(/^a line\n.*last$/s)
})

test('output from before a skip is not joined to what follows it', () => {
  expect(extend(logOf('old'), { text: 'tial\nnew', skipped: true })).toEqual({ raw: 'new', cut: true })
})
