import {
  chmodSync,
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { alice, scratchHome } from './audit.fixture.ts'

const call = (summary) => ({ kind: 'call', client: alice, tool: 'fs_read', summary })
const refused = (cause) =>
  expect.objectContaining({ code: 'unavailable', message: expect.stringContaining(cause) })

function lock(path) {
  const other = new DatabaseSync(path)
  other.exec('BEGIN EXCLUSIVE')
  return () => other.close()
}

test('an intent is in the file when record returns, after the notes that came before it', async () => {
  const home = scratchHome()
  const { recorder } = await home.start()
  recorder.note({ kind: 'grant', summary: 'first' })
  const id = recorder.record({ ...call('second'), decision: 'allow', decidedBy: 'a rule', detail: { a: 1 } })

  expect(home.sql('SELECT * FROM events')).toMatchObject([
    { id: 1, summary: 'first' },
    {
      id,
      client_name: 'Claude',
      tool: 'fs_read',
      decision: 'allow',
      decided_by: 'a rule',
      detail: '{"a":1}',
    },
  ])
  expect(statSync(home.paths.audit).mode & 0o777).toBe(0o600)
})

test('a note is stored without waiting for another event', async () => {
  const home = scratchHome()
  const { recorder } = await home.start()
  recorder.note({ kind: 'kill', summary: 'disabled' })
  await expect.poll(home.summaries).toEqual(['disabled'])
})

test('a result is stored with the next intent, or by itself', async () => {
  const home = scratchHome()
  const { recorder } = await home.start()
  recorder.note({ kind: 'result', summary: 'first' })
  recorder.record(call('second'))
  expect(home.summaries()).toEqual(['first', 'second'])
  recorder.note({ kind: 'result', summary: 'third' })
  await expect.poll(home.summaries).toEqual(['first', 'second', 'third'])
})

test('any text reads back as it was hashed', async () => {
  const home = scratchHome()
  const { recorder, quit } = await home.start()
  const text = fc.string({ unit: fc.constantFrom('\0', '\ud83d', '\ude00', '\ufeff', '1', '"', 'é', '\n') })
  for (const [name, duration, value] of await fc.sample(fc.tuple(text, fc.double(), fc.jsonValue()), {
    seed: 1,
    numRuns: 300,
  })) {
    recorder.record({
      ...call(name),
      client: { id: name, name },
      durationMs: duration,
      detail: { [name]: value },
    })
  }
  await quit()
  expect(await home.cli('verify')).toMatchObject({
    code: 0,
    out: 'The log is intact: 300 events, all signed.\n',
  })
})

test('a locked store refuses calls, keeps notes, and recovers by itself', async () => {
  const home = scratchHome()
  const { recorder, check } = await home.start()
  const unlock = lock(home.paths.audit)
  expect(() => recorder.record(call('refused'))).toThrow(refused('another program has locked audit.db'))
  recorder.note({ kind: 'kill', summary: 'disabled' })
  expect(check()).toMatchObject({ state: 'failed' })

  unlock()
  await expect.poll(() => check().state).toBe('ok')
  expect(home.summaries()).toEqual(['disabled', expect.stringContaining('can be written again')])
  expect((await home.cli('verify')).code).toBe(0)
})

test('a store made read-only refuses calls until it is writable again', async () => {
  const home = scratchHome()
  const { recorder } = await home.start()
  chmodSync(home.paths.audit, 0o400)
  expect(() => recorder.record(call('refused'))).toThrow(refused('read-only'))
  expect(() => recorder.record(call('refused'))).toThrow(refused('read-only'))
  chmodSync(home.paths.audit, 0o600)
  recorder.record(call('stored'))
  expect(home.summaries().at(-1)).toBe('stored')
  expect((await home.cli('verify')).code).toBe(0)
})

test('a store that silently drops events refuses calls', async () => {
  const home = scratchHome()
  const { recorder } = await home.start()
  home.sql('CREATE TRIGGER swallow BEFORE INSERT ON events BEGIN SELECT RAISE(IGNORE); END')
  expect(() => recorder.record(call('refused'))).toThrow(refused('discards'))
})

test('the app starts when the store cannot be opened', async () => {
  const home = scratchHome()
  mkdirSync(home.paths.audit, { recursive: true })
  const { recorder, check } = await home.start()
  expect(check().state).toBe('failed')
  expect(() => recorder.record(call('refused'))).toThrow(refused('unable to open'))
  rmSync(home.paths.audit, { recursive: true })
  recorder.record(call('stored'))
  expect(check().state).toBe('ok')
})

test('notes that cannot be stored by Quit are stored at the next start, unless they were forged', async () => {
  const home = scratchHome()
  const app = await home.start()
  const unlock = lock(home.paths.audit)
  app.recorder.note({ kind: 'kill', summary: 'disabled' })
  await app.quit()
  unlock()
  const backlog = join(home.paths.data, 'audit.backlog')
  const saved = readFileSync(backlog, 'utf8')

  await home.run(0)
  expect(home.summaries()).toEqual(['disabled'])
  expect(existsSync(backlog)).toBe(false)

  writeFileSync(backlog, saved.replace('disabled', 'forged'))
  const { core } = await home.run(0)
  expect(home.summaries()).toEqual(['disabled'])
  expect(core.notices.list()[0].lines[0]).toContain('not signed')
})

test('a flood of refusals during an outage is counted, and does not crowd out the kill switch', async () => {
  const home = scratchHome()
  const { recorder } = await home.start()
  chmodSync(home.paths.audit, 0o400)
  for (let count = 0; count < 20_000; count++) recorder.note({ kind: 'refusal', summary: 'no' })
  recorder.note({ kind: 'kill', summary: 'disabled' })
  chmodSync(home.paths.audit, 0o600)
  recorder.record(call('stored'))
  expect(home.summaries().slice(-3)).toEqual([
    'disabled',
    expect.stringMatching(/^11999 events were lost/),
    'stored',
  ])
})

test.each([
  ['deleted', (path) => rmSync(path)],
  ['deleted with its folder', (path) => rmSync(join(path, '..'), { recursive: true })],
  ['replaced by an older copy', (path) => renameSync(`${path}.old`, path)],
  ['truncated', (path) => writeFileSync(path, '')],
  ['overwritten', (path) => writeFileSync(path, 'garbage '.repeat(5000))],
  ['emptied of its table', (path) => new DatabaseSync(path).exec('DROP TABLE events')],
])('a store %s under the running app gets the next event, and reads as altered', async (_, harm) => {
  const home = scratchHome()
  await home.run(2)
  copyFileSync(home.paths.audit, `${home.paths.audit}.old`)
  const { recorder, core, quit } = await home.start()
  recorder.record(call('before'))
  harm(home.paths.audit)
  recorder.record(call('after'))

  expect(home.summaries().at(-1)).toBe('after')
  expect(core.notices.list()).toMatchObject([{ tone: 'failure' }])
  await quit()
  expect(await home.cli('verify')).toMatchObject({ code: 1, out: expect.stringContaining('missing') })
})

test('a store whose journal was deleted loses nothing', async () => {
  const home = scratchHome()
  const { recorder } = await home.start()
  recorder.record(call('before'))
  rmSync(`${home.paths.audit}-wal`)
  recorder.record(call('after'))
  expect(home.summaries()).toEqual(['before', 'after'])
})

test('a damaged store is set aside whole, and recording goes on', async () => {
  const home = scratchHome()
  await home.run(2)
  const garbage = 'not a database '.repeat(100)
  writeFileSync(home.paths.audit, garbage)
  expect(await home.cli('verify')).toMatchObject({ code: 1, out: expect.stringContaining('damaged') })

  await home.run(1)
  const aside = readdirSync(home.paths.data).find((name) => name.includes('set-aside'))
  expect(readFileSync(join(home.paths.data, aside), 'utf8')).toBe(garbage)
  expect(home.summaries()).toEqual([expect.stringContaining(aside), 'run step 1'])
})

test('a store from a later release is refused and left as it is', async () => {
  const home = scratchHome()
  await home.run(1)
  home.sql('PRAGMA user_version = 2')
  const before = readFileSync(home.paths.audit)
  const { recorder } = await home.start()
  expect(() => recorder.record(call('refused'))).toThrow(refused('later release'))
  expect(readFileSync(home.paths.audit).equals(before)).toBe(true)
  expect(await home.cli('export')).toMatchObject({ code: 2, err: expect.stringContaining('later release') })
})
