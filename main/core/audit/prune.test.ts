import { statSync } from 'node:fs'
import { expect, test } from 'vitest'
import { Anchors } from './anchors.ts'
import { at, scratchHome } from './audit.fixture.ts'
import { Chain } from './chain.ts'
import { prune } from './prune.ts'
import { AuditWriter } from './writer.ts'

const LONG_AGO = Date.now() - 40 * 86_400_000

async function agedHome(options = {}) {
  const home = scratchHome()
  const { recorder, quit } = await home.start(options)
  at(LONG_AGO, () => {
    for (let count = 0; count < 250; count++) recorder.note({ kind: 'call', summary: 'old' })
  })
  recorder.note({ kind: 'call', summary: 'new' })
  await quit()
  return home
}

test.each([
  ['signed', true],
  ['unkeyed', false],
])(
  'pruning %s events by age leaves a log that verifies, and that still shows a removal',
  async (_, hasKeychain) => {
    const home = await agedHome({ hasKeychain })
    const { limit, found, quit } = await home.serve()
    expect(await found({ text: 'old' })).toHaveLength(100)
    limit({ maxAgeDays: 30 })
    await expect.poll(home.summaries).toEqual(['new', 'Pruned the 250 oldest events'])
    expect(await found()).toEqual(['Pruned the 250 oldest events', 'new'])
    await quit()

    expect(await home.cli('verify')).toMatchObject({
      code: 0,
      out: expect.stringContaining('up to 250 were pruned'),
    })
    home.sql("DELETE FROM events WHERE summary = 'new'")
    expect((await home.cli('verify')).code).toBe(1)
  },
)

test('pruning by size keeps the newest events, and shrinks the file', async () => {
  const home = scratchHome()
  const { recorder, limit, quit } = await home.serve()
  for (let count = 0; count < 700; count++)
    recorder.record({ kind: 'call', summary: `${count}`, detail: { text: 'x '.repeat(10_000) } })
  limit({ maxSizeMb: 10 })
  await expect.poll(() => home.summaries().at(-1)).toContain('Pruned')
  await quit()

  expect(statSync(home.paths.audit).size).toBeLessThanOrEqual(10 * 1024 * 1024)
  expect(home.summaries().length).toBeGreaterThan(300)
  expect(home.summaries().at(-2)).toBe('699')
  expect((await home.cli('verify')).code).toBe(0)
})

test('backdating an event does not get it pruned', async () => {
  const home = await agedHome()
  home.sql(`UPDATE events SET at = ${LONG_AGO} WHERE summary = 'new'`)
  const { limit } = await home.serve()
  limit({ maxAgeDays: 30 })
  await expect.poll(home.summaries).toEqual(['new', 'Pruned the 250 oldest events'])
  expect((await home.cli('verify')).code).toBe(1)
})

test('a run without the keychain does not prune a signed log', async () => {
  const home = await agedHome()
  const writer = new AuditWriter(home.paths, new Chain(null), new Anchors(home.paths, null), {
    anchor: null,
    isKeyNew: false,
  })
  await prune(
    writer,
    Date.now(),
    () => ({ maxAgeDays: 30, maxSizeMb: 10 }),
    async () => true,
  )
  writer.close()
  expect(home.summaries()).toHaveLength(251)
  expect((await home.cli('verify')).code).toBe(0)
})

test('a pruned log whose key alone is lost does not read as altered', async () => {
  const home = await agedHome()
  const { limit, quit } = await home.serve()
  limit({ maxAgeDays: 30 })
  await expect.poll(home.summaries).toHaveLength(2)
  await quit()
  home.entries.delete('audit-chain')
  const { core } = await home.run(1)
  expect(core.notices.list()).toMatchObject([{ title: 'The key of the audit log was lost' }])
  expect(await home.cli('verify')).toMatchObject({ code: 0, out: expect.stringContaining('lost key') })
})
