import { existsSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { fileTools } from '../files.fixture.ts'
import { UndoStore } from './undo-store.ts'

const packOf = (files, id) => join(files.world.paths.data, 'undo/v1', id)

test('an undo works after a restart, only for its own client, only once, and can itself be undone', async () => {
  const files = fileTools({ a: 'old' })
  const { change_id } = await files.must('fs_write', { path: 'a', content: 'new' })
  files.restart()
  expect((await files.call('fs_undo', { change_id }, { clientId: 'another' })).code).toBe('not_found')
  expect((await files.call('fs_undo', { change_id: '../../settings.json' })).code).toBe('not_found')
  const undo = await files.must('fs_undo', { change_id })
  expect(files.text('a')).toBe('old')
  expect((await files.call('fs_undo', { change_id })).text).toContain('already been undone')
  await files.must('fs_undo', { change_id: undo.change_id })
  expect(files.text('a')).toBe('new')
})

test.each([
  ['written', ['fs_write', { path: 'dir/a', content: 'new' }], 'dir/a'],
  ['created', ['fs_write', { path: 'b', content: 'new' }], 'b'],
  ['deleted', ['fs_manage', { action: 'delete', path: 'dir' }], 'dir/a'],
  ['moved', ['fs_manage', { action: 'move', path: 'dir/a', to: 'b' }], 'b'],
  ['moved away', ['fs_manage', { action: 'move', path: 'dir/a', to: 'b' }], 'dir/a'],
  ['copied', ['fs_manage', { action: 'copy', path: 'dir', to: 'b' }], 'b/more'],
])('what was %s and has changed since is a conflict', async (_, call, saved) => {
  const files = fileTools({ 'dir/a': 'old' })
  const { change_id } = await files.must(...call)
  files.save(saved, 'own')
  const names = files.names()
  expect((await files.call('fs_undo', { change_id })).code).toBe('conflict')
  expect([files.names(), files.text(saved)]).toEqual([names, 'own'])
})

test('a folder that a write made stays if it holds other files by now', async () => {
  const files = fileTools()
  const { change_id } = await files.must('fs_write', { path: 'x/y/a', content: '' })
  files.save('x/b', '')
  await files.must('fs_undo', { change_id })
  expect(files.names()).toEqual(['x', 'x/b'])
})

test('any run of changes, undone in reverse, passes back through every state', async () => {
  const files = fileTools()
  const path = fc.constantFrom('a', 'b', 'a/a', 'a/b', 'b/a', 'b/a/a')
  const call = fc.oneof(
    fc.tuple(fc.constant('fs_write'), fc.record({ path, content: fc.constantFrom('', 'x', 'x\r\nx') })),
    fc.tuple(
      fc.constant('fs_edit'),
      fc.record({ path, old_text: fc.constant('x'), new_text: fc.constant('yx') }),
    ),
    fc.tuple(
      fc.constant('fs_manage'),
      fc.record({ action: fc.constantFrom('move', 'copy'), path, to: path }),
    ),
    fc.tuple(fc.constant('fs_manage'), fc.record({ action: fc.constantFrom('delete', 'mkdir'), path })),
    fc.tuple(
      fc.constant('fs_manage'),
      fc.record({ action: fc.constant('chmod'), path, to: fc.constant('750') }),
    ),
  )
  const state = () =>
    files.names().map((name) => {
      const stats = statSync(files.path(name))
      return [name, stats.mode, stats.isFile() && files.text(name)]
    })
  const property = fc.asyncProperty(fc.array(call, { minLength: 8, maxLength: 16 }), async (calls) => {
    for (const name of ['a', 'b']) rmSync(files.path(name), { recursive: true, force: true })
    const history = []
    for (const [name, args] of calls) {
      const before = state()
      const { change_id } = await files.call(name, args)
      if (change_id) history.unshift({ change_id, before })
      else expect(state()).toEqual(before)
    }
    for (const { change_id, before } of history) {
      await files.must('fs_undo', { change_id })
      expect(state()).toEqual(before)
    }
  })
  await fc.assert(property, { seed: 1, numRuns: 60 })
})

test('the store is private, and a damaged or later change is refused and kept', async () => {
  const files = fileTools({ a: 'old text' })
  const { change_id } = await files.must('fs_write', { path: 'a', content: 'new' })
  const pack = packOf(files, change_id)
  expect([pack, join(pack, '..')].map((path) => statSync(path).mode & 0o777)).toEqual([0o600, 0o700])
  const stored = readFileSync(pack, 'latin1')
  for (const [content, cause] of [
    [stored.replace('old text', 'odd text'), 'damaged'],
    [stored.slice(0, -9), 'damaged'],
    [stored.replace('"version":1', '"version":2'), 'later version'],
  ]) {
    writeFileSync(pack, content, 'latin1')
    expect((await files.call('fs_undo', { change_id })).text).toContain(cause)
    expect([files.text('a'), readFileSync(pack, 'latin1')]).toEqual(['new', content])
  }
})

test('the oldest changes are dropped by age, by count and by size', async () => {
  const files = fileTools()
  const ids = []
  for (const days of [8, 3, 2, 1]) {
    const { change_id } = await files.must('fs_write', { path: `${days}`, content: 'x'.repeat(10_000) })
    const then = Date.now() / 1000 - days * 86_400
    utimesSync(packOf(files, change_id), then, then)
    ids.push(change_id)
  }
  for (const [index, limits] of [{}, { count: 2 }, { bytes: 15_000 }].entries()) {
    await new UndoStore(files.world.paths.data, files.world.clock, limits).load()
    await expect.poll(() => ids.filter((id) => existsSync(packOf(files, id)))).toEqual(ids.slice(index + 1))
  }
  expect((await files.call('fs_undo', { change_id: ids[0] })).code).toBe('not_found')
})
