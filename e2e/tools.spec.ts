import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, mergeTests } from '@playwright/test'
import { PNG } from 'pngjs'
import { sample } from '../main/features/files/documents/documents.fixture.ts'
import { refOf, test as withBrowser } from './fixtures/browsing.ts'
import { refIn, test as withDesk } from './fixtures/gui-accessible.ts'
import { SCRIPTED, steps } from './fixtures/runs.ts'
import { toolsPage } from './fixtures/tools-page.ts'
import { gapsIn } from './fixtures/whole-result.ts'
import { ROOT } from './support/drawbridge.ts'

const test = mergeTests(withBrowser, withDesk)

test('every built-in tool is listed in under 20 KB, is documented, and tells all in its text and in its fields', async ({
  begin,
  desk,
  drawbridge,
  session,
  site,
}, { config }) => {
  test.slow()
  const mcp = await begin({
    strictApprovals: false,
    agents: { scripted: SCRIPTED },
    credentials: {
      forge: { hosts: ['forge.test'], env: 'FORGE_TOKEN', allow: 'read', from: { command: ['true'] } },
    },
    allowlist: {
      sites: ['shop.test', 'shop.localhost'].map((host) => site.at(host, '/*')),
      apps: ['/usr/bin/xev', '/usr/bin/mousepad'],
      commands: ['make'],
    },
  })
  const names = async () => (await mcp.client.listTools()).tools.map(({ name }) => name).sort()
  await expect.poll(names).toEqual(expect.arrayContaining(['agent_start', 'browser_open', 'gui_act']))

  await test.step('the list', async () => {
    const listed = await mcp.client.listTools()
    expect(Buffer.byteLength(JSON.stringify(listed))).toBeLessThan(20_000)
    const page = join(ROOT, 'docs/tools.md')
    if (config.updateSnapshots === 'changed') writeFileSync(page, toolsPage(listed.tools))
    expect(toolsPage(listed.tools)).toBe(readFileSync(page, 'utf8'))
  })

  const [used, gaps] = [new Set(), []]
  /** @param earlier What the client has read before, where the text gives only the changes to that. */
  async function use(tool, args = {}, earlier = '') {
    const result = await mcp.call(tool, args)
    expect(result.isError, result.text).toBe(false)
    used.add(tool)
    gaps.push(...gapsIn(tool, { ...args, earlier }, result))
    return result.fields
  }

  await test.step('files', async () => {
    drawbridge.write('.gitignore', 'build\n')
    drawbridge.write('build/out.js', '')
    drawbridge.write('logo.png', PNG.sync.write(new PNG({ width: 2, height: 2 })))
    drawbridge.write('data.bin', '\0\0')
    await use('fs_write', { path: 'src/list.txt', content: 'apple\nbanana\ncherry\n' })
    await use('fs_edit', { path: 'src/list.txt', old_text: 'apple', new_text: 'apricot' })
    await use('fs_patch', { patch: '--- /dev/null\n+++ b/empty.txt\n@@ -0,0 +1 @@\n+date\n' })
    const { change_id } = await use('fs_manage', { action: 'move', path: 'empty.txt', to: 'date.txt' })
    await use('fs_undo', { change_id })
    for (const page of [{}, { offset: -2, limit: 1 }, { offset: 9 }])
      await use('fs_read', { path: 'src/list.txt', ...page })
    for (const path of ['logo.png', 'data.bin']) await use('fs_read', { path })
    await use('fs_list', { depth: 2 })
    await use('fs_search', { pattern: 'banana', context: 1 })
    await use('fs_search', { pattern: 'quince' })
    for (const name of ['report.pdf', 'locked.zip']) drawbridge.write(name, sample(name))
    const cells = [{ cell_type: 'markdown', source: 'Quinces' }]
    drawbridge.write('notes.ipynb', JSON.stringify({ cells, nbformat: 4 }))
    await use('fs_read', { path: 'report.pdf', page: 1, limit: 2 })
    await use('fs_read', { path: 'notes.ipynb' })
    expect((await use('fs_search', { pattern: 'Quinces ship' })).matches).toMatchObject([
      { within: 'Page 2' },
    ])
  })

  await test.step('commands', async () => {
    await use('shell_exec', { command: 'echo out; echo err >&2; exit 3' })
    const { job_id } = await use('job_start', { command: 'echo ready; sleep 600' })
    await use('job_read', { job_id, wait_for: 'ready' })
    const { pty_id } = await use('pty_start', { command: 'cat' })
    await use('pty_write', { pty_id, text: 'hello\n', wait_for: 'hello' })
    await use('pty_resize', { pty_id, cols: 60, rows: 10 })
    await use('pty_read', { pty_id })
    await use('job_kill', { job_id })
    await use('job_list')
    await use('pty_close', { pty_id })
  })

  await test.step('agents', async () => {
    const { run_id } = await use('agent_start', {
      agent: 'scripted',
      cwd: '~/shop',
      prompt: steps({ sh: 'echo hi' }),
    })
    await use('agent_read', { run_id, timeout_ms: 40_000 })
    await use('agent_send', { run_id, message: 'More' })
    await use('agent_list')
    await use('agent_stop', { run_id })
  })

  await test.step('the browser', async () => {
    const { tab_id, snapshot } = await use('browser_open', { url: site.at('shop.test') })
    await use('browser_act', { tab_id, action: 'click', ref: refOf(snapshot, 'Buy') }, snapshot.split('\n'))
    await use('browser_act', {
      tab_id,
      steps: [
        { action: 'hover', ref: refOf(snapshot, 'Buy') },
        { action: 'press', text: 'Shift+Tab' },
      ],
      changes_only: true,
    })
    for (const part of [{}, { find: 'buy' }]) await use('browser_snapshot', { tab_id, ...part })
    await use('browser_act', { tab_id, action: 'navigate', url: site.at('shop.test', '/noisy') })
    await use('browser_logs', { tab_id })
    await use('browser_act', { tab_id, action: 'back' })
    await use('browser_screenshot', { tab_id })
    await use('browser_tabs')
    await use('browser_file', {
      tab_id,
      action: 'download',
      url: site.at('shop.localhost', '/report'),
      path: 'report.dat',
      changes_only: true,
    })
    await use('browser_close', { tab_id })
  })

  await test.step('the desktop', async () => {
    const { id: window_id } = await desk.openRecorder()
    await use('gui_windows')
    await use('gui_act', { window_id, steps: [{ type: 'a' }] })
    expect(await use('gui_screenshot', { window_id })).toMatchObject({
      steps_done: 0,
      width: expect.any(Number),
      height: expect.any(Number),
    })
    const codex = await drawbridge.pair('codex-mcp-client')
    for (const result of [
      await mcp.call('gui_screenshot', { window_id, picture_only: true }),
      await codex.call('gui_screenshot', { window_id }),
    ]) {
      expect(result.content.map(({ type }) => type)).toEqual(['text', 'image'])
      expect(result.structuredContent).toBeUndefined()
    }
    await session.startAccessibility()
    const launching = use('gui_launch', { app: 'mousepad' })
    await drawbridge.answer('Allow once')
    const [editor] = (await launching).windows
    await session.launchedPid()
    await expect
      .poll(async () => (await mcp.call('gui_snapshot', { window_id: editor.window_id })).isError)
      .toBe(false)
    const { snapshot } = await use('gui_snapshot', { window_id: editor.window_id })
    const steps = [{ set: refIn(snapshot, 'textbox'), to: 'a' }]
    await use('gui_act', { window_id: editor.window_id, steps, snapshot: true })
  })

  await test.step('access', async () => {
    const asking = use('request_access', { purpose: 'Tidy up', folder: '~/shop' })
    await drawbridge.answer('Allow this task')
    await asking
    await use('bridge_status')
    await use('audit_tail', { limit: 3 })
  })

  expect(gaps).toEqual([])
  expect([...used].sort()).toEqual(await names())
})
