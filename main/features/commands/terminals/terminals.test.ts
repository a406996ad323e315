import { existsSync, readdirSync, readlinkSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, expect, test } from 'vitest'
import { dispatcherFor } from '../../../core/gate/user-commands.fixture.ts'
import { realCommands } from '../commands.fixture.ts'

const { call, view, paths, close } = realCommands()
afterAll(close)

const PATIENT = { timeout_ms: 30_000 }

async function open(command, more = {}) {
  const { pty_id } = await call('pty_start', { command, ...more })
  return {
    pty_id,
    write: (input) => call('pty_write', { pty_id, ...PATIENT, ...input }),
    read: (input) => call('pty_read', { pty_id, ...PATIENT, ...input }),
    close: () => call('pty_close', { pty_id }),
  }
}

function terminalDescriptors() {
  return readdirSync('/proc/self/fd').filter((name) => {
    const link = `/proc/self/fd/${name}`
    return existsSync(link) && /^\/dev\/(ptmx|pts\/)/.test(readlinkSync(link))
  })
}

test.runIf(process.platform === 'linux')(
  'a terminal holds two descriptors, and none after it ends, is closed or fails to start',
  async () => {
    const before = terminalDescriptors()
    const terminal = await open('echo up; cat')
    expect(terminalDescriptors()).toHaveLength(before.length + 2)
    await terminal.close()
    await (await open('echo over')).read({ wait_for: 'never' })
    const policy = { access: 'full', folders: [{ path: join(paths.home, 'gone'), access: 'write' }] }
    await expect(call('pty_start', {}, { policy })).rejects.toThrow('gone')
    await expect.poll(terminalDescriptors).toEqual(before)
  },
)

test('the last output of a program that exits is on the screen, with its exit code', async () => {
  const terminal = await open('seq 1 30000; exit 4')
  const last = await terminal.read({ wait_for: 'never', scrollback: 100 })
  expect(last).toMatchObject({ running: false, exit_code: 4, matched: false })
  expect(last.screen).toMatch(/^29878\n.*\n30000$/s)
  await expect(terminal.write({ text: 'x' })).rejects.toThrow('has ended')
})

test('a write waits for the answer, not for its own echo or the old prompt', async () => {
  const terminal = await open(undefined, { wait_for: '[$#] $' })
  expect((await terminal.write({ text: 'sleep 0.3; echo done\n', wait_for: 'done' })).screen).toMatch(
    /^done$/m,
  )
  expect((await terminal.write({ text: 'sleep 0.3; seq 1 1\n', wait_for: '[$#] $' })).screen).toMatch(/^1$/m)
  await terminal.write({ text: 'exit\n', wait_for: 'never' })
  expect(existsSync(join(paths.home, '.bash_history'))).toBe(false)
})

test('Ctrl+C interrupts the program in the foreground, and a resize reaches it', async () => {
  const terminal = await open(undefined, { cols: 80, rows: 24, wait_for: '[$#] $' })
  await terminal.write({ text: 'sh -c "echo asleep; exec sleep 600"', keys: ['Enter'], wait_for: 'asleep' })
  await terminal.write({ keys: ['Ctrl+C'], wait_for: '[$#] $' })
  await call('pty_resize', { pty_id: terminal.pty_id, cols: 120, rows: 40 })
  expect((await terminal.write({ text: 'stty size\n', wait_for: '^\\d+ \\d+' })).screen).toContain('40 120')
  await terminal.close()
  await expect(terminal.read()).rejects.toMatchObject({ code: 'not_found' })
})

test('the keys of two calls at once are not mixed', async () => {
  const terminal = await open('stty -echo; echo up; read -r a; read -r b; echo "[$a][$b]"', {
    wait_for: 'up',
  })
  await Promise.all(['a', 'b'].map((text) => terminal.write({ text, keys: [text, 'Enter'] })))
  expect((await terminal.read({ wait_for: ']' })).screen).toContain('[aa][bb]')
})

test('input waits for a program that is not reading yet, up to a limit', async () => {
  const terminal = await open('stty raw -echo; echo up; sleep 0.5; head -c 200000 | wc -c', {
    wait_for: 'up',
  })
  await expect(terminal.write({ text: 'x'.repeat(2_000_000) })).rejects.toMatchObject({ code: 'too_large' })
  expect(await terminal.write({ text: 'x'.repeat(200_000), wait_for: '200000' })).toMatchObject({
    matched: true,
  })
})

test("one terminal's flood leaves another usable, and can be closed", async () => {
  const flood = await open('yes', { wait_for: 'y' })
  const other = await open('echo up; read -r line; echo "got $line"', { wait_for: 'up' })
  expect(await other.write({ text: 'hi\n', wait_for: 'got hi' })).toMatchObject({ matched: true })
  expect(await flood.close()).toMatchObject({ running: false })
})

test('taking over ends a wait that is under way, and holds after the program has ended', async () => {
  const terminal = await open('echo up; read -r line', { wait_for: 'up' })
  const id = terminal.pty_id
  const dispatch = dispatcherFor(view)
  expect(await dispatch('terminal.type', { id, text: 'x' })).toMatchObject({ code: 'conflict' })
  const waiting = terminal.read({ wait_for: 'secret' }).catch((error) => error)
  await terminal.read()
  await dispatch('terminal.takeOver', { id, on: true })
  await dispatch('terminal.type', { id, text: 'secret\r' })
  expect(await waiting).toMatchObject({ code: 'denied' })
  await expect.poll(async () => (await dispatch('terminal.follow', { id })).value.last).toBe(true)
  await expect(terminal.read()).rejects.toMatchObject({ code: 'denied' })
})
