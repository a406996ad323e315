import { join } from 'node:path'
import { PassThrough } from 'node:stream'
import { afterEach, expect, test, vi } from 'vitest'
import { HOLD_MS } from '../../core/gate/attempt.ts'
import { startGate } from '../../core/gate/gate.fixture.ts'
import { startConsole } from './console.ts'

afterEach(() => {
  vi.useRealTimers()
  vi.restoreAllMocks()
})

function start() {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'Date', 'performance'] })
  const core = startGate()
  core.pair('a')
  core.view.handle('request.answer', (answer, by) => core.requests.answer(answer, by))
  const keys = new PassThrough()
  vi.spyOn(process, 'stdin', 'get').mockReturnValue(keys)
  const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true)
  startConsole(core, { hasTerminal: true, quit() {} })
  const screen = () => write.mock.calls.map(([text]) => text).join('')
  const type = async (line) => {
    await vi.advanceTimersByTimeAsync(1000)
    keys.write(`${line}\n`)
    await vi.waitFor(() => expect(core.requests.list()).toEqual([]))
  }
  const leaveWaiting = async (name, input) => {
    void core.call('a', name, input)
    await core.settle()
    expect(screen()).not.toContain('Nobody is waiting')
    await vi.advanceTimersByTimeAsync(HOLD_MS)
  }
  return { ...core, screen, type, leaveWaiting }
}

test("the terminal shows a task's lines and warnings, and allows it whole", async () => {
  const { call, settle, screen, type, grants, paths } = start()
  const lines = [
    { scope: { kind: 'folder', path: join(paths.home, 'blog') } },
    { scope: { kind: 'signing' } },
  ]
  void call('a', 'act', { kind: 'task', task: { for: { purpose: 'Fix it' }, lines, minutes: 60 } })
  await settle()
  expect(screen()).toMatch(/own words: Fix it.*1 hour.*for this client alone.*~\/blog.*Sign commits/s)
  await type('y')
  expect(grants.of('a').map(({ scope }) => scope.kind)).toEqual(['folder', 'signing'])
})

test('the terminal says that nobody waits for a command, and runs it as a job', async () => {
  const { leaveWaiting, screen, type, world } = start()
  await leaveWaiting('exec', { command: 'make' })
  expect(screen()).toContain('Nobody is waiting')
  await type(/(\d) {2}Run now as a job/.exec(screen())[1])
  await vi.waitFor(() => expect(world.ran).toHaveLength(1))
})

test('the terminal says that nobody waits for a call that cannot become a job', async () => {
  const { leaveWaiting, screen } = start()
  await leaveWaiting('act', { kind: 'server-tool', tool: 'x__y' })
  expect(screen()).toContain('Nobody is waiting')
})
