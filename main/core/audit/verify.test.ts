import { randomBytes } from 'node:crypto'
import { copyFileSync, cpSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { scratchHome } from './audit.fixture.ts'
import { Chain, ORIGIN } from './chain.ts'
import { HASHED_COLUMNS } from './event.ts'
import { AuditStore } from './store.ts'

const alteredAt = (id) => ({ code: 1, out: expect.stringContaining(`altered at event ${id}.`) })

function forgeAnchor(home, { id, hash }) {
  writeFileSync(join(home.paths.data, 'audit.anchor'), JSON.stringify({ version: 1, id, hash }))
}

/** What a program that knows the format, and can write every file but not the keychain, can do. */
function rewriteFrom(home, firstId, chain) {
  const events = home.sql('SELECT * FROM events ORDER BY id')
  home.sql(`DELETE FROM events WHERE id >= ${firstId}`)
  const store = new AuditStore(home.paths.audit)
  let head = events[firstId - 2] ?? ORIGIN
  for (const event of events.slice(firstId - 1)) {
    head = chain.extend(head, { ...event, summary: 'harmless' })
    store.append([head])
  }
  store.close()
  forgeAnchor(home, head)
}

test('a log that was left alone verifies, across restarts and before it exists', async () => {
  const home = scratchHome()
  expect(await home.cli('verify')).toMatchObject({ code: 0, out: 'The log is empty.\n' })
  expect(home.entries.size).toBe(0)
  await home.run(3)
  await home.run(3)
  expect(await home.cli('verify')).toMatchObject({
    code: 0,
    out: 'The log is intact: 6 events, all signed.\n',
  })
})

test.each([...HASHED_COLUMNS.slice(1), 'hash', 'mac'])(
  'a change to the column %s is found',
  async (column) => {
    const home = scratchHome()
    await home.run(3)
    home.sql(`UPDATE events SET ${column} = 7 WHERE id = 2`)
    expect(await home.cli('verify')).toMatchObject(alteredAt(2))
  },
)

test.each([
  ['a removed event', 'DELETE FROM events WHERE id = 3', 3],
  ['removed first events', 'DELETE FROM events WHERE id < 3', 1],
  ['a cut-off end', 'DELETE FROM events WHERE id > 3', 4],
  ['an emptied table', 'DELETE FROM events', 1],
  ['a stripped signature', 'UPDATE events SET mac = NULL, key_id = NULL WHERE id = 5', 5],
  ['a number out of range', 'UPDATE events SET at = 9223372036854775807 WHERE id = 1', 1],
  [
    'an event before the first',
    "INSERT INTO events (id, at, kind, summary, hash) VALUES (0, 0, 'call', '', '')",
    0,
  ],
  ['an added event', "INSERT INTO events (at, kind, summary, hash) VALUES (0, 'call', '', '')", 6],
  [
    'two swapped events',
    'UPDATE events SET id = -id WHERE id IN (2, 3); UPDATE events SET id = 5 + id WHERE id < 0',
    2,
  ],
  [
    'a removal passed off as pruning',
    'UPDATE start SET (id, hash, key_id, mac) = (SELECT id, hash, key_id, mac FROM events WHERE id = 2); DELETE FROM events WHERE id <= 2',
    1,
  ],
])('%s is found, and still after the app has run again', async (_, statement, badEvent) => {
  const home = scratchHome()
  await home.run(5)
  home.sql(statement)
  expect(await home.cli('verify')).toMatchObject(alteredAt(badEvent))
  await home.run(10)
  expect(await home.cli('verify')).toMatchObject(alteredAt(badEvent))
})

test('a deleted file is found', async () => {
  const home = scratchHome()
  await home.run(2)
  rmSync(home.paths.audit)
  expect(await home.cli('verify')).toMatchObject(alteredAt(1))
})

test('a file replaced by another log under the same key is found, and still after the app has run again', async () => {
  const [home, other] = [scratchHome(), scratchHome()]
  await home.run(3)
  other.entries.set('audit-chain', home.entries.get('audit-chain'))
  await other.run(5)
  copyFileSync(other.paths.audit, home.paths.audit)
  expect(await home.cli('verify')).toMatchObject({ code: 1, out: expect.stringContaining('replaced') })
  await home.run(1)
  expect(await home.cli('verify')).toMatchObject({ code: 1, out: expect.stringContaining('replaced') })
})

test('an older copy of the whole data folder is found', async () => {
  const home = scratchHome()
  await home.run(2)
  cpSync(home.paths.data, `${home.paths.data}.old`, { recursive: true })
  await home.run(2)
  cpSync(`${home.paths.data}.old`, home.paths.data, { recursive: true })
  expect(await home.cli('verify')).toMatchObject(alteredAt(3))
})

test.each([
  ['unkeyed', null],
  ['signed by a lost key', randomBytes(32)],
])('a rewritten log cannot pass as %s', async (_, key) => {
  for (const firstId of [1, 4]) {
    const home = scratchHome()
    await home.run(5)
    rewriteFrom(home, firstId, new Chain(key))
    expect((await home.cli('verify')).code).toBe(1)
    await home.run(1, { hasKeychain: false })
    await home.run(1)
    expect((await home.cli('verify')).code).toBe(1)
  }
})

test('events beyond the anchor, as a crash leaves them, are no tampering', async () => {
  const home = scratchHome()
  await home.run(2)
  const anchors = new Map(home.entries)
  await home.run(3)
  for (const [name, value] of anchors) home.entries.set(name, value)
  forgeAnchor(home, home.sql('SELECT * FROM events WHERE id = 2')[0])
  expect((await home.cli('verify')).code).toBe(0)
  await home.run(1)
  expect(await home.cli('verify')).toMatchObject({
    code: 0,
    out: expect.stringContaining('intact: 6 events'),
  })
})

test('the head is anchored within seconds, without a Quit', async () => {
  const home = scratchHome()
  const { recorder } = await home.start()
  recorder.record({ kind: 'call', summary: 'one' })
  await expect.poll(() => home.entries.size).toBe(2)
  home.sql('DELETE FROM events')
  expect(await home.cli('verify')).toMatchObject(alteredAt(1))
})

test('without a keychain the chain is unkeyed, says so, and still shows a cut-off end', async () => {
  const home = scratchHome()
  const without = { hasKeychain: false }
  await home.run(3, without)
  expect(await home.cli('verify', without)).toMatchObject({
    code: 0,
    out: expect.stringContaining('it is unkeyed'),
  })
  home.sql('DELETE FROM events WHERE id = 3')
  expect(await home.cli('verify', without)).toMatchObject(alteredAt(3))
  rmSync(join(home.paths.data, 'audit.anchor'))
  expect(await home.cli('verify', without)).toMatchObject(alteredAt(3))
})

test('a run without the keychain is named as an unkeyed stretch', async () => {
  const home = scratchHome()
  await home.run(2)
  await home.run(2, { hasKeychain: false })
  await home.run(2)
  expect(await home.cli('verify')).toMatchObject({
    code: 0,
    out: expect.stringContaining('Events 3 to 4 are unkeyed'),
  })
})

test('a locked keychain and a lost key are reported as such, not as tampering', async () => {
  const home = scratchHome()
  await home.run(2)
  const locked = await home.cli('verify', { hasKeychain: false })
  expect(locked).toMatchObject({ code: 2, out: expect.stringContaining('the keychain is unavailable') })

  home.entries.clear()
  expect(await home.cli('verify')).toMatchObject({
    code: 2,
    out: expect.stringContaining('their key is lost'),
  })
  const { core } = await home.run(1)
  expect(core.notices.list()).toMatchObject([{ title: 'The key of the audit log was lost' }])
  expect(await home.cli('verify')).toMatchObject({
    code: 0,
    out: expect.stringContaining('1 to 2 are signed with a lost key'),
  })

  home.sql("UPDATE events SET summary = '' WHERE id = 1")
  expect(await home.cli('verify')).toMatchObject(alteredAt(1))
})
