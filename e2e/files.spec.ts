import { existsSync, readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { test } from './support/test.ts'

const textOf = (path) => readFileSync(path, 'utf8')

test('a client finds, reads and changes files, and the user takes a change back after a restart', async ({
  drawbridge,
}) => {
  drawbridge.write('.gitignore', 'dist\n')
  drawbridge.write('dist/cart.js', 'const tax = 0\n')
  const cart = drawbridge.write(
    'src/cart.js',
    'const tax = 0\r\nconst fee = 0\r\nconst tip = 0\r\nconst cut = 0',
  )
  const mcp = await drawbridge.start({ strictApprovals: false })

  await test.step('list, search and read', async () => {
    expect((await mcp.ok('fs_list', { depth: 2 })).entries.map(({ name }) => name)).toEqual([
      '.gitignore',
      'src',
      'src/cart.js',
    ])
    expect((await mcp.call('fs_search', { path: '~/shop', pattern: 'tax' })).text).toBe(
      'src/cart.js:1:const tax = 0',
    )
    expect((await mcp.ok('fs_read', { path: cart, offset: 4 })).content).toBe('const cut = 0')
    drawbridge.write('dot.png', Buffer.from('89504e470d0a1a0a', 'hex'))
    expect((await mcp.call('fs_read', { path: 'dot.png' })).content[0]).toMatchObject({ type: 'image' })
  })

  await test.step('four edits at once, then a patch and its undo', async () => {
    const names = ['tax', 'fee', 'tip', 'cut']
    await Promise.all(
      names.map((name) =>
        mcp.ok('fs_edit', { path: cart, old_text: `${name} = 0`, new_text: `${name} = 1` }),
      ),
    )
    const edited = names.map((name) => `const ${name} = 1`).join('\r\n')
    expect(textOf(cart)).toBe(edited)
    const patch = '--- a/cart.js\n+++ b/cart.js\n@@ -2 +2 @@\n-const fee = 1\n+const fee = 2\n'
    const { change_id } = await mcp.ok('fs_patch', { patch, cwd: 'src' })
    expect(textOf(cart)).toBe(edited.replace('fee = 1', 'fee = 2'))
    await mcp.ok('fs_undo', { change_id })
    expect(textOf(cart)).toBe(edited)
  })

  await test.step("the shell and the file tools share the client's /tmp", async () => {
    await mcp.ok('shell_exec', { command: 'echo shared > /tmp/note' })
    await mcp.ok('fs_manage', { action: 'move', path: '/tmp/note', to: 'note' })
    expect(textOf(join(drawbridge.project, 'note'))).toBe('shared\n')
  })

  const before = textOf(cart)
  const { change_id: id } = await mcp.ok('fs_write', { path: cart, content: 'overwritten by mistake\n' })

  await test.step('the log has the change and not its content', async () => {
    await expect.poll(() => JSON.stringify(drawbridge.events())).toContain(id)
    expect(JSON.stringify(drawbridge.events())).not.toContain('by mistake')
  })

  await test.step('the user sees the diff and undoes it, which is recorded', async () => {
    await drawbridge.restart()
    expect(await drawbridge.send('change.get', { id })).toMatchObject({
      canUndo: true,
      paths: [cart],
      diff: expect.stringContaining('+overwritten by mistake'),
    })
    await drawbridge.send('change.undo', { id })
    expect(textOf(cart)).toBe(before)
    expect(drawbridge.events().filter(({ kind }) => kind === 'user')).toMatchObject([
      { summary: 'Undo the change of ~/shop/src/cart.js' },
    ])
    drawbridge.write(cart, 'saved since')
    expect((await drawbridge.send('change.get', { id })).canUndo).toBe(false)
    await expect(drawbridge.send('change.undo', { id })).rejects.toThrow(/^conflict:/)
    expect(textOf(cart)).toBe('saved since')
  })
})

test('a request shows what a file tool will do, and only that is done', async ({ drawbridge }, testInfo) => {
  const notes = drawbridge.write('notes.txt', 'one\ntwo\n')
  const mcp = await drawbridge.start()

  await test.step('a write shows its diff', async () => {
    const call = mcp.ok('fs_write', { path: notes, content: 'one\nthree\n' })
    await expect(drawbridge.requests('write ~/shop/notes.txt')).toContainText(/two.*three/s)
    await drawbridge.page.screenshot({ path: testInfo.outputPath('write.png') })
    expect(textOf(notes)).toBe('one\ntwo\n')
    await drawbridge.answer('Allow once')
    await call
    expect(textOf(notes)).toBe('one\nthree\n')
  })

  await test.step('a save while the request waits survives', async () => {
    const other = drawbridge.write('other.txt', 'old')
    const call = mcp.call('fs_write', { path: other, content: 'agent' })
    await expect(drawbridge.requests()).toContainText('agent')
    drawbridge.write(other, 'the user')
    await drawbridge.answer('Allow once')
    expect((await call).text).toMatch(/^conflict:/)
    expect(textOf(other)).toBe('the user')
  })

  await test.step('a symlink is asked about by its target', async () => {
    symlinkSync(drawbridge.write(join(drawbridge.home, 'diary'), 'private'), join(drawbridge.project, 'link'))
    const call = mcp.call('fs_read', { path: 'link' })
    await drawbridge.answer('Deny', 'read ~/diary')
    expect((await call).text).toMatch(/^denied:/)
  })

  await test.step('under a folder grant, a folder that would place an editor task still asks', async () => {
    const write = mcp.ok('fs_write', { path: 'x/tasks.json', content: '{}' })
    await drawbridge.answer('Allow this folder')
    await write
    const call = mcp.call('fs_manage', { action: 'move', path: 'x', to: '.vscode' })
    await expect(drawbridge.requests()).toContainText('.vscode/tasks.json is a file that executes later')
    await drawbridge.page.screenshot({ path: testInfo.outputPath('move.png') })
    await drawbridge.answer('Deny')
    expect((await call).text).toMatch(/^denied:/)
    expect(existsSync(join(drawbridge.project, '.vscode/tasks.json'))).toBe(false)
  })
})
