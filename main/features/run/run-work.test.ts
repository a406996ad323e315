import { expect, test } from 'vitest'
import { workEndOf } from './run-work.ts'

test.each([
  [{ code: 0, signal: null }, null, { result: 'finished', how: 'Exit code 0.' }],
  [{ code: 2, signal: null }, null, { result: 'failed', how: 'Exit code 2.' }],
  [
    { code: null, signal: 'SIGKILL' },
    'the end of its task',
    { result: 'failed', how: 'Stopped by the end of its task.' },
  ],
  [{ code: null, signal: 'SIGKILL' }, 'the user', null],
  [{ code: null, signal: 'SIGINT' }, null, null],
])('what is told of a run that ends with %j, stopped by %s', (exit, stoppedBy, told) => {
  const facts = { id: 'run_2', client: { id: 'run_1', name: 'Codex' }, command: 'codex' }
  const end = workEndOf({ facts, exit, stoppedBy })
  expect(end).toEqual(told && expect.objectContaining({ ...told, owner: 'Codex' }))
})
