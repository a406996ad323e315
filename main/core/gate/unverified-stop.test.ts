import { expect, test } from 'vitest'
import { startGate } from './gate.fixture.ts'

const REASON = 'The process table could not be read.'

test.each([
  ['is not verified', async () => ({ stopped: 1, survivors: [], unconfined: [], unverified: REASON })],
  ['fails', () => Promise.reject(new Error(REASON))],
])("the kill switch's report and its record say so when the stop %s", async (_, stopAll) => {
  const { processes, killSwitch, audit } = startGate()
  processes.stopAll = stopAll
  await killSwitch.disable('the user')
  expect(killSwitch.state.report.unverified).toBe(REASON)
  expect(audit.events.at(-1)).toMatchObject({ outcome: 'error', summary: expect.stringContaining(REASON) })
})
