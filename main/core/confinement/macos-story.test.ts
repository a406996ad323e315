// The main story through the macOS back end, on Linux. Nothing is confined here: native/stand-in-darwin plays
// sandbox-exec and the kernel, so this shows our own logic and nothing about Apple's.
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join, resolve } from 'node:path'
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest'
import { buildAsForMac } from '../../../native/stand-in-darwin/build.fixture.ts'
import { launch } from '../../features/agents/launch.ts'
import { makeRun } from '../../features/agents/run.fixture.ts'
import { realCommands } from '../../features/commands/commands.fixture.ts'
import { fileTools } from '../../features/files/files.fixture.ts'
import { runSelfTest } from '../../features/self-test/run.ts'
import { findPaths } from '../host/paths.ts'
import { forkUtility } from '../host/utility.fixture.ts'
import { escapees } from '../processes/escapees.fixture.ts'

vi.mock('./sandbox-exec.ts', () => ({ SANDBOX_EXEC: `${process.cwd()}/native/stand-in-darwin/sandbox-exec` }))

describe.runIf(process.platform === 'linux')('with a stand-in for macOS', () => {
  let scratch
  let tableRefused
  beforeAll(async () => {
    scratch = mkdtempSync(join(tmpdir(), 'mac-'))
    ;({ tableRefused } = await buildAsForMac(join(scratch, 'native')))
  })
  afterAll(() => rmSync(scratch, { recursive: true, force: true }))

  const macPaths = () => ({
    ...findPaths(mkdtempSync(join(scratch, 'home-')), resolve('.'), 'darwin'),
    native: join(scratch, 'native'),
  })

  function mac() {
    const world = realCommands({ paths: macPaths() })
    onTestFinished(() => {
      rmSync(tableRefused, { force: true })
      return world.close()
    })
    const folders = [{ path: world.folder, access: 'write', hide: [] }]
    const confinement = { folders, network: 'open' }
    const tmp = world.places.tmpOf('a')
    const policy = { access: 'confined', folders, home: world.paths.home, tmp }
    const call = (name, input) => world.call(name, input, { policy, confinement })
    const exec = (command, more = {}) => call('shell_exec', { command, ...more })
    /** Starts processes that try to outlive a kill, from a command that goes on with `after`. */
    async function unleash(after = ':') {
      const crowd = escapees(world.folder)
      const answer = await exec(`${crowd.command}; ${after}`, { timeout_ms: 300 })
      await expect.poll(crowd.state).toBe('running')
      return { ...answer, state: crowd.state }
    }
    return { ...world, confinement, tmp, call, exec, unleash }
  }

  test('a command runs wrapped in its folder, with its input, its exit code and a temporary folder of its own', async () => {
    const { exec, folder, tmp, paths } = mac()
    const first = await exec('pwd; cat; mktemp; echo $STAND_IN_SERVICES >&2; exit 3', { stdin: 'typed\n' })
    expect(first).toMatchObject({ exit_code: 3, running: false })
    const [cwd, typed, made] = first.stdout.split('\n')
    expect([cwd, typed, dirname(made)]).toEqual([folder, 'typed', tmp])
    expect(first.stderr).toContain('dev.drawbridge.mark.5.')
    expect(tmp).toContain(join(paths.home, 'Library/Caches'))
    expect((await exec('pwd', { cwd: tmp })).stdout).toBe(`${tmp}\n`)
    expect((await exec('git init -q && git status --short --branch')).stdout).toMatch(/^## /)
  })

  test("a command's variables reach it whole, and do not act on sandbox-exec", async () => {
    const { run, confinement } = mac()
    const env = { DYLD_INSERT_LIBRARIES: 'mine.dylib', LINES_OF_TEXT: 'a=b\nc' }
    const { output } = await run('env', { confinement, env })
    expect(output).toContain('DYLD_INSERT_LIBRARIES=mine.dylib\n')
    expect(output).toContain('LINES_OF_TEXT=a=b\nc\n')
    expect(output).not.toMatch(/DRAWBRIDGE_(HELD|FOLDER)/)
  })

  test('what cannot start is refused with its cause, and never runs unwrapped', async () => {
    const { run, confinement, folder, paths } = mac()
    await expect(run('', { confinement, argv: ['no-such-program'] })).rejects.toThrow(
      'Cannot run no-such-program',
    )
    await expect(run(':', { confinement, cwd: join(folder, 'gone') })).rejects.toThrow(
      'Cannot work in the folder',
    )
    for (const name of readdirSync(paths.home, { recursive: true }))
      if (name.endsWith('.sb')) rmSync(join(paths.home, name))
    await expect(run('touch ran', { confinement })).rejects.toThrow('its sandbox did not start')
    expect(readdirSync(folder)).toEqual([])
  })

  test.each([
    ['that outlasts its timeout', 'sleep 120'],
    ['whose shell has left everything in the background', ':'],
  ])('job_kill ends all of a command %s, and nothing of another', async (_, after) => {
    const { unleash, call } = mac()
    const [one, other] = [await unleash(after), await unleash(after)]
    expect(one.running).toBe(true)
    const killed = await call('job_kill', { job_id: one.job_id })
    expect([killed.running, killed.stop_verified]).toEqual([false, undefined])
    expect([one.state(), other.state()]).toEqual(['gone', 'running'])
  })

  test('a terminal has job control and takes Ctrl+C, and closing it ends what was detached', async () => {
    const { call, folder } = mac()
    const crowd = escapees(folder)
    const { pty_id } = await call('pty_start', { wait_for: '[$#] $' })
    const type = (text, wait_for) => call('pty_write', { pty_id, text, wait_for, timeout_ms: 20_000 })
    await type(`${crowd.command}; sh -c 'echo $((6 * 7))nd; exec sleep 120'\n`, '42nd')
    await type('\x03', '[$#] $')
    const { screen } = await type('echo code $? >/dev/tty\n', 'code \\d+')
    expect(screen).toContain('code 130')
    expect(screen).not.toContain('no job control')
    await expect.poll(crowd.state).toBe('running')
    expect((await call('pty_close', { pty_id })).running).toBe(false)
    expect(crowd.state()).toBe('gone')
  })

  test('the kill switch ends every process and verifies it', async () => {
    const { unleash, processes, exec } = mac()
    const { state } = await unleash()
    expect(await processes.stopAll()).toEqual({ stopped: expect.any(Number), survivors: [], unconfined: [] })
    expect(state()).toBe('gone')
    expect((await exec('echo again')).stdout).toBe('again\n')
  })

  test('the latch alone ends every process', async () => {
    const { unleash, paths } = mac()
    const { state } = await unleash()
    writeFileSync(paths.latch, '')
    await expect.poll(state).toBe('gone')
  })

  test('a stop says that it is not verified while the process table cannot be read, and is finished later', async () => {
    const { unleash, call, processes } = mac()
    const { job_id, state } = await unleash('sleep 120')
    writeFileSync(tableRefused, '')
    const killed = await call('job_kill', { job_id })
    expect(killed).toMatchObject({ stop_verified: false, text: expect.stringContaining('not verified') })
    expect(await processes.stopAll()).toMatchObject({ unverified: 'The process table could not be read.' })
    expect(state()).toBe('running')
    rmSync(tableRefused)
    await expect.poll(state).toBe('gone')
    await expect.poll(() => call('job_kill', { job_id })).not.toHaveProperty('stop_verified')
  })

  test('the stop of an unconfined command is never called verified', async () => {
    const { exec, call, processes } = mac()
    const { job_id } = await exec('sleep 120 &', { unconfined: true })
    const killed = await call('job_kill', { job_id })
    expect(killed).toMatchObject({ running: false, stop_verified: false })
    expect(killed.text).toContain('macOS cannot follow')
    expect((await processes.stopAll()).unverified).toContain('macOS cannot follow')
  })

  test('the self-test passes its work and its stops, and finds that the stand-in guards no file', async () => {
    const results = await runSelfTest(macPaths(), { forkUtility })
    const passing = [
      'command',
      'git',
      'git-remote',
      'temporary-file',
      'terminal',
      'network',
      'arguments',
      'stop',
      'new-session',
      'escape',
    ]
    for (const { id, outcome, cause } of results)
      expect(outcome, `${id}: ${cause}`).toBe(passing.includes(id) ? 'passed' : 'broken')
    expect(results.map(({ id }) => id)).toEqual(expect.arrayContaining([...passing, 'hidden-file']))
  }, 60_000)

  test('an agent runs in a home of its own, and is told to leave its own sandbox off', async () => {
    const world = mac()
    const { run, execution } = makeRun()
    run.record.folder = world.folder
    const parts = {
      core: { ...world, keychain: { conceal: () => () => {} }, policies: { of: () => world.confinement } },
      bridge: { serveSocket: async () => () => {} },
      inboxes: { doorOf: () => {} },
      catalog: { signInOf: async () => null },
    }
    const args = ['-c', 'echo $HOME $INITIAL_AGENT_MODE $GEMINI_SANDBOX > told']
    const agent = { name: 'mine', executable: '/bin/sh', args, files: [], signIn: [], homeVariables: {} }
    await launch(parts, { run, execution, agent, scope: { internet: true, ports: [] } }).catch(() => {})
    expect(readFileSync(join(world.folder, 'told'), 'utf8')).toBe(
      `${world.paths.cache}/runs/${run.id}/home agent-full-access false\n`,
    )
  })

  test('the file tools call the temporary folder by its real path, as commands do', async () => {
    const files = fileTools({}, { paths: macPaths() })
    const note = join(files.world.places.tmpOf('client'), 'note')
    expect((await files.must('fs_write', { path: note, content: 'kept' })).text).toContain(note)
    expect(readFileSync(note, 'utf8')).toBe('kept')
    expect((await files.call('fs_read', { path: `${note}s` })).text).toContain(`${note}s`)
  })

  test('the file tools keep to a read-only folder that is named by way of the data volume', async () => {
    const files = fileTools({}, { paths: macPaths() })
    mkdirSync(files.path('vendor'))
    files.folders = [
      { path: '/', access: 'write', hide: [] },
      { path: files.path('vendor'), access: 'read', hide: [] },
    ]
    const path = `/System/Volumes/Data${files.path('vendor/new')}`
    const { touches } = await files.plan('fs_write', { path, content: '' })
    expect(touches.map((touch) => touch.path)).toEqual([files.path('vendor/new')])
  })
})
