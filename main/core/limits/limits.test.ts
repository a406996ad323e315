// Every runaway here bounds itself, and would be harmless without its limit.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { afterEach, beforeEach, describe, expect, test } from 'vitest'
import { emptyStore } from '../../features/limits/empty-store.ts'
import { MB } from '../../model/limits.ts'
import { sandboxWorld } from '../confinement/world.fixture.ts'
import { Cgroup, findDelegated } from './cgroups.ts'
import { isCleaning } from './cleaning.ts'
import { canCapTasks } from './mechanism.ts'
import { roomOnDisk } from './store-use.ts'

let world: ReturnType<typeof sandboxWorld>
beforeEach(() => {
  world = sandboxWorld()
})
afterEach(() => world.close())

function limit(changes) {
  world.chosenLimits.set('client', changes)
  return world.limiter.applyChanges()
}
const start = (command, owner = 'client') => world.start(command, { owner, confinement: world.confinement })
const hold = (megabytes) => `node -e 'held = Buffer.alloc(${megabytes}e6, 1); setTimeout(() => held, 15000)'`

describe.runIf(process.platform === 'linux')('in a real sandbox', { timeout: 30_000 }, () => {
  test('the command that takes too much memory is stopped, and no other', async () => {
    await limit({ memoryMb: 80 })
    const quiet = await start('sleep 20')
    const others = await start(hold(120), 'other')
    const runaway = await start(hold(120))
    expect((await runaway.exited).signal).toBe('SIGKILL')
    expect(runaway.limitNote('')).toMatch(/memory limit of 80 MB/)
    expect([quiet.stoppedByLimit(), others.stoppedByLimit()]).toEqual([null, null])
  })

  test('a lowered process limit stops a command that is running, with what it detached', async () => {
    const runaway = await start('for i in $(seq 24); do (setsid sleep 15 &); done; echo ready')
    await expect.poll(runaway.output, { timeout: 10_000 }).toContain('ready')
    await limit({ processes: 16 })
    await runaway.ended
    expect(runaway.stoppedByLimit()).toBe('the process limit of 16')
  })

  test('a store that keeps growing takes only cleaning commands, until it is under its limit', async () => {
    await limit({ storeMb: 2 })
    const fill = (folder) =>
      start(`for i in $(seq 20); do head -c 1500000 /dev/zero >> ${folder}/big; sleep 0.4; done`)
    const writer = await fill('~/.cache')
    await writer.ended
    expect(writer.stoppedByLimit()).toMatch(/store limit of 2 MB/)
    // It is refused already if the first writer was measured twice while over the limit.
    await Promise.allSettled([fill('/tmp').then(({ ended }) => ended)])
    await expect(start('echo hi')).rejects.toThrow(/did not run.*store limit/)
    expect((await world.inside('rm -f /tmp/big ~/.cache/big')).code).toBe(0)
    expect((await world.inside('echo hi')).output).toBe('hi\n')
  })

  test('a command that fills a new or emptied store before it is first measured is stopped', async () => {
    await limit({ storeMb: 2 })
    for (let round = 0; round < 2; round++) {
      const writer = await start('head -c 4000000 /dev/zero > /tmp/big; sleep 10')
      await writer.ended
      expect(writer.stoppedByLimit()).toMatch(/store limit of 2 MB/)
      await emptyStore(world, 'client')
      world.limiter.markEmptied('client')
    }
  })

  test('/dev/shm takes no more than its limit, which can be raised at once', async () => {
    await limit({ memoryFilesMb: 2 })
    const fill = 'head -c 5000000 /dev/zero > /dev/shm/big'
    const writer = await start(fill)
    expect((await writer.exited).code).toBe(1)
    expect(writer.limitNote(writer.output())).toMatch(/\/dev\/shm.*2 MB/)
    expect((await world.limiter.useOf('client', true)).memoryFilesBytes / MB).toBeCloseTo(2, 1)
    await limit({ memoryFilesMb: 8 })
    expect((await world.inside(fill)).code).toBe(0)
  })

  test('commands are the first to go when memory runs out, confined or not', async () => {
    for (const run of [world.inside, world.run])
      expect((await run('cat /proc/self/oom_score_adj')).output).toBe('1000\n')
  })

  test('emptying a store stops its owner, follows no link and leaves a working /tmp', async () => {
    world.write('code/shop/kept', 'work')
    await world.inside(`mkdir /tmp/a; touch /tmp/a/b; chmod 500 /tmp/a; ln -s ${world.shop.path} /tmp/link`)
    const job = await start('sleep 20')
    await emptyStore(world, 'client')
    expect((await job.exited).signal).toBe('SIGKILL')
    expect(await world.inside('touch /tmp/new; ls /tmp/new /tmp/a /tmp/link 2>/dev/null')).toMatchObject({
      output: '/tmp/new\n',
    })
    expect(world.read('code/shop/kept')).toBe('work')
  })
})

test("cgroups are made below the user's service manager, where it hands down both controllers", () => {
  const manager = '/user.slice/user-1000.slice/user@1000.service'
  const folderWith = (path, controllers) => {
    mkdirSync(join(world.home, path), { recursive: true })
    writeFileSync(join(world.home, path, 'cgroup.procs'), '')
    writeFileSync(join(world.home, path, 'cgroup.subtree_control'), `${controllers}\n`)
  }
  folderWith(dirname(manager), 'memory pids')
  folderWith(`${manager}/app.slice`, 'pids')
  const find = () => findDelegated(`0::${manager}/app.slice/app.scope\n`, world.home)
  expect(find()).toBeNull()
  folderWith(manager, 'cpu memory pids')
  expect(find()).toBe(join(world.home, manager))

  const cgroup = new Cgroup(find())
  cgroup.limit(64 * MB, 32)
  const folder = dirname(dirname(cgroup.membersFile))
  expect(existsSync(dirname(cgroup.membersFile))).toBe(true)
  expect(['memory.max', 'pids.max'].map((name) => readFileSync(join(folder, name), 'utf8'))).toEqual([
    '64000000',
    '32',
  ])
  writeFileSync(join(folder, 'memory.events'), 'max 9\noom 2\noom_kill 1\n')
  expect(cgroup.refusals()).toEqual({ memory: 2, processes: 0 })
})

test('the rlimit counts only for an ordinary user on Linux 5.14 or later', () => {
  expect(canCapTasks('linux', '5.15.0-91-generic', 1000)).toBe(true)
  expect(canCapTasks('linux', '5.4.0', 1000)).toBe(false)
  expect(canCapTasks('linux', '6.8.0', 0)).toBe(false)
})

test("a store leaves the disk's reserve free", () => {
  expect(roomOnDisk(100 * MB, { freeBytes: 3000 * MB, totalBytes: 500_000 * MB })).toBe(1100 * MB)
})

test('a command that writes is not taken for cleaning', () => {
  const labels = ['du -sh /tmp/* 2>/dev/null | sort -h', 'ls > /tmp/x', 'rm x; make']
  expect(labels.map((label) => isCleaning({ argv: ['bash'], label }))).toEqual([true, false, false])
})
