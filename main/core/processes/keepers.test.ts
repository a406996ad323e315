import { once } from 'node:events'
import { closeSync, existsSync, openSync, readdirSync, writeFileSync } from 'node:fs'
import { getPriority, setPriority } from 'node:os'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import * as pty from 'node-pty'
import { afterEach, beforeEach, expect, test } from 'vitest'
import { realProcesses } from './processes.fixture.ts'
import { APP_OWNER } from './processes.ts'

let world: ReturnType<typeof realProcesses>
beforeEach(() => {
  world = realProcesses()
})
afterEach(() => world.close())

test('a command gives its output and its exit code or signal', async () => {
  expect(await world.run('echo a >/dev/stdout; echo a >/dev/stderr; exit 3')).toEqual({
    code: 3,
    signal: null,
    output: 'a\na\n',
  })
  expect(await world.run('kill -TERM $$')).toMatchObject({ code: null, signal: 'SIGTERM' })
  expect((await world.run('yes | head -1')).output).toBe('y\n')
})

test('many commands at once lose no output and leak no descriptor', async () => {
  await world.run('true')
  const before = readdirSync('/dev/fd').length
  const results = await Promise.all(Array.from({ length: 64 }, () => world.run('seq 1 20000')))
  expect(new Set(results.map(({ output }) => output.length))).toEqual(new Set([108894]))
  await expect.poll(() => readdirSync('/dev/fd').length).toBeLessThanOrEqual(before)
})

test("a command does not inherit main's raised priority", async ({ skip }) => {
  const before = getPriority()
  try {
    setPriority(-5)
  } catch {
    skip('Raising a priority needs a privilege.')
  }
  const raised = realProcesses()
  try {
    expect((await raised.run('nice')).output).toBe('0\n')
  } finally {
    setPriority(before)
    await raised.close()
  }
})

test('an order larger than the socket holds arrives whole', async () => {
  const words = Array.from({ length: 9 }, () => 'é'.repeat(50_000))
  const { output } = await world.run('', { argv: ['sh', '-c', 'printf %s "$@" | wc -c', 'sh', ...words] })
  expect(output.trim()).toBe('900000')
})

test('what cannot start is refused with its cause', async () => {
  await expect(world.run('true', { cwd: '/no/such' })).rejects.toMatchObject({
    code: 'not_found',
    message: expect.stringContaining('/no/such'),
  })
  await expect(world.run('', { argv: ['no-such-program'] })).rejects.toThrow(/no-such-program/)
  await expect(world.run('a\0b')).rejects.toMatchObject({ code: 'invalid_input' })
  await expect(world.run('x'.repeat(3 << 20))).rejects.toMatchObject({ code: 'too_large' })
  await expect(world.run('true', { stdio: [9999, 'ignore', 'ignore'] })).rejects.toThrow(/descriptor/)
  expect((await world.run('echo still')).output).toBe('still\n')
})

test('pipes carry input and output, and further ones go both ways', async () => {
  const stdio = ['pipe', 'pipe', 'ignore', 'pipe'] as const
  const { pipes } = await world.start('cat /dev/stdin; cat <&3 >&3', { stdio, onOutput: undefined })
  pipes[0].end('in')
  pipes[3].write('both')
  expect(String(await once(pipes[3], 'data'))).toBe('both')
  pipes[3].end()
  expect(await text(pipes[1])).toBe('in')
})

test('a command that leaves nothing behind has ended by the time it has exited', async () => {
  const hasEnded = async (command) => {
    const child = await world.start(command)
    await child.exited
    return Promise.race([child.ended.then(() => true), new Promise((done) => setImmediate(done, false))])
  }
  expect(await hasEnded('echo hi')).toBe(true)
  expect(await hasEnded('setsid sleep 120 &')).toBe(false)
})

test('a signal reaches the whole group', async () => {
  const child = await world.start('sleep 120 & echo ready; wait')
  await expect.poll(child.output).toBe('ready\n')
  child.signal('SIGTERM')
  await child.ended
  expect(await child.exited).toEqual({ code: null, signal: 'SIGTERM' })
})

test('a terminal is the controlling one, so Ctrl-C interrupts', async () => {
  const terminal = pty.open({ cols: 91, rows: 17 })
  let screen = ''
  terminal.master.on('data', (data) => {
    screen += data
  })
  const slave = openSync(terminal.ptsName, 'r+')
  const child = await world.start('stty size </dev/tty; exec sleep 120', {
    stdio: [slave, slave, slave],
    terminal: true,
  })
  closeSync(slave)
  await expect.poll(() => screen).toContain('17 91')
  terminal.master.write('\x03')
  expect(await child.exited).toEqual({ code: null, signal: 'SIGINT' })
  terminal.master.destroy()
  terminal.slave.destroy()
})

test('a process belongs to its owner however it detaches, and a stranger to nobody', async () => {
  const { output } = await world.run('(setsid sleep 120 & echo $!)', { owner: 'one' })
  expect(world.processes.ownerOf(Number(output))).toBe('one')
  expect(world.processes.ownerOf(process.pid)).toBeNull()
})

test('an unconfined process is declared before it starts, and a helper is not', async () => {
  await world.run('true', { owner: APP_OWNER })
  expect(world.settings.exposures).toBe(0)
  const child = await world.start('sleep 120')
  expect([world.settings.exposures, world.processes.hasUnconfined()]).toEqual([1, true])
  await child.kill()
  expect(world.processes.hasUnconfined()).toBe(false)

  world.settings.markExposed = () => {
    throw new Error('disk full')
  }
  await expect(world.run('touch ran')).rejects.toThrow('disk full')
  expect(existsSync(join(world.paths.home, 'ran'))).toBe(false)
})

test('a helper is captured, bounded and cancellable, and runs while the latch is there', async () => {
  writeFileSync(world.paths.latch, '')
  const capture = (command, options = {}) =>
    world.processes.capture(['sh', '-c', command], { cwd: '/', ...options })
  expect(await capture('cat; echo no >&2', { input: 'yes' })).toEqual({
    exit: { code: 0, signal: null },
    stdout: Buffer.from('yes'),
    stderr: 'no\n',
  })
  await expect(capture('yes', { maxBytes: 1000 })).rejects.toMatchObject({ code: 'too_large' })
  await expect(capture('sleep 120', { signal: AbortSignal.timeout(20) })).rejects.toThrow(/timeout/)
  await expect(world.run('true')).rejects.toMatchObject({ code: 'disabled' })
})
