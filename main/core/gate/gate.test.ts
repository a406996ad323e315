import { existsSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest'
import { SHOP, startGate } from './gate.fixture.ts'

function start(options) {
  const it = startGate(options)
  it.pair('a')
  it.pair('b')
  return { ...it, exec: (command, client = 'a') => it.call(client, 'exec', { command }) }
}

beforeEach(() => void vi.useFakeTimers())
afterEach(() => void vi.useRealTimers())

describe('a request', () => {
  test('holds its call for 45 s with growing progress, then the call returns approval_pending', async () => {
    const { exec, requests } = start()
    const call = exec('make')
    const done = vi.fn()
    void call.text.then(done)
    await vi.advanceTimersByTimeAsync(44_900)
    expect(done).not.toHaveBeenCalled()
    await vi.advanceTimersByTimeAsync(100)
    expect(await call.text).toMatch(/^approval_pending: /)
    expect(call.progress.slice(0, 9).map(({ progress }) => progress)).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9])
    expect(requests.count).toBe(1)
  })

  test('once approved runs nothing until a call is waiting, and then runs once', async () => {
    const { exec, answer, world, requests, settle } = start()
    exec('make')
    await vi.advanceTimersByTimeAsync(45_000)
    await answer('once')
    expect(world.ran).toHaveLength(0)
    expect(await exec('make').text).toBe('run 1')
    exec('make')
    await settle()
    expect([world.ran.length, requests.count]).toEqual([1, 1])
  })

  test('is shared by identical calls, which get one run between them', async () => {
    const { exec, answer, world, requests, settle } = start()
    const running = Promise.withResolvers()
    world.finish = running.promise
    const calls = [exec('make'), exec('make')]
    await settle()
    expect(requests.count).toBe(1)
    await answer('once')
    calls.push(exec('make'))
    await settle()
    running.resolve()
    expect(await Promise.all(calls.map(({ text }) => text))).toEqual(['run 1', 'run 1', 'run 1'])
  })

  test('is answered for one client only', async () => {
    const { exec, answer, world, requests, settle } = start()
    exec('make')
    await vi.advanceTimersByTimeAsync(45_000)
    await answer('once')
    exec('make', 'b')
    await settle()
    expect([world.ran.length, requests.count]).toEqual([0, 1])
  })

  test('takes no answer with another hash, and none that it did not offer', async () => {
    const { exec, requests, settle, world } = start()
    exec('make')
    await settle()
    const [{ id, hash }] = requests.list()
    expect(() => requests.answer({ id, hash: '0'.repeat(64), choice: 'once' }, 'the user')).toThrow(
      /another plan/,
    )
    expect(() => requests.answer({ id, hash, choice: 'trust' }, 'the user')).toThrow(/does not offer/)
    await settle()
    expect(world.ran).toHaveLength(0)
  })

  test('asks again if the plan has changed by the time it is approved', async () => {
    const { exec, answer, world, requests, shop, settle } = start()
    const call = exec('make')
    await settle()
    world.cwd = join(shop, 'elsewhere')
    await answer('once')
    expect([world.ran.length, requests.count]).toEqual([0, 1])
    await answer('once')
    expect(await call.text).toBe('run 1')
  })

  test('tells a retry of the denial that it missed, and lists the refusal with its rule', async () => {
    const { exec, answer, gate } = start()
    exec('git fetch origin')
    await vi.advanceTimersByTimeAsync(45_000)
    await answer('deny')
    expect(await exec('git fetch origin').text).toMatch(/^denied: The user denied/)
    expect(gate.refusals.list()[0].entries).toEqual([{ list: 'commands', value: 'git fetch' }])
  })

  test.each([
    ['awake', () => vi.advanceTimersByTime(600_000)],
    ['asleep', () => vi.setSystemTime(Date.now() + 600_000)],
  ])('lapses after 10 minutes %s', async (_how, wait) => {
    const { exec, requests } = start()
    exec('make')
    await vi.advanceTimersByTimeAsync(45_000)
    const [{ id, hash }] = requests.list()
    wait()
    expect(() => requests.answer({ id, hash, choice: 'once' }, 'the user')).toThrow(/no longer waiting/)
  })

  test.each(['cancel', 'lose'])('runs nothing for a caller that has gone (%s)', async (how) => {
    const { exec, answer, world, settle } = start()
    const call = exec('make')
    await settle()
    call[how]()
    await answer('once')
    expect(world.ran).toHaveLength(0)
  })

  test('is capped per client, and a flood does not bury the request of another', async () => {
    const { exec, requests, settle } = start()
    const calls = Array.from({ length: 50 }, (_none, index) => exec(`make ${index}`))
    exec('mine', 'b')
    await settle()
    expect(requests.count).toBe(21)
    expect(requests.list()[1].client.id).toBe('b')
    expect(await calls[20].text).toMatch(/^denied: 20 of your requests/)
  })

  test('is withdrawn, and its call runs, when a grant comes to cover it', async () => {
    const { exec, answer, requests } = start()
    const calls = [exec('one'), exec('two')]
    await answer('folder')
    expect(requests.count).toBe(0)
    for (const { text } of calls) expect(await text).toMatch(/^run /)
  })

  test('is asked afresh when its folder leaves the allowlist', async () => {
    const { exec, settings, requests, settle } = start()
    exec('make')
    await settle()
    settings.set(['allowlist', 'folders'], [], 'the user')
    await settle()
    expect(requests.list().map(({ reason }) => reason)).toEqual(['~/shop is outside the allowed folders.'])
  })

  test('is denied with the reason when nobody can answer', async () => {
    expect(await start({ isAttended: false }).exec('make').text).toMatch(
      /^denied: .*no window and no terminal/,
    )
  })

  test('answered with "Always allow" adds a rule that the next call uses', async () => {
    const { exec, answer, settings, audit } = start()
    exec('npm test -- --watch')
    await answer('always')
    expect(settings.current.allowlist.commands).toEqual(['npm test'])
    expect(await exec('npm test').text).toBe('run 2')
    expect(audit.events.findLast(({ kind }) => kind === 'call').decidedBy).toBe('command rule "npm test"')
  })
})

