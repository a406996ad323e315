// The audit log with 10,000 events against 1,000,000, in the real app, and what recording costs.
// Linux only. Build first. Usage: node e2e/bench/audit.bench.ts [events]
import { randomBytes } from 'node:crypto'
import { readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { Anchors } from '../../main/audit/anchors.ts'
import { Chain } from '../../main/audit/chain.ts'
import { toDraft } from '../../main/audit/event.ts'
import { redact } from '../../main/audit/redact.ts'
import { Writer } from '../../main/audit/writer.ts'
import { findPaths } from '../../main/paths.ts'
import { startDesktop } from '../support/desktop.ts'
import { Drawbridge, ROOT } from '../support/drawbridge.ts'

const SIZES = [10_000, Number(process.argv[2] ?? 1_000_000)]
const DAY = 86_400_000
const CLIENTS = ['Claude', 'Codex', 'Cursor'].map((name) => ({ id: `client_${name}`, name }))
const COMMANDS = ['npm test', 'git status', 'git diff --stat', 'cargo build --release', 'make lint']
const startedAt = Date.now()

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1]

async function time(work) {
  const before = performance.now()
  await work()
  return performance.now() - before
}

async function medianTime(work, rounds = 15) {
  const times = []
  while (times.length < rounds) times.push(await time(work))
  return median(times)
}

function callOf(index) {
  const path = `/home/me/shop/src/module${index % 97}/file${index % 5003}.ts`
  const command = index === 100 ? 'echo needle' : COMMANDS[index % 5]
  const files = (access) => ({ kind: 'files', touches: [{ path, access, nature: 'plain' }] })
  const [tool, summary, plan] = [
    ['shell_exec', `run ${command}`, { kind: 'command', command, cwd: '/home/me/shop', confined: true }],
    ['fs_read', `read ${path}`, files('read')],
    ['fs_read', `read ${path}`, files('read')],
    ['fs_edit', `edit ${path}`, files('write')],
  ][index % 4]
  const about = { client: CLIENTS[index % 3], tool, summary }
  return { kind: 'call', ...about, decision: 'allow', decidedBy: 'an allowed folder', detail: { plan } }
}

function writerIn(drawbridge, key) {
  const paths = findPaths(drawbridge.home, ROOT)
  const anchors = new Anchors(paths, null)
  return { anchors, writer: new Writer(paths, new Chain(key), anchors, { anchor: null, isKeyNew: false }) }
}

/** Thirty days of calls with their results, and a refusal now and then. */
function fill(drawbridge, count) {
  const { writer, anchors } = writerIn(drawbridge, null)
  for (let id = 0; id < count; ) {
    const drafts = []
    for (; drafts.length < 2000; id += 2) {
      const call = callOf(id / 2)
      const pair =
        id % 202 === 0
          ? [
              { ...call, kind: 'request', decision: 'ask' },
              { ...call, kind: 'refusal', decision: 'deny' },
            ]
          : [
              call,
              {
                kind: 'result',
                client: call.client,
                tool: call.tool,
                summary: call.summary,
                callId: id + 1,
                outcome: 'ok',
                durationMs: 3,
              },
            ]
      const at = Math.floor(startedAt - 30 * DAY * (1 - id / count))
      drafts.push(...pair.map((entry) => ({ ...toDraft(entry, []), at })))
    }
    writer.append(drafts)
  }
  anchors.writeFileNow(writer.head)
  writer.close()
}

const QUESTIONS = {
  'newest page': ['audit.rows', {}],
  'filter: client and tool': ['audit.rows', { clientId: CLIENTS[1].id, tool: 'fs_edit' }],
  'filter: decision': ['audit.rows', { decision: 'deny' }],
  'filter: client, days 20 to 25 ago': [
    'audit.rows',
    { clientId: CLIENTS[0].id, since: startedAt - 25 * DAY, until: startedAt - 20 * DAY },
  ],
  'search: common words': ['audit.rows', { text: 'git status' }],
  'search: start of a word': ['audit.rows', { text: 'carg' }],
  'search: one old event': ['audit.rows', { text: 'needle' }],
  'search: no match': ['audit.rows', { text: 'absent' }],
  'search: a path': ['audit.rows', { text: 'module12/file' }],
  'search: common words that never meet': ['audit.rows', { text: 'cargo edit' }],
  chart: ['audit.timeline', { clientId: CLIENTS[0].id }],
  'summary: one client, 24 hours': ['audit.digest', { clientId: CLIENTS[0].id, since: startedAt - DAY }],
}

function memoryMb(drawbridge, field) {
  return Number(readFileSync(`/proc/${drawbridge.pid}/status`, 'utf8').match(`${field}:\\s+(\\d+)`)[1]) / 1024
}

function openPage(page) {
  return page.evaluate(async () => {
    const before = performance.now()
    const link = [...document.querySelectorAll('nav a')].find((link) =>
      link.textContent.includes('Audit log'),
    )
    link.click()
    while (!document.querySelector('[role=option]')) await new Promise((resolve) => setTimeout(resolve, 1))
    return performance.now() - before
  })
}

