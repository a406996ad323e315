import { expect, test } from 'vitest'
import { TypingLog, withoutText } from './typing-log.ts'

/** @param answers Whether a password field is seen, each time that the window is looked at. */
async function logged(step, answers, role = 'app') {
  const outcome = {}
  const reader = { mayHavePasswordField: async () => answers.shift() }
  const events = []
  const log = new TypingLog(
    reader,
    { note: (event) => events.push(event) },
    { noteOutcome: (detail) => Object.assign(outcome, detail) },
  )
  await log.record({}, step, { role, referents: { e1: { handle: '/field' } } }, async () => {})
  expect(events.map(({ detail }) => detail.typed)).toEqual(outcome.typed)
  return JSON.stringify([withoutText(step), outcome])
}

test.each([
  ['no password field', { type: '§' }, [false, false], 'app', true],
  ['a password field that Enter has closed', { type: '§\n' }, [true, false], 'app', false],
  ['a field that shows dots only once it has text', { type: '§' }, [false, true], 'app', false],
  ['a password field, one key at a time', { key: '§' }, [true, true], 'app', false],
  ['a browser that exposes nothing', { type: '§' }, [false, false], 'browser', false],
  ['a plain field that is set', { set: 'e1', to: '§' }, [false], 'app', true],
  ['a password field that is set', { set: 'e1', to: '§' }, [true], 'app', false],
])('the log keeps text only where it is no secret: %s', async (_, step, answers, role, isKept) => {
  expect((await logged(step, answers, role)).includes('§')).toBe(isKept)
})

test('keys that were stopped midway are withheld if their field has begun to show dots', async () => {
  const outcome = {}
  const answers = [false, true]
  const reader = { mayHavePasswordField: async () => answers.shift() }
  const log = new TypingLog(reader, {}, { noteOutcome: (detail) => Object.assign(outcome, detail) })
  const stopped = () => Promise.reject(new Error('The focus has left'))
  await expect(log.record({}, { type: '§' }, { role: 'app' }, stopped)).rejects.toThrow('focus')
  expect(outcome).toEqual({ typed: ['(withheld)'] })
})
