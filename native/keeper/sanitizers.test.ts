import { execFile } from 'node:child_process'
import { cpSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { afterAll, expect, onTestFinished, test } from 'vitest'
import { findPaths } from '../../main/core/host/paths.ts'
import { realProcesses } from '../../main/core/processes/processes.fixture.ts'
import { compileSanitized, sourcesOf } from '../sanitized.fixture.ts'

const run = promisify(execFile)
const scratch = mkdtempSync(join(tmpdir(), 'sanitized-'))
afterAll(() => rmSync(scratch, { recursive: true }))

test('the parser takes whole, cut and damaged frames without a memory error', async () => {
  const fuzzer = join(scratch, 'fuzzer')
  await compileSanitized(['native/keeper/orders.c', 'native/keeper/orders.test.c'], fuzzer)
  const { stdout } = await run(fuzzer, ['20240607', '200000'])
  expect(Math.min(...JSON.parse(stdout))).toBeGreaterThan(10_000)
})

test('the keeper starts, signals and kills without a memory error', async () => {
  mkdirSync(join(scratch, 'home'))
  const paths = findPaths(join(scratch, 'home'), join(scratch, 'app'))
  cpSync('dist/native/descriptors.node', join(paths.native, 'descriptors.node'))
  await compileSanitized(sourcesOf('keeper'), join(paths.native, 'keeper'))
  const world = realProcesses({ paths })
  onTestFinished(() => world.close())
  await world.tried

  const long = `: ${'x'.repeat(100_000)}; echo hi`
  const results = await Promise.all(Array.from({ length: 40 }, () => world.run(long)))
  expect(new Set(results.map(({ output }) => output))).toEqual(new Set(['hi\n']))
  await expect(world.run('true', { cwd: '/no/such' })).rejects.toMatchObject({ code: 'not_found' })
  const [signalled, killed] = await Promise.all([1, 2, 3].map(() => world.start('exec sleep 120')))
  signalled.signal('SIGTERM')
  expect(await signalled.exited).toMatchObject({ signal: 'SIGTERM' })
  await killed.kill()
  expect(await world.processes.stopAll()).toMatchObject({ stopped: 1, survivors: [] })
  expect(world.notices.list()).toEqual([])
})
