import { expect, test } from 'vitest'
import { startGate } from '../../core/gate/gate.fixture.ts'
import { tellIdleRuns } from './late-answers.ts'
import { Run } from './run.ts'

test.each([false, true])(
  'a run gets a late answer as a message once it is idle (busy: %s)',
  async (isBusy) => {
    const core = startGate({ keychain: { secrets: new Set() } })
    const record = {
      id: 'run_a',
      agent: 'a',
      starter: { kind: 'user' },
      setup: { kind: 'attached' },
      ended: null,
    }
    const run = new Run(core, record)
    const delivered = []
    const execution = run.begin()
    await execution.connect({ deliver: async (text) => void delivered.push(text) })
    execution.setBusy(isBusy)
    tellIdleRuns(core, { get: () => run })

    const call = core.call(core.pair(run.id).id, 'exec', { command: 'make' })
    await core.settle()
    call.lose()
    await call.text
    await core.answer('once')
    expect(delivered).toHaveLength(isBusy ? 0 : 1)
    execution.setBusy(false)
    await core.settle()
    expect(delivered).toEqual([expect.stringContaining('"Allow once" to your request to run make')])
  },
)
