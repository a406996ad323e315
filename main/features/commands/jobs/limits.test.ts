import { afterAll, expect, test } from 'vitest'
import { realProcesses } from '../../../core/processes/processes.fixture.ts'
import { SpoolDisk } from '../output/spool-disk.ts'
import { Jobs } from './jobs.ts'

const { processes, paths, close } = realProcesses()
afterAll(close)

const LIMITS = { runningPerClient: 2, running: 3, finishedPerClient: 2, finished: 3 }
const SIZES = { memory: 16, block: 1024, perJob: 4096, total: 8192 }

function setUp() {
  const jobs = new Jobs(processes, new SpoolDisk(paths.data, SIZES), LIMITS)
  async function start(id, command, cwd = paths.home) {
    const job = await jobs.start({
      client: { id, name: id },
      plan: { as: 'job', command, cwd },
      confinement: null,
    })
    jobs.list(job)
    return job
  }
  async function run(id, command = 'true') {
    const job = await start(id, command)
    await expect.poll(() => job.running).toBe(false)
    return job
  }
  return { jobs, start, run }
}

test('the limits on running jobs hold for calls at once, and a place is free again after an end or a failed start', async () => {
  const { jobs, start } = setUp()
  await expect(start('a', 'true', '/no/such/folder')).rejects.toThrow()
  const tries = await Promise.allSettled(['a', 'a', 'a', 'b', 'b'].map((id) => start(id, 'sleep 600')))
  expect(tries.map(({ reason }) => reason?.code)).toEqual([
    undefined,
    undefined,
    'too_large',
    undefined,
    'unavailable',
  ])
  await jobs.of('a')[0].kill('a test')
  expect((await start('a', 'sleep 600')).running).toBe(true)
  await Promise.all(jobs.all().map((job) => job.kill('a test')))
})

test("the oldest finished jobs are dropped, a client's own first, and a running one never", async () => {
  const { jobs, start, run } = setUp()
  const running = await start('a', 'sleep 600')
  const [other, , second, third] = [await run('b'), await run('a'), await run('a'), await run('a')]
  expect(jobs.all()).toEqual([running, other, second, third])
  const last = await run('c')
  expect(jobs.all()).toEqual([running, second, third, last])
  await running.kill('a test')
})

test('a finished job makes way when the disk allowance is used up', async () => {
  const { jobs, run } = setUp()
  const [, second, third] = [
    await run('a', 'seq 9999'),
    await run('b', 'seq 9999'),
    await run('c', 'seq 9999'),
  ]
  expect(jobs.all().map(({ id }) => id)).toEqual([second.id, third.id])
})
