// Whether many calls leak memory, descriptors or processes: the end against a warm start. Linux only.
// After `npm run build`: node e2e/bench/soak.bench.ts [--calls 100000] [--one-menu]
import { readdirSync, readFileSync } from 'node:fs'
import { setTimeout } from 'node:timers/promises'
import { parseArgs } from 'node:util'
import { Dice } from '../faults/dice.ts'
import { processTree } from '../faults/process-tree.ts'
import { Stage } from '../faults/stage.ts'
import { ASKER, WORKERS } from '../faults/user.ts'

const { values } = parseArgs({
  allowPositionals: true,
  options: { calls: { type: 'string', default: '100000' }, 'one-menu': { type: 'boolean' } },
})
const SAMPLES = 10
const BATCH = Math.ceil(Number(values.calls) / SAMPLES)
const LANES = [...WORKERS, ...WORKERS, ...WORKERS]
const PAGE = 'a line of a file\n'.repeat(240)
const GROUPS = { main: /^main$/, 'bridge child': /^bridge child$/, keepers: /keeper|warden/, all: /./ }

const stage = new Stage()
const made = {}
let calls = 0
let isStopped = false
// Playwright answers SIGTERM by closing the app.
process.on('SIGUSR2', () => (isStopped = true))

async function call(client, tool, input, refusal?: RegExp) {
  calls++
  made[tool] = (made[tool] ?? 0) + 1
  const { text, fields, isError } = await stage.call(client, tool, input)
  if (refusal ? !refusal.test(text) : isError) throw new Error(`${tool} of ${client}: ${text}`)
  return fields
}

/** Each with its weight. `path` is the lane's own file. */
const WORK = [
  [400, (client) => call(client, 'fs_read', { path: 'page' })],
  [150, (client) => call(client, 'bridge_status', {})],
  [120, (client, path) => call(client, 'kid__append', { path: `${path}.log` })],
  [120, (client) => call(client, 'shell_exec', { command: 'echo hi' })],
  [60, (client) => call(client, 'fs_list', {})],
  [30, (client) => call(client, 'fs_read', { path: '~/.drawbridge/audit.db' }, /^denied:/)],
  [30, (client) => call(client, 'fs_read', { path: 'none' }, /^not_found:/)],
  [30, (client) => call(client, 'fs_read', { file: 'page' }, /^invalid_input:/)],
  [
    40,
    async (client, path) => {
      await call(client, 'fs_write', { path, content: `${PAGE}old` })
      await call(client, 'fs_edit', { path, old_text: 'old', new_text: 'new' })
    },
  ],
  [
    10,
    async (client) => {
      const { job_id } = await call(client, 'job_start', { command: 'seq 20000; echo up; sleep 300' })
      await call(client, 'job_read', { job_id, wait_for: 'up' })
      await call(client, 'job_kill', { job_id })
    },
  ],
  [
    3,
    async (client) => {
      const { pty_id } = await call(client, 'pty_start', { command: 'echo up; cat' })
      await call(client, 'pty_write', { pty_id, text: 'hello\n' })
      await call(client, 'pty_close', { pty_id })
    },
  ],
  [5, (client) => call(client, 'fs_search', { pattern: 'line', glob: 'page' })],
  [1, () => call(ASKER, 'shell_exec', { command: `echo ${calls}` })],
  [1, () => stage.visit()],
].flatMap(([weight, work]) => Array(weight).fill(work))

async function runBatch(batch) {
  const goal = calls + BATCH
  const lane = async (client, index) => {
    const dice = new Dice('soak', batch, index)
    while (calls < goal && !isStopped)
      await dice.pick(WORK)(client, `${stage.drawbridge.project}/lane-${index}`)
  }
  await Promise.all(LANES.map(lane))
}

async function measure() {
  // For the last results to be stored, and the last processes to be reaped.
  await setTimeout(3000)
  const heap = await stage.drawbridge.app.evaluate(() => {
    process.getBuiltinModule('v8').setFlagsFromString('--expose-gc')
    process.getBuiltinModule('vm').runInNewContext('gc')()
    return process.memoryUsage().heapUsed
  })
  const tree = await processTree(stage.drawbridge)
  const figures = { 'main: live heap, MB': heap / 2 ** 20 }
  for (const [group, roles] of Object.entries(GROUPS)) {
    const members = tree.filter(({ role }) => roles.test(role))
    const sum = (of) => members.reduce((total, { pid }) => total + of(`/proc/${pid}`), 0)
    const status = (field) => (folder) =>
      Number(readFileSync(`${folder}/status`, 'utf8').match(`${field}:\\s+(\\d+)`)[1])
    figures[`${group}: private memory, MB`] = sum(status('RssAnon')) / 1024
    // Only root may list a keeper's.
    if (process.getuid() === 0 || members.length === 1)
      figures[`${group}: descriptors`] = sum((folder) => readdirSync(`${folder}/fd`).length)
    figures[`${group}: ${members.length === 1 ? 'threads' : 'processes'}`] =
      members.length === 1 ? sum(status('Threads')) : members.length
  }
  return figures
}

try {
  await stage.open()
  // Electron 41.1 never frees a tray menu that was replaced. This shows what grows besides.
  if (values['one-menu']) {
    await stage.drawbridge.app.evaluate(({ Menu }) => {
      const empty = new Menu()
      Menu.buildFromTemplate = () => empty
    })
  }
  stage.drawbridge.write('page', PAGE)
  await stage.serverIsUp()
  const samples = []
  for (let batch = 0; batch <= SAMPLES && !isStopped; batch++) {
    await runBatch(batch)
    samples.push(await measure())
    console.error(`${calls} calls`)
  }
  console.log(`${calls} calls, of which the first ${BATCH} warm up:`, made)
  for (const name of Object.keys(samples[0])) {
    const series = samples.map((sample) => sample[name])
    const ratio = (series.at(-1) / series[0]).toFixed(2)
    console.log(`${name}: ${ratio} × the warm start (${series.map((one) => +one.toFixed(1)).join(' ')})`)
  }
} finally {
  await stage.close()
}
