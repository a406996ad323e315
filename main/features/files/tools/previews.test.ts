// What the user reads before a file tool runs, through the real gate.
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { startGate } from '../../../core/gate/gate.fixture.ts'
import { requestText } from '../../../shells/console/request-text.ts'
import { writeIn } from '../../servers/servers.fixture.ts'
import { startFiles } from '../start.ts'
import { MAX_DIFFS } from './diff-blocks.ts'

function start(files = {}) {
  const gate = startGate({ env: { SHELL: '/bin/sh', PATH: '/usr/bin:/bin' } })
  startFiles(gate)
  gate.pair('a')
  const write = (name, content) => writeIn(gate.shop, name, content)
  for (const [name, content] of Object.entries(files)) write(name, content)

  async function ask(tool, args) {
    const { text } = gate.call('a', tool, args)
    const ended = text.then((result) => Promise.reject(new Error(`It did not ask: ${result}`)))
    await Promise.race([ended, expect.poll(() => gate.requests.count).toBe(1)])
    const [request] = gate.requests.list()
    const blocks = (kind) => request.blocks.filter((block) => block.kind === kind)
    const allow = () => gate.answer('once').then(() => text)
    return { request, blocks, allow, listed: blocks('list').flatMap(({ items }) => items) }
  }
  return { ...gate, write, ask, has: (name) => existsSync(join(gate.shop, name)) }
}

const patchOf = (...parts) => `*** Begin Patch\n${parts.join('')}*** End Patch\n`
const adding = (path, text) => `*** Add File: ${path}\n${text.replace(/^/gm, '+')}\n`
const changeIdOf = (text) => /change_id: (\S+)/.exec(text)[1]
const many = (count, name) => Array.from({ length: count }, (_, index) => name(index))

test('a long file in a patch hides no other path, in the request and in the terminal', async () => {
  const { ask, paths } = start()
  const lock = many(9000, (line) => `"package-${line}": "https://example.com/package-${line}.tgz",`)
  const { request, blocks, listed } = await ask('fs_patch', {
    patch: patchOf(
      adding('package-lock.json', lock.join('\n')),
      adding(join(paths.home, 'blog/post.md'), 'outside'),
      adding('.envrc', 'first hook'),
      adding(join(paths.home, '.bash_aliases'), 'second hook'),
    ),
  })
  expect(listed).toEqual([
    { text: '~/shop/.envrc', warning: 'executes later' },
    { text: '~/.bash_aliases', warning: 'executes later' },
    { text: '~/blog/post.md', warning: 'outside the allowed folders' },
    { text: '~/shop/package-lock.json' },
  ])
  expect(blocks('diff').map(({ label }) => label)).toEqual(listed.map(({ text }) => text))
  expect(blocks('warning').at(-1).text).toContain('package-lock.json is too long')

  const printed = requestText(request, 1)
  for (const line of ['+first hook', '+second hook', '+outside']) expect(printed).toContain(`│ ${line}`)
  const lastScreen = printed.split('\n').slice(-10).join('\n')
  for (const { text } of listed) expect(lastScreen).toContain(text)
})

test('deleting a folder, and undoing that, lists every entry, also those that get no diff', async () => {
  const names = many(MAX_DIFFS + 5, (index) => `old/f${index}`)
  const { ask, has } = start(Object.fromEntries(names.map((name) => [name, 'x'])))
  const all = ['old', ...names].map((name) => `~/shop/${name}`).sort()
  const deletion = await ask('fs_manage', { action: 'delete', path: 'old' })
  expect(deletion.listed.map(({ text }) => text).sort()).toEqual(all)
  const undo = await ask('fs_undo', { change_id: changeIdOf(await deletion.allow()) })
  expect(undo.listed.map(({ text }) => text).sort()).toEqual(all.slice(1))
  expect(undo.blocks('diff')).toHaveLength(MAX_DIFFS)
  expect(undo.blocks('warning').at(-1).text).toMatch(/^6 further paths/)
  await undo.allow()
  expect(has('old/f299')).toBe(true)
})

test('a folder that has gained a file since its request is not deleted', async () => {
  const { ask, write, has } = start({ 'old/a': '' })
  const { allow } = await ask('fs_manage', { action: 'delete', path: 'old' })
  write('old/thesis.md', 'new work')
  expect(await allow()).toMatch(/^conflict: /)
  expect(has('old/thesis.md')).toBe(true)
})

test.each([
  ['fs_manage', { action: 'copy', path: 'draft', to: '.envrc' }],
  ['fs_patch', { patch: 'diff --git a/draft b/.envrc\nrename from draft\nrename to .envrc\n' }],
])('%s does not put other content than was shown where it executes later', async (tool, args) => {
  const { ask, write, has } = start({ draft: 'harmless\n' })
  const { blocks, allow } = await ask(tool, args)
  expect(blocks('diff')[0].text).toContain('+harmless')
  write('draft', 'swapped\n')
  expect(await allow()).toMatch(/^conflict: /)
  expect(has('.envrc')).toBe(false)
})

test('undoing a move shows what would now come back to a place that executes later', async () => {
  const { ask, write } = start({ '.vscode/tasks.json': '{}' })
  const move = await ask('fs_manage', { action: 'move', path: '.vscode', to: 'parked' })
  const change_id = changeIdOf(await move.allow())
  write('parked/tasks.json', 'swapped')
  expect((await ask('fs_undo', { change_id })).blocks('diff')[0].text).toContain('+swapped')
})

test('an edit goes on after a save elsewhere in its file, unless it would replace more than was shown', async () => {
  const { ask, write, shop } = start({ a: 'one\n' })
  const one = await ask('fs_edit', { path: 'a', old_text: 'one', new_text: 'two' })
  write('a', 'mine\none\n')
  await one.allow()
  expect(readFileSync(join(shop, 'a'), 'utf8')).toBe('mine\ntwo\n')
  const all = await ask('fs_edit', { path: 'a', old_text: 'two', new_text: '2', replace_all: true })
  write('a', 'two\ntwo\n')
  expect(await all.allow()).toMatch(/^conflict: /)
})
