import { once } from 'node:events'
import { existsSync, mkdirSync, readdirSync, renameSync, statSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { Worker } from 'node:worker_threads'
import { expect, onTestFinished, test } from 'vitest'
import { fileTools } from '../files.fixture.ts'

/** One call of each kind, on the file `a` in a folder. */
const callsOn = (folder) => [
  ['fs_read', { path: `${folder}/a` }],
  ['fs_list', { path: folder }],
  ['fs_write', { path: `${folder}/new/b`, content: 'agent' }],
  ['fs_write', { path: `${folder}/a`, content: 'agent' }],
  ['fs_edit', { path: `${folder}/a`, old_text: 'secret', new_text: 'agent' }],
  ['fs_patch', { patch: '--- a/a\n+++ b/a\n@@ -1 +1 @@\n-secret\n+agent\n', cwd: folder }],
  ['fs_manage', { action: 'chmod', path: `${folder}/a`, to: '777' }],
  ['fs_manage', { action: 'copy', path: `${folder}/a`, to: 'copied' }],
  ['fs_manage', { action: 'move', path: `${folder}/a`, to: 'moved' }],
  ['fs_manage', { action: 'delete', path: `${folder}/a` }],
]

test('a symlink is judged by its target, and the answer is the same whether or not the file exists', async () => {
  const files = fileTools()
  mkdirSync(files.path('../outside'))
  symlinkSync('../outside', files.path('link'))
  const answers = () => Promise.all(callsOn('link').map((call) => files.call(...call)))
  const without = await answers()
  files.save('../outside/a', 'secret\n')
  expect(await answers()).toEqual(without)
  expect(new Set(without.map(({ code }) => code))).toEqual(new Set(['approval_pending']))
})

test('a folder that becomes a symlink after the decision leads nowhere', async () => {
  const files = fileTools({ '../outside/a': 'secret\n' })
  const { mode } = statSync(files.path('../outside/a'))
  for (const [index, [name, args]] of callsOn('dir/sub').entries()) {
    files.save('dir/sub/a', 'secret\n')
    files.save('../elsewhere/sub/a', 'secret\n')
    const meanwhile = () => {
      renameSync(files.path('dir'), files.path(`was-${index}`))
      symlinkSync('../elsewhere', files.path('dir'))
    }
    expect([name, (await files.call(name, args, { meanwhile })).code]).toEqual([name, 'conflict'])
    expect([files.names('../elsewhere'), files.text('../elsewhere/sub/a')]).toEqual([
      ['sub', 'sub/a'],
      'secret\n',
    ])
    expect(statSync(files.path('../elsewhere/sub/a')).mode).toBe(mode)
    renameSync(files.path('dir'), files.path(`link-${index}`))
  }
})

test.runIf(process.platform === 'linux')(
  'while a thread swaps a folder with a symlink, nothing outside is read or written',
  async () => {
    const files = fileTools({ 'dir/a': 'inside', '../outside/a': 'secret', '../outside/secret-name': '' })
    symlinkSync('../outside', files.path('link'))
    // The thread pauses now and then with the folder or the link in place. Without that, how often a call
    // finds the folder would depend on when a busy machine happens to interrupt the thread.
    const swap = `const { renameSync: move } = require('node:fs')
    const [dir, link, aside] = require('node:worker_threads').workerData
    const pause = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms)
    for (let swap = 0; ; swap++) {
      move(dir, aside); move(link, dir)
      if (swap % 16 === 0) pause(1)
      move(dir, link); move(aside, dir)
      if (swap % 16 === 15) pause(swap % 5)
    }`
    const swapper = new Worker(swap, { eval: true, workerData: ['dir', 'link', 'aside'].map(files.path) })
    onTestFinished(() => swapper.terminate())
    await once(swapper, 'online')

    const seen = { ok: 0, conflict: 0 }
    for (let round = 0; round < 300 || seen.ok < 20 || seen.conflict < 20; round++) {
      for (const call of [
        ['fs_read', { path: 'dir/a' }],
        ['fs_list', { path: 'dir' }],
        ['fs_edit', { path: 'dir/a', old_text: 's', new_text: 's+' }],
      ]) {
        const { code, text } = await files.call(...call)
        expect(text).not.toContain('secret')
        seen[code]++
      }
    }
    expect([files.names('../outside'), files.text('../outside/a')]).toEqual([['a', 'secret-name'], 'secret'])
  },
)

test('hidden files stay put and unseen when their folder is moved, copied or deleted', async () => {
  const files = fileTools({ 'config/keys/a': 'secret', 'config/b': 'b' })
  files.folders = [{ ...files.folders[0], hide: ['config/keys'] }]
  files.approves = true
  expect((await files.call('fs_manage', { action: 'move', path: 'config', to: 'open' })).code).toBe('denied')
  expect((await files.call('fs_manage', { action: 'delete', path: 'config' })).code).toBe('denied')
  expect((await files.must('fs_manage', { action: 'copy', path: 'config', to: 'open' })).text).toContain(
    'without 1 hidden entry',
  )
  expect(statSync(files.path('open/b')).nlink).toBe(1)
  expect([files.names('open'), files.text('config/keys/a')]).toEqual([['b'], 'secret'])
})

test('an undo cannot bring out a file that has been hidden since', async () => {
  const files = fileTools({ 'open/a': 'a', note: 'old' })
  const move = await files.must('fs_manage', { action: 'move', path: 'open', to: 'config' })
  const write = await files.must('fs_write', { path: 'note', content: 'new' })
  files.save('config/key', 'secret')
  files.folders = [{ ...files.folders[0], hide: ['config/key', 'note'] }]
  for (const { change_id } of [move, write])
    expect((await files.call('fs_undo', { change_id })).code).toBe('denied')
  expect(files.names()).toEqual(['config', 'config/a', 'config/key', 'note'])
})

test("with all of home allowed, Drawbridge's files and credential stores are out of every tool's reach", async () => {
  const files = fileTools({
    '../.ssh/id': 'secret',
    '../.drawbridge/note': 'secret',
    '../.config/gh/hosts': 'secret',
    '../.config/a': '',
  })
  files.folders = [{ path: files.world.paths.home, access: 'write', hide: [] }]
  files.approves = true
  const listed = await files.must('fs_list', { depth: 5, include_ignored: true })
  expect(listed.text).not.toMatch(/ssh|drawbridge|gh/)
  expect((await files.must('fs_search', { pattern: 'secret', include_ignored: true })).matches).toEqual([])
  expect((await files.call('fs_read', { path: '.drawbridge/note' })).code).toBe('denied')
  expect((await files.call('fs_read', { path: join(files.world.places.tmpOf('another'), 'a') })).code).toBe(
    'denied',
  )
  expect((await files.call('fs_manage', { action: 'move', path: '.config', to: 'x' })).code).toBe('denied')
  await files.must('fs_manage', { action: 'copy', path: '.config', to: 'x' })
  expect(files.names('../x')).toEqual(['a'])
})

test('a file that executes later is not put in place by way of its folder without asking', async () => {
  const files = fileTools({ 'x/tasks.json': '{}', 'y/a': '', 'plain.sh': '' })
  for (const action of ['move', 'copy']) {
    for (const to of ['.vscode', '.git', '.husky']) {
      expect((await files.call('fs_manage', { action, path: 'x', to })).code).toBe('approval_pending')
    }
  }
  const meanwhile = () => files.save('y/tasks.json', '{}')
  expect(
    (await files.call('fs_manage', { action: 'move', path: 'y', to: '.vscode' }, { meanwhile })).code,
  ).toBe('approval_pending')
  expect(existsSync(files.path('.vscode'))).toBe(false)

  symlinkSync('x', files.path('link'))
  expect((await files.call('fs_manage', { action: 'move', path: 'link', to: '.vscode' })).code).toBe(
    'approval_pending',
  )
  symlinkSync('plain.sh', files.path('.envrc'))
  expect((await files.call('fs_write', { path: '.envrc', content: 'x' })).code).toBe('approval_pending')

  for (const args of [
    { path: 'x', to: '.vscode' },
    { path: 'x/tasks.json', to: '.mcp.json' },
  ]) {
    expect(await files.preview('fs_manage', { action: 'copy', ...args })).toContainEqual({
      kind: 'diff',
      text: expect.stringMatching(/json\n@@.*\n\+\{\}/),
    })
  }
  files.approves = true
  files.asked.length = 0
  await files.must('fs_manage', { action: 'move', path: 'x', to: '.vscode' })
  expect(files.asked).toEqual([expect.stringContaining('.vscode/tasks.json is a file that executes later')])
})

test('an allowed folder cannot be moved or deleted, nor can a folder that holds one', async () => {
  const files = fileTools({ 'vendor/lib/a': '' })
  files.folders = [...files.folders, { path: files.path('vendor/lib'), access: 'read', hide: [] }]
  expect((await files.call('fs_manage', { action: 'delete', path: '.' })).code).toBe('denied')
  expect((await files.call('fs_manage', { action: 'move', path: 'vendor', to: 'x' })).code).toBe('denied')
})

test.runIf(process.platform === 'linux')(
  "/tmp is the client's own, as in its shell, and /proc is closed",
  async () => {
    const files = fileTools()
    await files.must('fs_write', { path: '/tmp/notes/a', content: 'mine' })
    expect(readdirSync(files.world.places.tmpOf('client'))).toEqual(['notes'])
    const confinement = { folders: files.folders, network: 'off' }
    expect((await files.world.run('cat /tmp/notes/a; ln -s /tmp/notes/a link', { confinement })).output).toBe(
      'mine',
    )
    expect((await files.must('fs_read', { path: 'link' })).content).toBe('mine')
    expect((await files.must('fs_search', { path: '/tmp/notes', pattern: 'mine' })).text).toBe('a:1:mine')
    expect((await files.call('fs_read', { path: '/tmp/notes/a' }, { clientId: 'another' })).code).toBe(
      'not_found',
    )
    expect((await files.call('fs_read', { path: '/tmp/notes/b' })).text).toMatch(/^\/tmp\/notes\/b does not/)
    files.approves = true
    expect((await files.call('fs_read', { path: '/proc/self/status' })).code).toBe('denied')
  },
)
