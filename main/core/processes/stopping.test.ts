import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, onTestFinished } from 'vitest'
import { loadDescriptors } from '../../lib/descriptors.ts'
import { test } from '../confinement/sandbox.fixture.ts'
import { sandboxWorld } from '../confinement/world.fixture.ts'
import { hasLostAccess } from '../sandboxes/start.ts'
import { ESCAPEES, escapees } from './escapees.fixture.ts'
import { APP_OWNER } from './processes.ts'

async function unleash(world, order = {}, after = '') {
  const crowd = escapees(world.shop.path)
  const child = await world.start(`${crowd.command}; ${after}`, { label: 'crowd', ...order })
  await expect.poll(crowd.state).toBe('running')
  return { ...crowd, child }
}

/** The ids of the keeper that runs this owner's unconfined commands. */
async function keeperOf(world, owner) {
  const { output } = await world.run('ps -o ppid= -p $PPID', { owner })
  return Number(output)
}

describe.runIf(process.platform === 'linux').each(['confined', 'unconfined'])('%s escapees', (kind) => {
  const orderIn = (world) => ({ confinement: kind === 'confined' ? world.confinement : null })

  test('end with their command, and no other command does', async ({ world }) => {
    const [one, other] = [await unleash(world, orderIn(world)), await unleash(world, orderIn(world))]
    await one.child.kill()
    expect([one.state(), other.state()]).toEqual(['gone', 'running'])
  })

  test("end with their owner, and no other owner's do", async ({ world }) => {
    const one = await unleash(world, orderIn(world))
    const other = await unleash(world, { ...orderIn(world), owner: 'other' })
    const report = await world.processes.stopOwner('client')
    expect([one.state(), other.state()]).toEqual(['gone', 'running'])
    expect(report).toMatchObject({ survivors: [], unconfined: kind === 'confined' ? [] : ['crowd'] })
    expect(report.stopped).toBeGreaterThanOrEqual(ESCAPEES)
    await one.child.ended
  })

  test.for(['KILL', 'STOP'])('gain nothing by sending %s to their parent', async (signal, { world }) => {
    const crowd = escapees(world.shop.path)
    const order = { ...orderIn(world), stdio: ['pipe', 'pipe', 'pipe'] }
    const child = await world.start(`${crowd.command}; read go; kill -${signal} $PPID; echo sent`, order)
    await expect.poll(crowd.state).toBe('running')
    child.pipes[0].end('\n')
    await child.exited
    if (signal === 'STOP') await child.kill()
    await child.ended
    expect(crowd.state()).toBe('gone')
    expect((await world.run('echo next', orderIn(world))).output).toBe('next\n')
  })

  test('end when the latch appears, without a word from main', async ({ world }) => {
    const crowd = await unleash(world, orderIn(world))
    writeFileSync(world.paths.latch, '')
    // Main's event loop does not turn meanwhile.
    const deadline = Date.now() + 20_000
    while (crowd.state() !== 'gone' && Date.now() < deadline)
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5)
    expect(crowd.state()).toBe('gone')
  })

  test('end when the outer keeper is killed, and the next command has a new one', async ({ world }) => {
    const crowd = await unleash(world, orderIn(world))
    process.kill(await keeperOf(world, APP_OWNER), 'SIGKILL')
    await expect.poll(crowd.state).toBe('gone')
    await crowd.child.ended
    expect((await world.run('echo next', orderIn(world))).output).toBe('next\n')
    expect(world.notices.list()).toMatchObject([{ id: 'keeper' }])
  })
})