describe('a grant', () => {
  test('for a folder lets the sandbox write there and nowhere else', async () => {
    const folders = ['~/shop', '~/blog'].map((path) => ({ path, access: 'write' }))
    const { exec, answer, world } = start({ file: { allowlist: { folders } } })
    exec('make')
    await answer('folder')
    expect(world.ran[0].context.confinement.folders.map(({ access }) => access)).toEqual(['write', 'read'])
  })

  test.each([
    ['the machine sleeps', () => vi.setSystemTime(Date.now() + 900_000)],
    ['the clock is set back', () => vi.setSystemTime(Date.now() - 3_600_000).advanceTimersByTime(900_000)],
  ])('expires on time when %s', async (_how, wait) => {
    const { exec, answer, grants } = start()
    exec('make')
    await answer('minutes')
    expect(grants.of('a')).toHaveLength(1)
    wait()
    expect(grants.of('a')).toHaveLength(0)
  })

  test('that is single-use allows exactly one of two racing calls', async () => {
    const { exec, grants, clients, shop, world, requests, settle } = start()
    grants.give(
      clients.get('a'),
      { scope: { kind: 'folder', path: shop }, durationMs: 1000, singleUse: true },
      'the test',
    )
    exec('one')
    exec('two')
    await settle()
    expect([world.ran.length, requests.count, grants.list().length]).toEqual([1, 1, 0])
  })

  test.each([
    ['is revoked', 'denied', ({ grants }, id) => grants.revoke(id, 'the test')],
    [
      'loses its folder',
      'conflict',
      ({ settings }) => settings.set(['allowlist', 'folders'], [], 'the test'),
    ],
  ])('that %s while its call waits for the checkpoint runs nothing', async (_what, code, change) => {
    const core = start()
    const { exec, grants, clients, shop, world, settle, writers } = core
    const checkpoint = Promise.withResolvers()
    const { id } = grants.give(
      clients.get('a'),
      { scope: { kind: 'folder', path: shop }, durationMs: 1000 },
      'the test',
    )
    writers.listen(() => checkpoint.promise)
    const call = exec('make')
    await settle()
    await change(core, id)
    checkpoint.resolve(() => undefined)
    expect(await call.text).toMatch(new RegExp(`^${code}: `))
    expect(world.ran).toHaveLength(0)
  })
})

