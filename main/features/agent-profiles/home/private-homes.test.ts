import { existsSync, symlinkSync } from 'node:fs'
import { expect, test } from 'vitest'
import { read, startProfiles, write } from '../profiles.fixture.ts'

test('the user sees a private home, and can delete it once no run uses it', async () => {
  const { start, home, shop, userCommands } = startProfiles()
  const list = async () => (await userCommands.dispatch('agentHomes.list', {})).value
  const remove = (id) => userCommands.dispatch('agentHomes.delete', { id })
  const own = write(home('.codex/AGENTS.md'), 'Mine')
  const run = await start('codex')
  const note = write(run.inside('.codex/note'), 'Private')
  symlinkSync(home('.codex'), run.inside('.codex/link'))
  const [listed] = await list()
  expect(listed).toMatchObject({ madeFor: { agent: 'Codex', folder: shop }, isInUse: true })
  expect(await remove(listed.id)).toMatchObject({ code: 'conflict' })
  expect(await remove('..')).toMatchObject({ code: 'not_found' })

  await run.finish()
  expect(read(note)).toBe('Private')
  expect(await remove(listed.id)).toMatchObject({ ok: true })
  expect([await list(), existsSync(listed.path), read(own)]).toEqual([[], false, 'Mine'])

  const next = await start('codex')
  expect(read(next.inside('.codex/AGENTS.md'))).toBe('Mine')
  expect(await next.finish()).toBe('')
})