describe.runIf(process.platform === 'linux')('stopping', () => {
  test.for(['main', 'the latch'])(
    'counts exactly the processes ended, when %s is first',
    async (first, { world }) => {
      await world.tried
      const three = 'sleep 120 & sleep 120 & echo up; wait'
      const children = [
        await world.start(three),
        await world.start(three, { confinement: world.confinement }),
      ]
      for (const child of children) await expect.poll(child.output).toBe('up\n')
      if (first === 'the latch') {
        writeFileSync(world.paths.latch, '')
        await Promise.all(children.map(({ ended }) => ended))
      } else void children[0].kill()
      expect(await world.processes.stopAll()).toEqual({ stopped: 6, survivors: [], unconfined: [three] })
      expect(await world.processes.stopAll()).toEqual({ stopped: 0, survivors: [], unconfined: [] })

      rmSync(world.paths.latch, { force: true })
      expect((await world.inside('echo again')).output).toBe('again\n')
    },
  )

  test('catches a command that was about to start, in a warm sandbox or a cold one', async ({ world }) => {
    await world.inside('true')
    const starting = [world.inside('touch ran'), world.inside('touch ran', { network: 'off' })]
    const outcomes = Promise.allSettled(starting)
    await world.processes.stopAll()
    expect(await outcomes).toMatchObject([{ reason: { code: 'disabled' } }, { reason: { code: 'disabled' } }])
    expect(existsSync(join(world.shop.path, 'ran'))).toBe(false)
  })

  test('works on keepers that are stopped', async ({ world }) => {
    const crowd = await unleash(world)
    for (const pid of [await keeperOf(world, 'client'), await keeperOf(world, APP_OWNER)])
      process.kill(pid, 'SIGSTOP')
    expect((await world.processes.stopAll()).survivors).toEqual([])
    expect(crowd.state()).toBe('gone')
  })

  test.concurrent.for(['client', APP_OWNER])(
    "replaces %s's keeper once it is frozen, and leaves no orphan",
    async (owner) => {
      const world = sandboxWorld({ patienceMs: 4000 })
      try {
        const crowd = await unleash(world, { owner })
        const frozen = await keeperOf(world, owner)
        process.kill(frozen, 'SIGSTOP')
        await expect(world.run('true', { owner })).rejects.toMatchObject({ code: 'unavailable' })
        await expect.poll(crowd.state).toBe('gone')
        expect(await keeperOf(world, owner)).not.toBe(frozen)
      } finally {
        await world.close()
      }
    },
  )

  // A debugger outside the keepers can hold a process back from dying. Only root may always attach one.
  test.runIf(process.getuid() === 0)('names a process that has not ended', async ({ world }) => {
    world.write(
      'code/shop/hold.c',
      `#include <stdlib.h>
       #include <sys/ptrace.h>
       #include <unistd.h>
       int main(int n, char **v) { ptrace(PTRACE_SEIZE, atoi(v[1]), 0, PTRACE_O_TRACEEXIT); write(1, ".", 1); read(0, &n, 1); }`,
    )
    world.user('cc hold.c -o hold')
    const child = await world.start('echo $$; read line', { stdio: ['pipe', 'pipe', 'pipe'] })
    await expect.poll(child.output).toMatch(/\n/)
    const pid = Number(child.output())
    const debug = spawn(join(world.shop.path, 'hold'), [String(pid)], { env: {} })
    onTestFinished(() => void debug.kill())
    await once(debug.stdout, 'data')
    expect((await world.processes.stopAll()).survivors).toEqual([{ pid, name: 'sh' }])
    debug.kill()
    await child.ended
  })

  test('at Quit leaves no keeper either', async () => {
    const world = sandboxWorld()
    onTestFinished(() => world.close())
    const crowd = await unleash(world, { confinement: world.confinement })
    const keepers = [await keeperOf(world, APP_OWNER), await keeperOf(world, 'client')]
    const system = loadDescriptors(world.paths.native)
    await world.processes.close()
    expect(crowd.state()).toBe('gone')
    for (const pid of keepers) expect(system.parentOf(pid)).toBeLessThan(0)
    await expect(world.run('true')).rejects.toThrow(/quitting/)
  })

  test('follows the removal of a folder, for the sandboxes that hold it', async ({ world }) => {
    const docs = world.folder('docs')
    const allow = (...folders) => {
      world.settings.folders = folders
      world.settings.changed.emit()
    }
    allow(world.shop, docs)
    const crowd = await unleash(world, { confinement: world.confinement })
    const other = await world.start('cat', {
      confinement: { folders: [docs], network: 'open' },
      stdio: ['pipe', 'pipe', 'pipe'],
    })
    const ended = []
    world.processes.sandboxEnded.on((owner) => ended.push(owner))
    allow(docs)
    await expect.poll(crowd.state).toBe('gone')
    other.pipes[0].end()
    expect(await other.exited).toEqual({ code: 0, signal: null })
    expect(ended).toContain('client')
  })
})

const folder = (path, access = 'write', ...hide) => ({ path, access, hide })
test.for([
  ['is removed', [folder('/a')], [], true],
  ['becomes read-only', [folder('/a')], [folder('/a', 'read')], true],
  ['gains a hide pattern', [folder('/a')], [folder('/a', 'write', '.env')], true],
  ['loses a negation', [folder('/a', 'write', '*', '!b')], [folder('/a', 'write', '*')], true],
  ['moves a negation up', [folder('/a', 'write', '*', '!b')], [folder('/a', 'write', '!b', '*')], true],
  ['gains a negation', [folder('/a', 'write', '*')], [folder('/a', 'write', '*', '!b')], false],
  [
    'takes a pattern from the folder above',
    [folder('/', 'read', '/b'), folder('/a')],
    [folder('/a', 'write', '/b')],
    true,
  ],
  ['gains a read-only folder inside', [folder('/a')], [folder('/a'), folder('/a/b', 'read')], true],
  ['loses the folder above, which allowed it', [folder('/')], [folder('/b')], true],
  ['gains a neighbour', [folder('/a')], [folder('/a'), folder('/ab', 'read', '.env')], false],
  ['is replaced by the folder above', [folder('/a')], [folder('/')], false],
  ['was approved for one command and never listed', [folder('/b')], [], false],
])('a sandbox whose folder %s has lost access or not', ([, before, now, expected]) => {
  expect(hasLostAccess({ folders: [folder('/a')], network: 'open' }, before, now)).toBe(expected)
})
