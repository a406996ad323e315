// The real gate makes the events, and the real index makes rows of them.
import { readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import * as fc from 'fast-check'
import { expect, onTestFinished, test, vi } from 'vitest'
import { z } from 'zod'
import { CATEGORIES } from '../../../../preload/contract/audit.ts'
import { Failure } from '../../../model/failure.ts'
import { startGate } from '../../gate/gate.fixture.ts'
import { defineTool, reply } from '../../gate/tool.ts'
import { alice, at, scratchHome } from '../audit.fixture.ts'
import { tasks } from '../tasks.ts'
import { INDEX_FILE } from './indexer.ts'

const HOUR = 3_600_000
const DAY = 24 * HOUR
const wait = (ms) => vi.advanceTimersByTimeAsync(ms)
const HOSTS = { kind: 'hosts', patterns: ['registry.test'] }
const own = { kind: 'own' }

/** Each story is one call, named `name`, with the status, decision and kind that its row must have. */
const STORIES = [
  ['Done', 'allow', 'call', ({ send }) => send(own)],
  ['Done', 'allow', 'command', ({ ask, answer }) => answer('once', ask())],
  ['Refused', 'deny', 'refusal', ({ ask, answer }) => answer('deny', ask())],
  ['Refused', 'deny', 'refusal', ({ ask, answer }) => answer('deny', ask(), ask())],
  ['Refused', 'deny', 'refusal', ({ send, secrets }) => send(secrets)],
  ['Refused', 'deny', 'refusal', ({ call, name }) => call(name, {})],
  ['Refused', 'deny', 'refusal', ({ late }) => late('deny')],
  ['Refused', 'deny', 'refusal', ({ late, ask }) => late('deny').then(() => ask().text)],
  ['Not run', 'allow', 'control', ({ late }) => late('once')],
  ['Done', 'allow', 'command', ({ late, ask }) => late('once').then(() => ask().text)],
  ['Done', 'allow', 'command', ({ late, ask }) => late('minutes').then(() => ask().text)],
  ['Unanswered', 'ask', 'control', ({ ask }) => ask() && wait(600_000)],
  ['Done', 'allow', 'command', ({ cancelled, ask, answer }) => cancelled().then(() => answer('once', ask()))],
  ['Failed', 'allow', 'call', ({ send }) => send({ ...own, fails: true })],
  [
    'Done',
    'allow',
    'change',
    ({ send, answer, write, name }) => answer('once', send({ ...write, result: { paths: [`/${name}`] } })),
  ],
  ['Failed', 'allow', 'call', ({ send, answer, write }) => answer('once', send({ ...write, fails: true }))],
  [
    'Failed',
    'allow',
    'call',
    ({ send, answer, write }) => answer('once', send({ ...own, step: write, result: { error: 'No file' } })),
  ],
  ['Refused', 'deny', 'refusal', ({ send, secrets }) => send({ ...own, step: secrets })],
  ['Done', 'allow', 'call', ({ send, answer, command }) => answer('once', send({ ...own, step: command }))],
  [
    'Refused',
    'deny',
    'refusal',
    ({ send, answer, command }) => answer('deny', send({ ...own, step: command })),
  ],
  ['Started', 'allow', 'call', ({ send }) => send({ ...own, result: { job_id: 'j' } })],
  [
    'Exit 3',
    'allow',
    'call',
    ({ send }) => send({ ...own, result: { job_id: 'j' }, exit: { exit_code: 3 } }),
  ],
  ['Killed', 'allow', 'call', ({ send }) => send({ ...own, result: { exit_code: null, signal: 'SIGKILL' } })],
  ['Failed', null, 'control', ({ byUser }) => byUser('loosens')],
  ['Failed', null, 'control', ({ byUser }) => byUser('tightens')],
  ['Done', 'allow', 'call', ({ send, answer, task }) => answer('task', send(task))],
  ['Accepted', 'allow', 'control', ({ late, task }) => late('task', task)],
  ['Refused', 'deny', 'refusal', ({ late, task }) => late('deny', task)],
  ['Unanswered', 'ask', 'control', ({ send, task }) => send(task) && wait(600_000)],
  ['Done', 'allow', 'command', ({ late }) => late('job')],
  ['Done', 'allow', 'command', ({ late, ask }) => late('job').then(() => ask().text)],
]

const scripted = defineTool({
  name: 'scripted',
  description: '',
  annotations: {},
  input: z.looseObject({}),
  plan: (action) => action,
  summary: ({ name }) => name,
  async run({ name, step, fails, result, exit }, context) {
    if (step) await context.permit(step, name)
    if (fails) throw new Failure('conflict', 'It has changed.')
    context.noteOutcome(result ?? {})
    if (exit) context.noteExit(Promise.resolve(exit))
    return reply('ok', {})
  },
})

/** Gives the entries that the gate recorded, and the row that each story must make. */
async function play(picks) {
  vi.useFakeTimers()
  onTestFinished(() => vi.useRealTimers())
  const app = startGate()
  app.tools.set('scripted', [scripted])
  for (const id of ['a', 'b']) app.pair(id)
  const expected = []
  for (const [index, { story, clientId }] of picks.entries()) {
    const name = `story${index}`
    const call = (tool, args) => app.call(clientId, tool, args)
    const send = (action) => call('scripted', { ...action, name })
    const command = { kind: 'command', as: 'command', command: `make ${name}`, cwd: app.shop, confined: true }
    const ask = () => send(command)
    const answer = async (choice, ...calls) => {
      await app.answer(choice)
      await Promise.all(calls.map(({ text }) => text))
    }
    const refuse = () => Promise.reject(new Failure('conflict', 'It has changed.'))
    const [status, decision, category, tell] = STORIES[story]
    await tell({
      ...{ name, call, send, command, ask, answer },
      write: { kind: 'files', touches: [{ path: join(app.shop, name), access: 'write', nature: 'plain' }] },
      secrets: { kind: 'files', touches: [{ path: app.paths.settings, access: 'read', nature: 'own' }] },
      task: { kind: 'task', task: { for: { purpose: name }, lines: [{ scope: HOSTS }], minutes: 60 } },
      late: (choice, action = command) => send(action) && wait(45_000).then(() => answer(choice)),
      async cancelled() {
        const { cancel, text } = ask()
        await app.settle()
        cancel()
        await text
      },
      byUser: (effect) =>
        expect(
          app.gate.perform({
            event: { kind: 'user', summary: name, decidedBy: 'the user' },
            effect,
            run: refuse,
          }),
        ).rejects.toThrow(),
    })
    await app.settle()
    expect(app.requests.count).toBe(0)
    for (const { id } of app.grants.of(clientId)) app.grants.revoke(id, 'the test')
    expected.push({ summary: expect.stringMatching(`${name}$`), status, decision, category })
  }
  await app.stop()
  vi.useRealTimers()
  return { entries: app.audit.events, expected }
}

/** The real log, with the worker's tasks called in this thread. */
async function openLog() {
  const home = scratchHome()
  const { recorder } = await home.start()
  const files = { log: home.paths.audit, index: join(home.paths.data, INDEX_FILE) }
  const run = (name, ...args) => tasks[name]({ files, progress() {} }, ...args)
  return { ...home, recorder, run, rows: (filter) => run('page', filter, 10_000).rows }
}

function tally(rows) {
  const count = (decision) => rows.filter((row) => row.decision === decision).length
  return { allow: count('allow'), ask: count('ask'), deny: count('deny'), other: count(null) }
}

/** Compares all that the page and an export say under one filter with a plain scan of the rows. */
async function expectAgreement(log, everything, filter) {
  const { clientId, tool, decision, category, text, since = 0, until = Infinity } = filter
  const rows = everything.filter(
    (row) =>
      [
        clientId ?? row.client?.id,
        tool ?? row.tool,
        decision ?? row.decision,
        category ?? row.category,
      ].join() === [row.client?.id, row.tool, row.decision, row.category].join() &&
      (!text || row.status === text) &&
      row.at >= since &&
      row.at < until,
  )
  expect(log.rows(filter)).toEqual(rows)

  const { bars } = log.run('timeline', filter)
  const inBars = bars.map((bar) => rows.filter((row) => row.at >= bar.since && row.at < bar.until))
  expect(inBars.flat()).toHaveLength(rows.length)
  expect(bars).toMatchObject(inBars.map(tally))

  const digest = log.run('digest', filter, 1000)
  for (const [name, section] of Object.entries(digest)) {
    const ids = rows.filter((row) => row.category === name).map(({ id }) => id)
    // Each of these rows mentions one item.
    expect([section.rows, section.items.reduce((sum, { times }) => sum + times, 0)]).toEqual([
      ids.length,
      ids.length,
    ])
    expect(ids).toEqual(expect.arrayContaining(section.items.map(({ id }) => id)))
  }

  const path = join(log.paths.home, 'export.jsonl')
  rmSync(path, { force: true })
  expect(await log.run('export', path, 'jsonl', filter)).toMatchObject({ rows: rows.length })
  const exported = readFileSync(path, 'utf8').match(/(?<=^{"version":1,"id":)\d+/gm) ?? []
  const rowIds = new Set(everything.map(({ id }) => id))
  expect(exported.map(Number).filter((id) => rowIds.has(id))).toEqual(rows.map(({ id }) => id).reverse())
}

test('one call is one row with its real outcome, and every count, chart, summary and export agrees with the rows', async () => {
  const one = (...values) => fc.constantFrom(...values)
  const pick = fc.record({ story: fc.noBias(fc.nat(STORIES.length - 1)), clientId: one('a', 'b') })
  const { entries, expected } = await play([
    ...STORIES.map((_story, story) => ({ story, clientId: 'a' })),
    ...(await fc.sample(pick, { seed: 1, numRuns: 100 })),
  ])

  const log = await openLog()
  const now = Date.now()
  const gaps = await fc.sample(fc.noBias(fc.integer({ min: -HOUR, max: 2 * HOUR })), {
    seed: 2,
    numRuns: entries.length,
  })
  let time = now - 9 * DAY
  for (const [index, entry] of entries.entries()) {
    // The clock is often set back, and some events are from a clock that is years off.
    time += gaps[index]
    const skew = index > 200 && index % 23 === 0 ? (index % 2 ? 800 : -800) * DAY : 0
    at(time + skew, () => log.recorder.record(entry))
    // Rows are indexed while some of their events are still to come.
    if (index % 7 === 0) log.run('catchUp')
  }
  const signed = log.sql('SELECT * FROM events')
  const rows = log.rows({})
  const ofCalls = rows.filter(({ kind }) => !['grant', 'pairing', 'settings', 'system'].includes(kind))
  expect(ofCalls.toReversed()).toMatchObject(expected)

  const moment = fc.noBias(fc.nat(rows.length - 1)).map((index) => rows[index].at)
  const parts = {
    clientId: one('a', 'b'),
    tool: one('scripted'),
    decision: one('allow', 'ask', 'deny'),
    category: one(...CATEGORIES),
    text: one('Refused', 'Done', 'Failed'),
    since: moment,
    length: one(0, 47 * 60_000, 30.3 * HOUR, 6.1 * DAY, 900 * DAY),
  }
  const some = fc.tuple(fc.record(parts), fc.subarray(Object.keys(parts), { maxLength: 4 }))
  const filters = (await fc.sample(fc.noBias(some), { seed: 3, numRuns: 45 })).map(([values, names]) => {
    const { length, ...filter } = Object.fromEntries(names.map((name) => [name, values[name]]))
    return length === undefined ? filter : { ...filter, until: Math.round(values.since + length) }
  })
  for (const filter of [{}, ...filters]) await expectAgreement(log, rows, filter)
  expect(log.sql('SELECT * FROM events')).toEqual(signed)

  // Pruning cuts a row in two: its request goes, and its answer, call and result stay.
  const cut = signed.find(({ kind, id }) => id > 100 && kind === 'request' && signed[id + 1].kind === 'call')
  log.sql(`DELETE FROM events WHERE id <= ${cut.id}; UPDATE start SET id = ${cut.id}`)
  const kept = log.rows({})
  expect(kept.at(-1)).toMatchObject({ id: cut.id + 1, summary: cut.summary, status: 'Done' })
  for (const filter of [{}, ...filters.slice(0, 8)]) await expectAgreement(log, kept, filter)
  for (const suffix of ['', '-wal', '-shm'])
    rmSync(join(log.paths.data, INDEX_FILE + suffix), { force: true })
  expect(log.rows({})).toEqual(kept)
})

test('a command that is denied after its call has given up is in the log, and is found as refused', async () => {
  const { entries } = await play([{ story: 6, clientId: 'a' }])
  const log = await openLog()
  for (const entry of entries) log.recorder.record(entry)
  expect(log.rows({ text: 'refused make' })).toMatchObject([{ command: 'make story0', tool: 'scripted' }])
})

test("a task's row says what the task is for", async () => {
  const log = await openLog()
  const detail = { plan: { kind: 'task', task: { for: { purpose: 'Fix the cart' } } } }
  log.recorder.record({ kind: 'call', client: alice, summary: 'start a task', detail })
  expect(log.rows({})).toMatchObject([{ summary: 'start a task: Fix the cart' }])
})

test("a phone's refused answer is a row of its own, and leaves the request's row as it was", async () => {
  const { entries } = await play([{ story: 8, clientId: 'a' }])
  const log = await openLog()
  for (const entry of entries) log.recorder.record(entry)
  const { request_id } = entries.find(({ kind }) => kind === 'request').detail
  log.recorder.record({ kind: 'refusal', summary: 'From a phone', decision: 'deny', detail: { request_id } })
  expect(log.rows({}).slice(0, 2)).toMatchObject([
    { summary: 'From a phone', status: 'Refused' },
    { summary: 'story0', status: 'Not run' },
  ])
})

test('the events of earlier releases, which name no request in a call, make one row too', async () => {
  const log = await openLog()
  const about = { client: alice, summary: 'run a command' }
  for (const [id, decision] of [
    ['r1', 'allow'],
    ['r2', 'deny'],
  ]) {
    const decided = { ...about, decision, decidedBy: `the user: ${decision}` }
    log.recorder.record({ ...about, kind: 'request', decision: 'ask', detail: { request_id: id } })
    log.recorder.record({ ...decided, kind: 'answer', detail: { request_id: id } })
    const detail = { plan: { kind: 'command', command: `make ${id}` } }
    const callId = log.recorder.record({
      ...decided,
      kind: decision === 'allow' ? 'call' : 'refusal',
      detail,
    })
    if (decision === 'allow')
      log.recorder.record({ ...about, kind: 'result', callId, outcome: 'ok', detail: { job_id: 'j' } })
  }
  expect(log.rows({})).toMatchObject([
    { command: 'make r2', status: 'Refused' },
    { command: 'make r1', status: 'Started' },
  ])
})