describe('a call', () => {
  const lenient = { file: { ...SHOP, strictApprovals: false } }

  test('is refused if its intent cannot be recorded, while tightening still works', async () => {
    const { exec, audit, world, settings, killSwitch } = start(lenient)
    audit.isBroken = true
    expect(await exec('make').text).toMatch(/^unavailable: The audit log/)
    expect(world.ran).toHaveLength(0)
    settings.set(['strictApprovals'], true, 'the user')
    expect(() => settings.set(['strictApprovals'], false, 'the user')).toThrow(/audit log/)
    await killSwitch.disable('the user')
    await expect(killSwitch.enable('the user')).rejects.toThrow(/audit log/)
    expect([settings.current.strictApprovals, killSwitch.state !== null]).toEqual([true, true])
  })

  test('whose answer was lost gives its result to the same call sent again', async () => {
    const { exec, world, settle } = start(lenient)
    const running = Promise.withResolvers()
    world.finish = running.promise
    const first = exec('make')
    await settle()
    first.lose()
    running.resolve()
    expect(await exec('make').text).toBe('run 1')
    expect(await exec('make').text).toBe('run 2')
  })

  test('whose caller is cut off while it is planned runs once, when it is sent again', async () => {
    const { exec, world, settle } = start(lenient)
    exec('make').lose()
    await settle()
    await exec('make').text
    expect(world.ran).toHaveLength(1)
  })

  test('gets a frozen plan', async () => {
    const { exec, world } = start(lenient)
    await exec('make').text
    expect(() => Object.assign(world.ran[0].plan, { command: 'other' })).toThrow(TypeError)
  })

  test.each([
    ['exce', {}, 'not_found: There is no tool named exce. Did you mean exec?'],
    [
      'exec',
      { comand: 'x' },
      'invalid_input: "command" is required. Unknown argument "comand" (did you mean "command"?). exec takes: command, unconfined.',
    ],
    [
      'exec',
      { command: 7 },
      'invalid_input: "command": Invalid input: expected string, received number. exec takes: command, unconfined.',
    ],
  ])('to %s with %j names its fault', async (name, args, text) => {
    const { call, audit } = start()
    expect(await call('a', name, args).text).toBe(text)
    expect(audit.events.at(-1)).toMatchObject({ kind: 'refusal', tool: name })
  })

  test('from a stranger waits for pairing, and a denial stands for a minute', async () => {
    const { clients, call, answer, requests, world } = start(lenient)
    const { id } = await clients.meet({ pid: 7, uid: 0 }, 'a')
    const first = call(id, 'exec', { command: 'make' })
    await answer('deny')
    expect(await first.text).toMatch(/^denied: /)
    expect(await call(id, 'exec', { command: 'make' }).text).toMatch(/^denied: /)
    expect([requests.count, world.ran.length]).toEqual([0, 0])
    await vi.advanceTimersByTimeAsync(60_000)
    const later = call(id, 'exec', { command: 'make' })
    await answer('pair')
    expect(await later.text).toBe('run 1')
  })

  test('from a paired browser profile is refused', async () => {
    const { clients, call, answer } = start(lenient)
    const { id } = await clients.meet({ pid: 7, uid: 0 }, 'Browser', 'browser')
    await answer('pair')
    expect(await call(id, 'exec', { command: 'make' }).text).toMatch(/^denied: A browser profile/)
  })

  test('is stopped when its client is unpaired', async () => {
    const { exec, world, clients, settle } = start(lenient)
    world.finish = new Promise(() => {})
    const call = exec('make')
    await settle()
    clients.remove('a', 'the user')
    expect(await call.text).toMatch(/^denied: .*not paired/)
    expect(world.ran[0].context.signal.aborted).toBe(true)
  })
})

describe('the kill switch', () => {
  test('ends calls, requests, grants and uncollected approvals', async () => {
    const { exec, answer, killSwitch, requests, world, settle } = start()
    exec('approved')
    await vi.advanceTimersByTimeAsync(45_000)
    await answer('once')
    exec('granted')
    await answer('minutes')
    const waiting = exec('waiting')
    await settle()
    await killSwitch.disable('the user')
    expect(await waiting.text).toMatch(/^disabled: /)
    expect(killSwitch.state.report).toMatchObject({ grants: 1, requests: 1 })
    await killSwitch.enable('the user')
    exec('approved')
    await settle()
    expect([world.ran.length, requests.count]).toEqual([1, 1])
  })

  test('follows the latch in, and never out', async () => {
    vi.useRealTimers()
    const { exec, killSwitch, paths } = start()
    writeFileSync(paths.latch, '')
    await expect.poll(() => killSwitch.state?.by).toBe('drawbridge disable')
    rmSync(paths.latch)
    await expect.poll(() => existsSync(paths.latch)).toBe(true)
    expect(await exec('make').text).toMatch(/^disabled: /)
  })
})
