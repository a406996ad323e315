import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { alice, at, bob, scratchHome } from '../audit.fixture.ts'
import { INDEX_FILE } from './indexer.ts'

const HOUR = 3_600_000

function call(recorder, client, summary, plan, result = {}) {
  const about = { client, tool: `${plan.kind}_tool`, summary }
  const callId = recorder.record({ kind: 'call', ...about, decision: 'allow', detail: { plan } })
  recorder.note({ kind: 'result', ...about, callId, outcome: 'ok', durationMs: 5, ...result })
}

test('a call and its result are one row, also when the result comes after the call was indexed', async () => {
  const { recorder, send, found } = await scratchHome().serve()
  const callId = recorder.record({ kind: 'call', client: alice, summary: 'run make', decision: 'allow' })
  expect((await send('audit.rows', { filter: {} })).rows).toMatchObject([{ id: callId, outcome: null }])

  const detail = { exit_code: 2, error: 'no makefile' }
  recorder.note({ kind: 'result', summary: 'run make', callId, outcome: 'error', durationMs: 12.4, detail })
  expect((await send('audit.rows', { filter: {} })).rows).toMatchObject([
    { id: callId, outcome: 'error', exitCode: 2, durationMs: 12 },
  ])
  expect(await found({ text: 'makefile run' })).toEqual(['run make'])
  expect(await send('audit.record', { id: callId })).toMatchObject({ result: { detail } })
  expect((await send('audit.timeline', { filter: {} })).bars.filter((bar) => bar.allow)).toMatchObject([
    { allow: 1, other: 0 },
  ])
})

test('search finds words, their beginnings and phrases, and takes no text as syntax', async () => {
  const { recorder, found } = await scratchHome().serve()
  const summaries = [
    'write src/Café.ts',
    'write café/src.ts',
    'run git push --force',
    'read 設計メモ.md',
    'got 404',
    'got 4041',
  ]
  for (const summary of summaries) recorder.record({ kind: 'call', summary })
  recorder.record({
    kind: 'call',
    summary: 'long',
    detail: { plan: { command: `${'x '.repeat(5000)}needle` } },
  })
  for (const letter of 'abcdefgh')
    recorder.record({ kind: 'call', summary: [...'abcdefgh'].map((next) => `zz${letter}${next}`).join(' ') })

  expect(await found({ text: 'CAFE' })).toEqual(['write café/src.ts', 'write src/Café.ts'])
  expect(await found({ text: 'src/caf' })).toEqual(['write src/Café.ts'])
  expect(await found({ text: '--force git' })).toEqual(['run git push --force'])
  expect(await found({ text: '"push git"' })).toEqual([])
  expect(await found({ text: '設計' })).toEqual(['read 設計メモ.md'])
  expect(await found({ text: '404' })).toEqual(['got 404'])
  expect(await found({ text: 'needle' })).toEqual(['long'])
  expect(await found({ text: 'zz' })).toHaveLength(8)
  for (const text of ['git OR got', 'NEAR(git', 'text: "git', "git'; DROP TABLE rows; --", 'git NOT*']) {
    expect(await found({ text })).toEqual([])
  }
})

test('a log that is longer than a batch of the index is listed and counted whole', async () => {
  const { recorder, send } = await scratchHome().serve()
  recorder.record({ kind: 'system', summary: 'started' })
  for (let count = 0; count < 1200; count++)
    call(recorder, alice, 'run', { kind: 'command', command: 'make' })
  const filter = { text: 'done' }
  expect((await send('audit.digest', { filter })).command).toMatchObject({
    rows: 1200,
    items: [{ times: 1200 }],
  })
})

test("the summary lists one client's files, commands, sites and refusals since a time", async () => {
  const { recorder, send } = await scratchHome().serve()
  const write = (path) => ({ kind: 'files', touches: [{ path, access: 'write' }] })
  at(Date.now() - 48 * HOUR, () => call(recorder, alice, 'old', write('/old')))
  call(recorder, bob, 'other', write('/other'))
  call(recorder, alice, 'read', { kind: 'files', touches: [{ path: '/read', access: 'read' }] })
  call(recorder, alice, 'failed', write('/failed'), { outcome: 'conflict' })
  call(recorder, alice, 'write', write('/a'), { detail: { paths: ['/a'] } })
  call(recorder, alice, 'patch', write('/a'), { detail: { paths: ['/a', '/b'] } })
  call(recorder, alice, 'run', { kind: 'command', command: 'npm test' })
  call(
    recorder,
    alice,
    'open',
    { kind: 'site', url: 'https://a.test/x' },
    { detail: { url: 'https://b.test/' } },
  )
  recorder.note({ kind: 'refusal', client: alice, summary: 'read ~/.ssh', decision: 'deny' })

  expect(
    await send('audit.digest', { filter: { clientId: alice.id, since: Date.now() - HOUR } }),
  ).toMatchObject({
    change: {
      items: [
        { text: '/a', times: 2 },
        { text: '/b', times: 1 },
      ],
      rows: 2,
      isPartial: false,
    },
    command: { items: [{ text: 'npm test' }] },
    site: { items: [{ text: 'a.test' }, { text: 'b.test' }] },
    refusal: { items: [{ text: 'read ~/.ssh' }] },
  })
  expect((await send('audit.digest', { filter: {}, limit: 1 })).change).toMatchObject({
    items: [{ text: '/a', times: 2 }],
    isPartial: true,
  })
  expect(await send('audit.facets')).toEqual({
    clients: [alice, bob],
    tools: ['command_tool', 'files_tool', 'site_tool'],
  })
})

test('an index that is damaged, or belongs to a log that is gone, is rebuilt', async () => {
  const home = scratchHome()
  const { recorder, found } = await home.serve()
  recorder.record({ kind: 'call', summary: 'first' })
  expect(await found()).toEqual(['first'])
  writeFileSync(join(home.paths.data, INDEX_FILE), 'garbage '.repeat(100))
  expect(await found({ text: 'first' })).toEqual(['first'])

  rmSync(home.paths.audit)
  recorder.record({ kind: 'call', summary: 'second' })
  expect(await found()).toEqual(['second', expect.stringContaining('cut off or replaced')])
})

test('a log whose rows were altered into nonsense can still be listed', async () => {
  const home = scratchHome()
  await home.run(3)
  home.sql("UPDATE events SET at = 'never', detail = '{', decision = 'maybe', tool = x'00' WHERE id = 2")
  const { found, send } = await home.serve()
  expect(await found()).toHaveLength(3)
  expect((await send('audit.timeline', { filter: {} })).bars.length).toBeGreaterThan(0)
})
