import { expect, test } from 'vitest'
import { recordResult } from './operation.ts'

test.for([
  [{ exit_code: 0 }, 'ok'],
  [{ exit_code: 2 }, 'error'],
  [{ exit_code: null, signal: 'SIGSEGV' }, 'error'],
  [{ exit_code: null, signal: 'SIGTERM', stopped_by: 'the client' }, 'stopped'],
])('a job that ends with %j is logged as %s', async ([ending, outcome]) => {
  const events = []
  await recordResult({ note: (event) => events.push(event) }, { summary: 'run', callId: 1 }, (result) => {
    result.exit = Promise.resolve(ending)
  })
  expect(events.at(-1)).toMatchObject({ kind: 'exit', outcome })
})
