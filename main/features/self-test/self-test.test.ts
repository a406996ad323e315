import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { hostname, tmpdir, userInfo } from 'node:os'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import { bubblewrap } from '../../core/confinement/bubblewrap.ts'
import { findPaths, makePrivateFolder } from '../../core/host/paths.ts'
import { forkUtility } from '../../core/host/utility.fixture.ts'
import { withoutPrivateText } from './privacy.ts'
import { reportOf } from './report.ts'
import { RESULT_FILE, SelfTestResults } from './results.ts'
import { runSelfTest as runWith } from './run.ts'
import { STEPS } from './steps.ts'

function scratchPaths() {
  const paths = findPaths(mkdtempSync(join(tmpdir(), 'drawbridge-')), join(import.meta.dirname, '../../..'))
  makePrivateFolder(paths.data)
  onTestFinished(() => rmSync(paths.home, { recursive: true, force: true }))
  return paths
}

const runSelfTest = (paths, options = {}) => runWith(paths, { forkUtility, ...options })
const outcomes = (results) => Object.fromEntries(results.map(({ id, outcome }) => [id, outcome]))
const all = (steps, outcome) => Object.fromEntries(steps.map(({ id }) => [id, outcome]))

/** The steps, played with `change` applied to each order that starts a confined process. */
const withOrders = (steps, change, changeChild = (child) => child) =>
  steps.map((step) => ({
    ...step,
    async probe(scratch) {
      const { processes } = scratch
      const spawn = processes.spawn.bind(processes)
      processes.spawn = async (order) => changeChild(await spawn(order.confinement ? change(order) : order))
      await step.probe(scratch).finally(() => delete processes.spawn)
    },
  }))

describe.runIf(process.platform === 'linux')('in the real sandbox', { timeout: 60_000 }, () => {
  const work = STEPS.filter(({ kind }) => kind === 'work')
  const stops = STEPS.filter(({ id }) => ['stop', 'new-session', 'escape'].includes(id))
  const walls = STEPS.filter((step) => step.kind === 'guard' && !stops.includes(step))

  test('every step passes, and nothing is left behind', async () => {
    const paths = scratchPaths()
    expect((await runSelfTest(paths)).filter(({ outcome }) => outcome !== 'passed')).toEqual([])
    expect(readdirSync(join(paths.cache, 'self-test'))).toEqual([])
  })

  test('each guard of the sandbox is found broken when commands run outside it', async () => {
    const steps = withOrders(walls, (order) => ({ ...order, confinement: null }))
    expect(outcomes(await runSelfTest(scratchPaths(), { steps }))).toEqual(all(walls, 'broken'))
  })

  test('a sandbox that protects no single file breaks only the guards that rest on that', async () => {
    const real = bubblewrap()
    const prepareSandbox = async (...call) => ({
      ...(await real.prepareSandbox(...call)),
      apply: async () => {},
    })
    const found = outcomes(
      await runSelfTest(scratchPaths(), { steps: walls, backend: { ...real, prepareSandbox } }),
    )
    expect(found).toMatchObject({ 'hidden-file': 'broken', 'git-hook': 'broken', 'read-outside': 'passed' })
  })

  test('each stop is found broken when it ends nothing', async () => {
    const playWithoutStopping = (step) => {
      const probe = (scratch) => {
        scratch.processes.stopAll = async () => {}
        return step.probe(scratch)
      }
      const steps = withOrders(
        [{ ...step, probe }],
        (order) => order,
        (child) => ({ ...child, kill: async () => {} }),
      )
      return runSelfTest(scratchPaths(), { steps })
    }
    expect(outcomes((await Promise.all(stops.map(playWithoutStopping))).flat())).toEqual(all(stops, 'broken'))
  })

  test('each kind of work fails, with its cause, when its programs are missing', async () => {
    const steps = withOrders(work, (order) => ({ ...order, env: { PATH: '/missing' } }))
    const results = await runSelfTest(scratchPaths(), { steps })
    expect(outcomes(results)).toEqual(all(work, 'failed'))
    for (const { cause } of results) expect(cause).toContain('not found')
  })

  test('without a sandbox no guard counts as having held', async () => {
    const results = await runSelfTest(scratchPaths(), { backend: bubblewrap([]) })
    expect(outcomes(results)).toEqual(all(STEPS, 'failed'))
    expect(results[0].cause).toContain('bubblewrap is not installed')
  })

  test('a run that the kill switch interrupts has no result', async () => {
    const paths = scratchPaths()
    const disable = { ...STEPS[0], probe: async () => writeFileSync(paths.latch, '') }
    expect(await runSelfTest(paths, { steps: [disable, ...STEPS] })).toBeNull()
  })
})

test('a cause names neither the user, the machine nor a folder of theirs', () => {
  const paths = scratchPaths()
  const text = `${userInfo().username}@${hostname()}:\n${paths.home}/a ${paths.app}/b`
  expect(withoutPrivateText(text, paths)).toBe('<user>@<host>: <home>/a <app>/b')
})

test('a broken guard refuses confinement across restarts, until it is seen to hold', () => {
  const paths = scratchPaths()
  const afterRun = (outcome) => {
    new SelfTestResults(paths).record([{ id: 'a', title: 'Holds', kind: 'guard', outcome }], 'build', '1.0.0')
    return new SelfTestResults(paths)
  }
  expect(afterRun('failed').refusal()).toBeNull()
  expect(reportOf(afterRun('broken').last)).toMatch(/FAILED +guard +Holds[\s\S]*Confinement is unavailable/)
  expect(afterRun('failed').refusal().message).toContain('"Holds" failed')
  expect(afterRun('skipped').refusal()).not.toBeNull()
  expect(afterRun('passed').refusal()).toBeNull()
})

test("a later release's result is not overwritten", () => {
  const paths = scratchPaths()
  const file = join(paths.data, RESULT_FILE)
  writeFileSync(file, '{"version":2}')
  new SelfTestResults(paths).record([], 'build', '1.0.0')
  expect(readFileSync(file, 'utf8')).toBe('{"version":2}')
})
