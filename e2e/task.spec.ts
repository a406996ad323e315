import { execFileSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { Axe } from './support/axe.ts'
import { freePort } from './support/free-port.ts'
import { test } from './support/test.ts'

const GIT = 'git -c user.name=Test -c user.email=test@example.com'
const PROJECT = {
  '.gitignore': '*.log\n',
  'NOTES.md': '# Notes\n',
  'src/total.mjs': 'export const total = (prices) => prices.reduce((sum, price) => sum - price, 0)\n',
  'test.mjs': `import assert from 'node:assert'
import { total } from './src/total.mjs'
assert.equal(total([2, 3]), 5)
`,
  'server.mjs': `import { createServer } from 'node:http'
import { total } from './src/total.mjs'
createServer((_, response) => response.end('total ' + total([2, 3]))).listen(process.argv[2], '127.0.0.1')
`,
}

test('a confined client does a whole task on one approval, and the user reviews it and takes it back', async ({
  drawbridge,
}, testInfo) => {
  for (const [name, content] of Object.entries(PROJECT)) drawbridge.write(name, content)
  const { project, home } = drawbridge
  const own = (script) =>
    execFileSync('/bin/sh', ['-ec', script], {
      cwd: project,
      env: { HOME: home, PATH: drawbridge.env.PATH },
      encoding: 'utf8',
      stdio: 'pipe',
    })
  own(`git init -q; git add -A; ${GIT} commit -qm First`)
  const diary = drawbridge.write(join(home, 'diary'), 'private')
  const read = (name) => (existsSync(join(project, name)) ? readFileSync(join(project, name), 'utf8') : null)
  const files = () => Object.fromEntries(Object.keys(PROJECT).map((name) => [name, read(name)]))
  const mcp = await drawbridge.start()
  const run = (command) => mcp.ok('shell_exec', { command })
  const button = (name) => drawbridge.page.getByRole('button', { name, exact: true })
  const rows = (hasText?) =>
    drawbridge.page.getByRole('list', { name: 'Changed files' }).getByRole('listitem').filter({ hasText })
  const undoAll = async () => {
    await button("Undo the client's changes").click()
    await button('Undo changes').click()
    await expect(drawbridge.page.getByText('No change is left to undo')).toBeVisible()
  }

  await test.step('it searches, runs the failing test, edits, and sees it pass', async () => {
    expect((await mcp.call('fs_search', { path: project, pattern: 'reduce' })).text).toContain('total.mjs')
    const failing = run('echo started >progress.txt; node test.mjs')
    await drawbridge.answer('Allow this folder')
    expect(await failing).toMatchObject({ exit_code: 1, stderr: expect.stringContaining('AssertionError') })
    await mcp.ok('fs_edit', { path: 'src/total.mjs', old_text: 'sum - price', new_text: 'sum + price' })
    expect(await run('node test.mjs >test.log')).toMatchObject({ exit_code: 0 })
    expect(await run(`cat ${diary}`)).toMatchObject({ exit_code: 1, stdout: '' })
  })

  await test.step('it starts the server and waits for the port', async () => {
    const port = await freePort()
    const { job_id } = await mcp.ok('job_start', { command: `node server.mjs ${port}` })
    expect(await mcp.ok('job_read', { job_id, wait_for_port: port, timeout_ms: 30_000 })).toMatchObject({
      running: true,
    })
    const asked = await run(
      `node -e "fetch('http://127.0.0.1:${port}').then((r) => r.text()).then(console.log)"`,
    )
    expect(asked.stdout).toBe('total 5\n')
    await mcp.ok('job_kill', { job_id })
  })

  await test.step('it drives a full-screen editor, and commits', async () => {
    const { pty_id } = await mcp.ok('pty_start', { command: 'vi -u NONE -N NOTES.md', wait_for: '# Notes' })
    const write = (input) => mcp.ok('pty_write', { pty_id, timeout_ms: 30_000, ...input })
    await write({ text: 'oTotals add up now.', keys: ['Escape'], wait_for: 'add up now' })
    expect(await write({ text: ':wq\n', wait_for: 'never' })).toMatchObject({ exit_code: 0 })
    expect(await run(`git add -A && ${GIT} commit -qm 'Add prices up'`)).toMatchObject({ exit_code: 0 })
    expect(own('git log --format=%s; git status --short')).toBe('Add prices up\nFirst\n')
  })

  await test.step('the user reviews it all as one diff', async () => {
    const { page } = drawbridge
    await drawbridge.open('Grants')
    await button('Review').click()
    await expect(rows()).toHaveText([
      /\.git.*Branch \w+ moved.*Add prices up/s,
      /progress\.txt.*Added.*\+started/,
      /test\.log.*Added/,
      /total\.mjs.*sum - price.*sum \+ price/,
      /NOTES\.md.*\+Totals add up now\./,
    ])
    await page.screenshot({ path: testInfo.outputPath('changes.png') })
    const { violations } = await new Axe(page).analyze()
    expect(violations.filter(({ impact }) => impact === 'serious' || impact === 'critical')).toEqual([])
  })

  await test.step('the user ticks what the terminal changed too, and takes it all back', async () => {
    await drawbridge.page.getByRole('checkbox', { name: /^All changes by Unknown author/ }).check()
    await undoAll()
    expect([files(), read('progress.txt')]).toEqual([PROJECT, null])
    expect(own('git log --format=%s; git status --short')).toBe('First\n')
    expect(drawbridge.events().find(({ kind }) => kind === 'user').summary).toBe('Undo 5 changes in ~/shop')
  })

  await test.step('after rm -rf, the kill switch and a restart, the folder still comes back', async () => {
    await run('rm -rf ./* .git .gitignore; mkdir flood; cd flood; seq 3000 | xargs touch')
    await button('Disable everything').click()
    await expect(button('Enable')).toBeVisible()
    await drawbridge.restart()
    await drawbridge.open('Changes')
    await expect(drawbridge.page.getByText('3,006 changes since')).toBeVisible()
    await drawbridge.page.getByLabel('Filter by path').fill('total')
    await expect(rows()).toHaveText([/total\.mjs.*Deleted/])
    await drawbridge.page.getByLabel('Filter by path').clear()
    await undoAll()
    expect([files(), existsSync(join(project, 'flood'))]).toEqual([PROJECT, false])
    expect(own('git fsck --no-dangling; git log --format=%s')).toBe('First\n')
    await drawbridge.page.screenshot({ path: testInfo.outputPath('restored.png') })
  })
})
