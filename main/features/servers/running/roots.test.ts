import { join } from 'node:path'
import { expect, test } from 'vitest'
import { startWorld } from '../servers.fixture.ts'

const FILES = join(process.cwd(), 'node_modules/@modelcontextprotocol/server-filesystem/dist/index.js')

test('the reference file server gets its folders as roots, unless its arguments name narrower ones', async () => {
  const folders = ['~/shop', '~/blog'].map((path) => ({ path, access: 'write' }))
  const world = startWorld({ settings: { allowlist: { folders } } })
  const note = world.write('docs/note.txt', 'from the shop')
  const mcpServers = {
    bare: { command: 'node', args: [FILES], folders: ['~/shop'] },
    narrow: { command: 'node', args: [FILES, '~/shop/docs'] },
  }
  world.settings.set(['mcpServers'], mcpServers, 'the test')
  await Promise.all([world.until('running', 'bare'), world.until('running', 'narrow')])
  await expect.poll(() => world.use('bare__read_text_file', { path: note })).toBe('from the shop')
  const foldersOf = async (name) =>
    (await world.use(`${name}__list_allowed_directories`)).split('\n').slice(1)
  expect([await foldersOf('bare'), await foldersOf('narrow')]).toEqual([
    [world.shop],
    [join(world.shop, 'docs')],
  ])
})