async function prepare(desktop, count) {
  const drawbridge = new Drawbridge(desktop.env)
  fill(drawbridge, count)
  await drawbridge.start({ strictApprovals: false })
  const indexing = await time(() => drawbridge.send('audit.facets'))
  await drawbridge.restart()
  const results = { 'first opening, ms': await openPage(drawbridge.page) }
  const verifying = await time(() =>
    drawbridge.page.getByRole('button', { name: /^Integrity: Unkeyed/ }).waitFor({ timeout: 0 }),
  )
  const mb = (name) => Math.round(statSync(join(drawbridge.data, name)).size / 1e6)
  console.log(
    `${count} events: log ${mb('audit.db')} MB, index ${mb('audit-index-1.db')} MB, indexed in ${Math.round(indexing)} ms, verified in ${Math.round(verifying)} ms`,
  )
  return { drawbridge, results }
}

/** The two apps take turns, so that a change in the machine's load falls on both. */
async function compare(apps, name, measure) {
  const times = apps.map(() => [])
  for (let round = 0; round < 15; round++) {
    for (const [index, { drawbridge }] of apps.entries()) times[index].push(await measure(drawbridge))
  }
  for (const [index, { results }] of apps.entries()) results[`${name}, ms`] = median(times[index])
}

async function underLoad(drawbridge) {
  const mcp = await drawbridge.connect()
  const filePath = join(drawbridge.home, 'export.jsonl')
  await drawbridge.app.evaluate(({ dialog }, filePath) => {
    dialog.showSaveDialog = async () => ({ filePath })
  }, filePath)
  const measure = async () => ({
    call: await medianTime(() => mcp.ok('bridge_status'), 100),
    'kill switch and enable': await medianTime(async () => {
      await drawbridge.send('killSwitch.disable')
      await drawbridge.send('killSwitch.enable')
    }, 5),
  })
  await measure()
  const quiet = await measure()
  let isBusy = true
  const again = async (...command) => {
    while (isBusy) await drawbridge.send(...command)
  }
  const load = Promise.all([
    again('audit.verify', { again: true }),
    again('audit.export', { format: 'jsonl', filter: {} }),
    again('audit.rows', { filter: { text: 'cargo edit' } }),
  ])
  const busy = await measure()
  isBusy = false
  await load
  return { quiet, busy }
}

function table(names, first, second) {
  const rows = Object.keys(first).map((name) => {
    const figures = [first[name], second[name], second[name] / first[name]].map((value) =>
      Number(value.toFixed(2)),
    )
    return [name, { [names[0]]: figures[0], [names[1]]: figures[1], ratio: figures[2] }]
  })
  console.table(Object.fromEntries(rows))
}

async function recording() {
  const scratch = new Drawbridge({})
  const { writer } = writerIn(scratch, randomBytes(32))
  const times = []
  while (times.length < 20_000)
    times.push(1000 * (await time(() => writer.append([toDraft(callOf(times.length), [])]))))
  const sorted = times.toSorted((a, b) => a - b)
  console.log(
    `One signed event: median ${median(times).toFixed(0)} µs, 99th percentile ${sorted[19_800].toFixed(0)} µs, longest ${sorted.at(-1).toFixed(0)} µs`,
  )
  writer.close()
  await scratch.dispose()

  const [small, large] = [{}, {}]
  for (const piece of [
    'token',
    'token="',
    'a://b:',
    '-eyJaaaaaaaaa',
    ' --a',
    'set ',
    'mysql ',
    'cookie:a',
    ' -u a',
    '-----BEGIN ',
  ]) {
    const redacting = (size) => medianTime(() => redact(`token ${piece.repeat(size / piece.length)}`, []), 3)
    small[piece] = await redacting(100_000)
    large[piece] = await redacting(1_000_000)
  }
  table(['redact 100 kB, ms', 'redact 1 MB, ms'], small, large)
}

await recording()
const desktop = await startDesktop()
const apps = []
try {
  for (const count of SIZES) apps.push(await prepare(desktop, count))
  await compare(apps, 'opening', async (drawbridge) => {
    await drawbridge.open('Grants')
    await drawbridge.page.getByRole('listbox').waitFor({ state: 'detached' })
    return openPage(drawbridge.page)
  })
  for (const [name, [command, filter]] of Object.entries(QUESTIONS)) {
    await compare(apps, name, (drawbridge) =>
      drawbridge.page.evaluate(
        async ([command, filter]) => {
          const before = performance.now()
          const reply = await window.drawbridge.send(command, { filter })
          if (!reply.ok) throw new Error(reply.message)
          return performance.now() - before
        },
        [command, filter],
      ),
    )
  }
  for (const app of apps) {
    app.results['memory of main, MB'] = memoryMb(app.drawbridge, 'VmRSS')
    app.load = await underLoad(app.drawbridge)
    app.results['its peak with export and verify, MB'] = memoryMb(app.drawbridge, 'VmHWM')
  }
  table(
    SIZES.map((count) => `${count} events`),
    apps[0].results,
    apps[1].results,
  )
  table(['quiet, ms', 'searching, exporting and verifying, ms'], apps[1].load.quiet, apps[1].load.busy)
} finally {
  for (const { drawbridge } of apps) await drawbridge.dispose()
  await desktop.stop()
}
