import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { LONG_WORK_MS } from '../../../core/away/work.ts'
import { scratchPaths } from '../../../core/gate/gate.fixture.ts'
import { realCommands } from '../commands.fixture.ts'
import { SAVED_SIZES } from '../output/saved-output.ts'

function launch(paths) {
  const app = realCommands({ paths })
  onTestFinished(app.close)
  const start = async (command, wait_for = undefined) => {
    const { job_id } = await app.call('job_start', { command })
    await app.call('job_read', { job_id, wait_for, timeout_ms: 30_000 })
    return job_id
  }
  return { ...app, start }
}

test('after Quit, a client reads how its jobs ended and what they printed, and no other client does', async () => {
  const paths = scratchPaths()
  const first = launch(paths)
  const failed = await first.start('echo grüß; exit 3')
  const server = await first.start('echo ready; sleep 600', 'ready')
  const flood = await first.start('seq 1000000')
  const ending = await first.call('job_read', { job_id: flood, cursor: -100 })
  await first.close()

  const { call, awake } = launch(paths)
  expect(await call('job_read', { job_id: failed })).toMatchObject({ output: 'grüß\n', exit_code: 3 })
  expect(await call('job_read', { job_id: server, wait_for: 'never' })).toMatchObject({
    output: 'ready\n',
    running: false,
    note: expect.stringContaining('Stopped by the quitting of Drawbridge'),
  })
  expect((await call('job_kill', { job_id: server })).text).toContain('It had already ended')
  expect((await call('job_list', {})).jobs.map(({ job_id }) => job_id)).toEqual([failed, server, flood])
  await expect(call('job_read', { job_id: failed }, { clientId: 'b' })).rejects.toThrow('You have no job')
  expect(awake).toEqual({ count: 0, ends: [] })

  const read = (cursor) => call('job_read', { job_id: flood, cursor })
  expect(await read(-100)).toMatchObject({ output: ending.output, cursor: ending.cursor })
  const whole = Array.from({ length: 1e6 }, (_, index) => `${index + 1}\n`).join('')
  const acrossFiles = await read(SAVED_SIZES.piece - 10)
  expect(acrossFiles.output).toBe(whole.slice(SAVED_SIZES.piece - 10, acrossFiles.cursor))
  expect((await read(SAVED_SIZES.head)).output).toMatch(/^\[.*\d+ bytes/)
})

test('saved output is private, and holds no known secret, not even one that lies across two files', async () => {
  const paths = scratchPaths()
  const first = launch(paths)
  first.secrets.add('0123456789')
  const job_id = await first.start(
    `printf '%s%s\\n' 01234 56789; head -c ${SAVED_SIZES.piece - 16} /dev/zero; printf '%s%s\\n' 01234 56789`,
  )
  await first.close()
  const files = [0, SAVED_SIZES.piece].map((start) => join(paths.data, 'jobs', job_id, String(start)))
  const saved = files.map((file) => readFileSync(file, 'utf8').replaceAll('\0', ''))
  expect(saved).toEqual(['**********\n*****', '*****\n'])
  expect(files.map((file) => statSync(file).mode & 0o777)).toEqual([0o600, 0o600])
})

test('a job that a crash cut short keeps its output, and is reported once', async () => {
  const paths = scratchPaths()
  const first = launch(paths)
  const job_id = await first.start('echo halfway; sleep 600', 'halfway')
  const jobs = join(paths.data, 'jobs')
  await expect.poll(() => existsSync(join(jobs, job_id, '0')), { timeout: 20_000 }).toBe(true)
  // What a crash would leave is what is on the disk now.
  cpSync(jobs, `${jobs}.crashed`, { recursive: true })
  await first.close()
  rmSync(jobs, { recursive: true })
  cpSync(`${jobs}.crashed`, jobs, { recursive: true })
  for (const [name, text] of Object.entries({ damaged: '{"ver', later: '{"version":2}' })) {
    mkdirSync(join(jobs, name))
    writeFileSync(join(jobs, name, 'job.json'), text)
  }

  const second = launch(paths)
  expect((await second.call('job_read', { job_id })).text).toMatch(/^halfway\n.*unexpected end of Drawbridge/)
  expect(second.awake.ends).toMatchObject([{ result: 'interrupted', label: 'echo halfway; sleep 600' }])
  expect(readFileSync(join(jobs, 'later/job.json'), 'utf8')).toBe('{"version":2}')
  await second.close()
  expect(launch(paths).awake.ends).toEqual([])
})

test('the machine stays awake until the last job ends, and only a long job that nobody stopped is reported', async () => {
  const { start, call, awake, folder } = launch(scratchPaths())
  await start('exit 1')
  const failing = await start('echo go; until [ -e done ]; do sleep 0.05; done; exit 2', 'go')
  const stopped = await start('echo go; sleep 600', 'go')
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + LONG_WORK_MS })
  onTestFinished(() => void vi.useRealTimers())

  await call('job_kill', { job_id: stopped })
  expect(awake).toEqual({ count: 1, ends: [] })
  writeFileSync(join(folder, 'done'), '')
  await call('job_read', { job_id: failing, timeout_ms: 30_000 })
  expect(awake).toMatchObject({ count: 0, ends: [{ result: 'failed', how: 'Failed with exit code 2.' }] })
})
