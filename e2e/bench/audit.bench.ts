// The audit log with 10,000 events against 1,000,000, in the real app, and what recording costs.
import { randomBytes } from 'node:crypto'
import { statSync } from 'node:fs'
import { join } from 'node:path'
import { Anchors } from '../../main/core/audit/anchors.ts'
import { Chain } from '../../main/core/audit/chain.ts'
import { toDraft } from '../../main/core/audit/event.ts'
import { redact } from '../../main/core/audit/redact.ts'
import { AuditWriter } from '../../main/core/audit/writer.ts'
import { findPaths } from '../../main/core/host/paths.ts'
import { ROOT } from '../support/drawbridge.ts'
import { clocked, interleave, median, megabytes, quantile, timed } from './support/measure.ts'

const SIZES = [10_000, 1_000_000]
const DAY = 86_400_000
const CLIENTS = ['Claude', 'Codex', 'Cursor'].map((name) => ({ id: `client_${name}`, name }))
const COMMANDS = ['npm test', 'git status', 'git diff --stat', 'cargo build --release', 'make lint']
const startedAt = Date.now()

const medianTime = async (work, rounds) =>
  (await interleave({ work: clocked(work) }, { rounds, warmUp: 0 })).work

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
  return {
    anchors,
    writer: new AuditWriter(paths, new Chain(key), anchors, { anchor: null, isKeyNew: false }),
  }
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
                detail: call.tool === 'fs_edit' ? { paths: [call.detail.plan.touches[0].path] } : {},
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
  'summary: all clients, 24 hours': ['audit.digest', { since: startedAt - DAY }],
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

async function prepare(stage, count) {
  const drawbridge = stage.machine()
  fill(drawbridge, count)
  await drawbridge.start({ strictApprovals: false })
  const indexing = await timed(() => drawbridge.send('audit.facets'))
  await drawbridge.restart()
  const opening = await openPage(drawbridge.page)
  const verifying = await timed(() =>
    drawbridge.page.getByRole('button', { name: /^Integrity: Unkeyed/ }).waitFor({ timeout: 0 }),
  )
  return { drawbridge, indexing, opening, verifying }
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

/** Text that would make a careless pattern backtrack. */
const AWKWARD = [
  'token',
  'token="',
  'a://b:',
  '-eyJaaaaaaaaa',
  ' --a',
  'set ',
  'mysql ',
  'echo a|login ',
  'cookie:a',
  ' -u a',
  '-----BEGIN ',
]

async function recording(stage) {
  const { writer } = writerIn(stage.machine(), randomBytes(32))
  const times = []
  while (times.length < 20_000)
    times.push(1000 * (await timed(() => writer.append([toDraft(callOf(times.length), [])]))))
  writer.close()
  stage.report.add({ work: 'Recording one signed event', ours: median(times), unit: 'µs' })
  stage.report.add({ work: 'The same, p99', ours: quantile(times, 0.99), unit: 'µs' })

  const redacting = (size) =>
    medianTime(() => AWKWARD.map((piece) => redact(`token ${piece.repeat(size / piece.length)}`, [])), 3)
  stage.report.add({
    work: `Redacting ${AWKWARD.length} awkward texts of 1 MB`,
    ours: await redacting(1_000_000),
    against: ['100 kB', await redacting(100_000)],
  })
}

function ask(drawbridge, [command, filter]) {
  return drawbridge.page.evaluate(
    async ([command, filter]) => {
      const before = performance.now()
      const reply = await window.drawbridge.send(command, { filter })
      if (!reply.ok) throw new Error(reply.message)
      return performance.now() - before
    },
    [command, filter],
  )
}

export default async function (stage) {
  await recording(stage)
  const [small, large] = [await prepare(stage, SIZES[0]), await prepare(stage, SIZES[1])]
  const add = (work, figures, unit) =>
    stage.report.add({
      work: `A million events, ${work}`,
      ours: figures.large,
      against: ['10,000', figures.small],
      unit,
    })
  const both = (figureOf) => ({ small: figureOf(small), large: figureOf(large) })
  const compare = async (work, measure) =>
    add(
      work,
      await interleave(
        both(
          ({ drawbridge }) =>
            () =>
              measure(drawbridge),
        ),
        { rounds: 15, warmUp: 0 },
      ),
    )

  add(
    'first opening of the page',
    both((app) => app.opening),
  )
  await compare('opening it again', async (drawbridge) => {
    await drawbridge.open('Grants')
    await drawbridge.page.getByRole('listbox').waitFor({ state: 'detached' })
    return openPage(drawbridge.page)
  })
  for (const [name, question] of Object.entries(QUESTIONS))
    await compare(name, (drawbridge) => ask(drawbridge, question))
  add(
    'verifying, unkeyed',
    both((app) => app.verifying),
  )
  add(
    'indexing from nothing',
    both((app) => app.indexing),
  )
  const sizeOf =
    (file) =>
    ({ drawbridge }) =>
      statSync(join(drawbridge.data, file)).size / 1e6
  add('size of the log', both(sizeOf('audit.db')), 'MB')
  add('size of the index', both(sizeOf('audit-index-2.db')), 'MB')
  add(
    "main's memory",
    both(({ drawbridge }) => megabytes(drawbridge.pid, 'VmRSS')),
    'MB',
  )

  await underLoad(small.drawbridge)
  const { quiet, busy } = await underLoad(large.drawbridge)
  add(
    'its peak with export and verify',
    both(({ drawbridge }) => megabytes(drawbridge.pid, 'VmHWM')),
    'MB',
  )
  for (const work of Object.keys(quiet)) {
    stage.report.add({
      work: `While searching, exporting and verifying them: ${work}`,
      ours: busy[work],
      against: ['quiet', quiet[work]],
    })
  }
}
