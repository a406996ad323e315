// A repeat checkpoint of 50,000 files, interleaved with `git status`. Each checkpoint starts a new
// worker and opens the store, as it does in the app after a pause.
// After `npm run build`: node e2e/bench/checkpoints.bench.ts
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { appendFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { cpus, tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { findPaths } from '../../main/core/host/paths.ts'
import { LIMITS } from '../../main/features/review/limits.ts'
import { Thread } from '../../main/features/review/thread.ts'

const FILES = 50_000
const PER_FOLDER = 20
const ROUNDS = 11
const TARGET = 3
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1]

const paths = findPaths(mkdtempSync(join(tmpdir(), 'bench-')), join(import.meta.dirname, '../..'))
const folder = join(paths.home, 'shop')
const situation = { privacy: { paths: [paths.data], folders: [] }, inUse: [] }
const git = (...args) =>
  execFileSync('git', ['-c', 'user.name=B', '-c', 'user.email=b@example.com', '-c', 'gc.auto=0', ...args], {
    cwd: folder,
    env: { HOME: paths.home, PATH: process.env.PATH },
  })
const fileAt = (index) => {
  const leaf = Math.floor(index / PER_FOLDER)
  return join(folder, `package${leaf % 50}/module${leaf}/file${index}.ts`)
}
async function time(work) {
  const start = performance.now()
  await work()
  return performance.now() - start
}

let thread = new Thread(paths)
const take = (id) =>
  thread.call(
    'take',
    { id, folder, at: Date.now(), cause: 'grant', client: 'Benchmark', isLate: false },
    situation,
  )
try {
  mkdirSync(paths.data)
  for (let index = 0; index < FILES; index++) {
    if (index % PER_FOLDER === 0) mkdirSync(join(fileAt(index), '..'), { recursive: true })
    writeFileSync(fileAt(index), `export const value = ${index % 5000}\n`.repeat(20))
  }
  writeFileSync(join(folder, '.gitignore'), 'node_modules/\ndist/\n*.log\n')
  await setTimeout(LIMITS.settleMs)
  git('init', '-q')
  git('add', '-A')
  git('commit', '-qm', 'First')
  console.log(`First checkpoint: ${(await time(() => take('first'))).toFixed(0)} ms`)

  const [status, cold, warm] = [[], [], []]
  for (let round = 0; round < ROUNDS; round++) {
    appendFileSync(fileAt(round * 997), '// edited\n')
    status.push(await time(() => git('status', '--porcelain')))
    thread.close()
    thread = new Thread(paths)
    cold.push(await time(() => take(`cold${round}`)))
    warm.push(await time(() => take(`warm${round}`)))
  }
  assert.equal((await thread.call('review', 'first', situation)).changeCount, ROUNDS)
  for (const [label, times] of [
    ['new worker', cold],
    ['running worker', warm],
  ]) {
    const ratio = median(times) / median(status)
    console.log(
      `Repeat checkpoint, ${label}: ${ratio.toFixed(2)} × git status (${median(times).toFixed(0)} ms against ${median(status).toFixed(0)} ms; target ${TARGET})`,
    )
    if (ratio > TARGET) process.exitCode = 1
  }
  console.log(`${cpus().length} × ${cpus()[0].model}`)
} finally {
  thread.close()
  rmSync(paths.home, { recursive: true, force: true })
}
