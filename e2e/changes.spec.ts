import { execFileSync } from 'node:child_process'
import { appendFileSync, existsSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { expect } from '@playwright/test'
import { SCRIPTED, steps, watchRuns } from './fixtures/runs.ts'
import { test } from './support/test.ts'
import { Tmux } from './support/tmux.ts'

const GIT = 'git -c user.name=Test -c user.email=test@example.com'
const CART = Array.from({ length: 30 }, (_, index) => `export const price${index} = ${index}\n`).join('')

function helpers(drawbridge) {
  const { project, home } = drawbridge
  const button = (name, within = drawbridge.page) => within.getByRole('button', { name, exact: true })
  return {
    button,
    read: (name) => (existsSync(join(project, name)) ? readFileSync(join(project, name), 'utf8') : null),
    own: (script) =>
      execFileSync('/bin/sh', ['-ec', script], {
        cwd: project,
        env: { HOME: home, PATH: drawbridge.env.PATH, GIT_CONFIG_NOSYSTEM: '1' },
        encoding: 'utf8',
      }),
    row: (hasText) =>
      drawbridge.page.getByRole('list', { name: 'Changed files' }).getByRole('listitem').filter({ hasText }),
    async undoTicked(label = "Undo the client's changes") {
      await button(label).click()
      await button('Undo changes').click()
    },
  }
}

test('taking back a client’s work never costs the user theirs', async ({ drawbridge }, testInfo) => {
  const { button, read, own, row, undoTicked } = helpers(drawbridge)
  const files = { '.gitignore': '.env\n', '.env': 'KEY=1\n', 'src/cart.ts': CART, 'README.md': 'A shop\n' }
  for (const [name, content] of Object.entries(files)) drawbridge.write(name, content)
  own(`git init -qb main; git add -A; ${GIT} commit -qm First`)
  const mcp = await drawbridge.start({ strictApprovals: false, agents: { scripted: SCRIPTED } })
  const { page } = drawbridge
  const run = async (command) =>
    expect(await mcp.ok('shell_exec', { command })).toMatchObject({ exit_code: 0 })
  const count = page.getByRole('link', { name: 'Changes' }).locator('.sidebar-count')
  const mine = CART.replace('= 15', '= 1500')

  await test.step('with Strict off, the client and the user take turns', async () => {
    await run(`git checkout -qb prices; sed -i 's/= 1$/= 10/; s/= 28/= 280/' src/cart.ts; echo KEY=2 >.env
      ${GIT} commit -qam 'Raise prices'`)
    own("sed -i 's/= 15/= 1500/' src/cart.ts; echo mine >notes.txt; echo By me >README.md")
    for (const path of ['one.txt', 'two.txt', 'three.txt'])
      await mcp.ok('fs_write', { path, content: 'new\n' })
    await run('rm README.md')
    const unconfined = mcp.ok('shell_exec', { command: 'echo outside', unconfined: true })
    await drawbridge.answer('Allow once')
    await unconfined
  })

  await test.step('the page says what lasts, and who did what', async () => {
    await expect(count).toHaveAttribute('data-count', '6')
    await drawbridge.open('Changes')
    await expect(page.getByRole('list', { name: 'Cannot be taken back' })).toContainText(
      /· Done.*echo outside.*Unconfined/s,
    )
    await expect(page.getByRole('heading', { name: '~/shop' })).toBeVisible()
    await expect(row('Switched from main to prices')).toContainText('Raise prices')
    await expect(page.getByRole('checkbox', { name: '.env' })).toBeChecked()
    await expect(page.getByRole('checkbox', { name: 'notes.txt' })).not.toBeChecked()
    await expect(row('price28').locator('[data-token="hljs-keyword"]').first()).toHaveText('export')
    await page.screenshot({ path: testInfo.outputPath('top.png') })
    await page.getByRole('radio', { name: 'Side by side' }).check()
    await row('price28').scrollIntoViewIfNeeded()
    await page.screenshot({ path: testInfo.outputPath('diff.png') })
  })

  await test.step('a double click undoes one file, and a hunk goes alone', async () => {
    await button('Undo', row('one.txt')).dblclick({ delay: 150 })
    await expect(row('one.txt')).toHaveCount(0)
    await button('Undo hunk', row('price28')).last().click()
    await expect.poll(() => read('src/cart.ts')).toBe(mine.replace('= 1\n', '= 10\n'))
    await expect(row('price28')).toHaveCount(0)
    expect(['one.txt', 'two.txt', 'three.txt'].map(read)).toEqual([null, 'new\n', 'new\n'])
  })

  await test.step('the undo leaves the user’s work, and refuses a file that was edited since it was shown', async () => {
    await button("Undo the client's changes").click()
    appendFileSync(join(drawbridge.project, 'two.txt'), 'mine too\n')
    await button('Undo changes').click()
    await expect(page.getByRole('status').filter({ hasText: 'Undid' })).toContainText(
      /left 1.*two\.txt: It has changed since it was shown/,
    )
    const expected = { ...files, 'src/cart.ts': mine, 'README.md': 'By me\n', 'notes.txt': 'mine\n' }
    for (const [name, content] of Object.entries(expected)) expect(read(name), name).toBe(content)
    expect(['two.txt', 'three.txt'].map(read)).toEqual(['new\nmine too\n', null])
    expect(own('git branch; git log --format=%s; git diff --cached')).toBe('* main\nFirst\n')
    await expect(row('two.txt').first()).toContainText('Conflict')
    await page.screenshot({ path: testInfo.outputPath('undone.png') })
    await button('Bring them back').click()
    await expect.poll(() => read('.env')).toBe('KEY=2\n')
    await expect(page.getByText(/^Brought back/)).toBeVisible()
    expect(own('git log --format=%s')).toBe('Raise prices\nFirst\n')
  })

  await test.step('once that is reviewed, a run’s changes are one group, which no client can read', async () => {
    await button('Mark as reviewed').click()
    await expect(page.getByText('No file changes to review')).toBeVisible()
    await expect(count).not.toHaveAttribute('data-count')
    const prompt = steps({ sh: 'echo 1 >made; echo 2 >also' })
    const { run_id } = await mcp.ok('agent_start', { agent: 'scripted', cwd: drawbridge.project, prompt })
    await watchRuns(drawbridge).until(run_id, 'idle')
    const store = join(drawbridge.data, 'checkpoints.db')
    await run(`! test -e ${store}`)
    expect((await mcp.call('fs_read', { path: store })).text).toMatch(/^denied:/)
    await expect(row(/made|also/)).toHaveCount(2)
    await expect(button("Undo the client's changes")).toBeDisabled()
    await page.getByRole('checkbox', { name: /^All changes by .*during the run/ }).check()
  })

  await test.step('an undo that cannot be recorded does nothing', async () => {
    const lock = new DatabaseSync(join(drawbridge.data, 'audit.db'), { timeout: 5000 })
    lock.exec('BEGIN IMMEDIATE')
    await undoTicked()
    await expect(page.getByText('The undo failed')).toBeVisible()
    expect(read('made')).toBe('1\n')
    lock.close()
    await undoTicked()
    await expect.poll(() => ['made', 'also'].map(read)).toEqual([null, null])
  })
})

test('a damaged store is shown, and what a job wrote before a crash is not called the user’s @slow', async ({
  drawbridge,
}) => {
  const { row, read } = helpers(drawbridge)
  const store = drawbridge.write(join(drawbridge.data, 'checkpoints.db'), 'This is no database. '.repeat(50))
  const mcp = await drawbridge.start()
  const call = mcp.ok('shell_exec', { command: 'echo hi' })
  await expect(drawbridge.requests()).toContainText('except in files over 20 MB')
  await drawbridge.answer('Allow this folder')
  expect((await call).stdout).toBe('hi\n')
  await expect(drawbridge.page.getByText('There is no checkpoint of ~/shop').first()).toBeVisible()
  await expect(drawbridge.page.getByText(/checkpoints\.db cannot be opened/).first()).toBeVisible()

  rmSync(store)
  const [{ id: clientId }] = (await drawbridge.state()).clients
  await drawbridge.send('grant.giveFolder', { clientId, path: drawbridge.project, hours: 1 })
  await mcp.ok('job_start', { command: 'until test -e go; do sleep 0.05; done; echo late >late; sleep 600' })
  drawbridge.write('go', '')
  await expect.poll(() => read('late')).toBe('late\n')
  await drawbridge.quit('SIGKILL')
  await drawbridge.launch()
  await drawbridge.open('Changes')
  await expect(row('late')).toBeVisible()
  await expect(
    drawbridge.page.getByRole('checkbox', { name: /^All changes by Unknown author/ }).first(),
  ).toBeVisible()
})

test('work is undone by step and by folder, in each of two projects, and a run is one group @slow', async ({
  drawbridge,
}, testInfo) => {
  test.setTimeout(180_000)
  const { button, read, row, undoTicked } = helpers(drawbridge)
  const blog = dirname(drawbridge.write(join(drawbridge.home, 'blog/post.md'), 'Mine\n'))
  const folders = [drawbridge.project, blog].map((path) => ({ path, access: 'write' }))
  const mcp = await drawbridge.start({ strictApprovals: false, allowlist: { folders } })
  const { page } = drawbridge
  const step = (hasText) =>
    page.getByRole('list', { name: 'Steps' }).getByRole('listitem').filter({ hasText })
  await mcp.ok('shell_exec', { command: 'echo Theirs >post.md', cwd: blog })
  for (const command of [
    'mkdir -p src/deep; touch src/a src/deep/b',
    'touch one',
    'touch two',
    'touch three',
  ])
    await mcp.ok('shell_exec', { command, cwd: drawbridge.project })
  await drawbridge.open('Changes')

  await button('All after it', step('touch two')).click()
  await undoTicked('Undo the later changes')
  await expect.poll(() => ['one', 'two', 'three'].map(read)).toEqual(['', '', null])
  await button('This step', step('touch one')).click()
  await undoTicked('Undo this step')
  await expect.poll(() => ['one', 'two'].map(read)).toEqual([null, ''])
  await button('Show all work').click()
  await page.screenshot({ path: testInfo.outputPath('steps.png') })
  await button('Undo folder').first().click()
  await button('Undo changes').click()
  await expect.poll(() => readdirSync(drawbridge.project)).toEqual(['two'])

  await button('Review', page.getByRole('list', { name: 'Also unreviewed' })).click()
  await expect(row('post.md')).toBeVisible()
  await undoTicked()
  await expect.poll(() => read('../blog/post.md')).toBe('Mine\n')
  await button('Mark as reviewed').click()
  await expect(page.getByRole('heading', { name: '~/shop' })).toBeVisible()

  using terminal = new Tmux(drawbridge, {})
  const run = terminal.start("drawbridge run -- sh -c 'touch made also'")
  await drawbridge.answer('Allow this task')
  expect(await run.ended()).toBe(0)
  await page.getByRole('checkbox', { name: /^All changes by .*during the run/ }).check()
  await page.emulateMedia({ colorScheme: 'dark' })
  await page.screenshot({ path: testInfo.outputPath('run.png') })
  await undoTicked()
  await expect.poll(() => readdirSync(drawbridge.project)).toEqual([])
})
