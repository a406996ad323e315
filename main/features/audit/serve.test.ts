import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { alice, bob, scratchHome } from '../../core/audit/audit.fixture.ts'
import { facetWords } from '../../core/audit/search/words.ts'

test('audit_tail pages through the events of its caller, and nobody else’s', async () => {
  const { recorder, tools } = await scratchHome().serve()
  const [disguise] = facetWords({ clientId: alice.id })
  for (const summary of ['one', 'two', 'three']) {
    recorder.record({ kind: 'call', client: alice, summary })
    recorder.record({ kind: 'call', client: { ...bob, name: alice.name }, summary: `${summary} ${disguise}` })
  }
  recorder.record({ kind: 'settings', summary: 'one more' })
  const tail = async (input) =>
    (await tools[0].run(tools[0].input.parse(input), { client: alice, deadline: Date.now() + 50_000 }))
      .structuredContent

  const first = await tail({ limit: 2 })
  expect(first).toMatchObject({ events: [{ summary: 'three' }, { summary: 'two' }], has_more: true })
  expect(await tail({ before: first.events[1].id })).toMatchObject({
    events: [{ summary: 'one' }],
    has_more: false,
  })
  expect(await tail({ search: 'one" OR "more' })).toMatchObject({ events: [] })
})

test('a write by another program is noticed without the page, and only the user starts a new log', async () => {
  const home = scratchHome()
  await home.run(3)
  const { recorder, core, send, state, found, quit } = await home.serve()
  const check = () => core.health.list().find(({ id }) => id === 'audit-chain')
  await expect(send('audit.startAfresh')).rejects.toThrow('conflict')

  home.sql("UPDATE events SET summary = 'harmless' WHERE id = 2")
  recorder.record({ kind: 'call', summary: 'next' })
  await expect.poll(check).toMatchObject({ state: 'failed', detail: expect.stringContaining('event 2') })

  await send('audit.startAfresh')
  expect(state().verdict.state).toBe('intact')
  expect(check().state).toBe('ok')
  const aside = readdirSync(home.paths.data).find((name) => /set-aside.*db$/.test(name))
  expect(readFileSync(join(home.paths.data, aside), 'latin1')).toContain('harmless')
  expect(await found()).toEqual([expect.stringContaining(aside)])
  await quit()
  await home.run(1)
  expect((await home.cli('verify')).code).toBe(0)
})

test('an export holds the matching calls with their results', async () => {
  const home = scratchHome()
  const { recorder, core, send } = await home.serve()
  for (const client of [alice, bob]) {
    const callId = recorder.record({ kind: 'call', client, summary: client.name })
    recorder.note({ kind: 'result', client, summary: client.name, callId })
  }
  const path = join(home.paths.home, 'out.jsonl')
  core.host.chooseSavePath = async () => path
  expect(await send('audit.export', { format: 'jsonl', filter: { clientId: bob.id } })).toEqual({
    path,
    events: 2,
    rows: 1,
  })
  const events = readFileSync(path, 'utf8')
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line))
  expect(events).toMatchObject([
    { kind: 'call', summary: 'Codex' },
    { kind: 'result', call_id: events[0].id },
  ])

  core.host.chooseSavePath = async () => home.paths.audit
  await expect(send('audit.export', { format: 'csv', filter: {} })).rejects.toThrow('holds the log itself')
})

test('an export that is cancelled or fails leaves no file', async () => {
  const home = scratchHome()
  const { core, send, state } = await home.serve()
  core.host.chooseSavePath = async () => join(home.paths.home, 'out.csv')
  const exporting = send('audit.export', { format: 'csv', filter: {} })
  while (state().progress.export === null) await Promise.resolve()
  await send('audit.cancelExport')
  expect(await exporting).toBeNull()

  core.host.chooseSavePath = async () => join(home.paths.home, 'missing/out.csv')
  await expect(send('audit.export', { format: 'csv', filter: {} })).rejects.toThrow(
    'no such file or directory',
  )
  expect(readdirSync(home.paths.home).sort()).toEqual(['.drawbridge'])
})
