// A day's work under Strict, with no rule in the settings. `--update-snapshots` retakes the README's pictures of it.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { tabOf } from './fixtures/browsing.ts'
import { Chromium } from './fixtures/chromium.ts'
import { setUpProjects } from './fixtures/day-projects.ts'
import { test } from './fixtures/gui-desktop.ts'
import { startSite } from './fixtures/shop-site.ts'
import { ROOT } from './support/drawbridge.ts'
import { freePort } from './support/free-port.ts'
import { type Gitea, startGitea, WITHOUT_GITEA } from './support/gitea.ts'

test.skip(...WITHOUT_GITEA)
test.skip(process.platform !== 'linux', 'needs X11 and a network namespace')

/** Keeps the editor from starting a session bus and its services. */
const EDITOR_ALONE = ['DBUS_SESSION_BUS_ADDRESS=disabled:', 'GSETTINGS_BACKEND=memory', 'NO_AT_BRIDGE=1']

let gitea: Gitea
let site
let chromium: Chromium
test.beforeAll(async () => {
  ;[gitea, site] = await Promise.all([startGitea(), startSite()])
})
test.afterEach(() => chromium?.stop())
test.afterAll(() => Promise.all([gitea?.stop(), site?.stop()]))

test("a day's work takes two approvals", { tag: '@slow' }, async ({ drawbridge, desk }, testInfo) => {
  test.setTimeout(600_000)
  const { home, project } = drawbridge
  const { web, prices } = await setUpProjects(drawbridge, gitea)
  const from = { command: ['cat', drawbridge.write(join(home, '.forge-token'), gitea.token)] }
  const mcp = await drawbridge.start({
    credentials: { forge: { hosts: [gitea.host], env: 'FORGE_TOKEN', from } },
  })
  chromium = new Chromium(drawbridge)
  await drawbridge.send('browser.setHost', { folder: chromium.folder, isInstalled: true })
  chromium.start(site.at('shop.test', '/login'))
  await drawbridge.answer('Pair', 'browser profile')
  await expect.poll(() => site.hits).toContain('shop.test/')
  const afterPairing = drawbridge.events().length

  const shell = (name, command, more = {}) =>
    mcp.ok('shell_exec', { cwd: join(project, name), command, timeout_ms: 120_000, ...more })
  /** Gives what a command that must succeed has printed. */
  const run = async (...call: Parameters<typeof shell>) => {
    const result = await shell(...call)
    expect(result.exit_code, JSON.stringify(result)).toBe(0)
    return result.stdout + result.stderr
  }
  const edit = (path, old_text, new_text) =>
    mcp.ok('fs_edit', { path: join(project, path), old_text, new_text })
  const picture = async (name) => {
    const isForReadme = testInfo.config.updateSnapshots === 'changed'
    const path = isForReadme
      ? join(ROOT, `assets/screenshots/day-${name}.png`)
      : testInfo.outputPath(`${name}.png`)
    await drawbridge.page.mouse.move(0, 0)
    await drawbridge.page.screenshot({ path, animations: 'disabled' })
  }
  const approve = async (label, name) => {
    await expect(drawbridge.requests().getByRole('button', { name: label })).toBeEnabled({ timeout: 60_000 })
    await picture(name)
    await drawbridge.answer(label)
  }
  await drawbridge.page.setViewportSize({ width: 1200, height: 800 })

  await test.step('the first approval is the task', async () => {
    const asked = mcp.ok('request_access', {
      purpose: 'Fix the total in the cart and the tax, and open a pull request',
      folder: project,
      write_credentials: ['forge'],
      git: ['push', 'sign'],
      sites: [site.at('shop.test', '/*')],
      apps: ['mousepad'],
    })
    await drawbridge.open('Allowlist')
    await approve('Allow this task', 'task')
    await asked
    await drawbridge.open('Grants')
  })

  await test.step('install from the private registry, then fix, test and commit the Node project', async () => {
    await run('web', 'git switch -c totals && npm install')
    await edit('web/cart.js', 'item.cents', 'item.cents * item.count')
    expect(await run('web', 'npm test')).toMatch(/pass 1/)
    expect(await run('web', "git add -A && git commit -m 'Count each piece'")).toMatch(/pass 1/)
  })

  await test.step('fix, test and commit the Python project', async () => {
    await edit('prices/prices.py', '* 20', '* 120')
    await run('prices', 'git switch -c tax && pre-commit install && python3 -m unittest')
    expect(await run('prices', "git commit -am 'Add the tax'")).toMatch(/unit tests\.+Passed/)
  })

  await test.step('check the dev server in the browser', async () => {
    const port = await freePort()
    const { job_id } = await mcp.ok('job_start', {
      cwd: join(project, 'web'),
      command: `npm run dev ${port}`,
    })
    await mcp.ok('job_read', { job_id, wait_for_port: port })
    const { snapshot, tab_id } = await mcp.ok('browser_open', { url: `http://localhost:${port}/` })
    expect(snapshot).toContain('Total: 7.50')
    await mcp.ok('browser_close', { tab_id })
    await mcp.ok('job_kill', { job_id })
  })

  await test.step('the second approval is the rebase onto a commit that changes a hook', async () => {
    await run('web', 'git fetch')
    const { stderr, exit_code } = await shell('web', 'git rebase origin/main')
    expect(exit_code).not.toBe(0)
    const protected_files = JSON.parse(/protected_files: (\[.*\])/.exec(stderr)[1])
    const rebased = run('web', 'git rebase origin/main', { protected_files })
    await approve('Allow once', 'rebase')
    await rebased
    expect(await run('web', 'git commit --amend --no-edit')).toContain('The new hook ran')
  })

  await test.step('push both, open a pull request and poll it until it is merged', async () => {
    await run('web', 'git push -u origin totals')
    await run('prices', 'git push -u origin tax')
    expect(await web.git('log', '-2', '--format=%s', 'totals')).toBe('Count each piece\nChange the hook')
    expect(await web.git('cat-file', 'commit', 'totals')).toContain('BEGIN SSH SIGNATURE')
    expect(await prices.git('cat-file', 'commit', 'tax')).toMatch(/BEGIN SSH SIGNATURE.*Add the tax/s)

    const pulls = `/v1/repos/${web.path}/pulls`
    const curl = `curl -fsS -H "Authorization: token $FORGE_TOKEN" ${gitea.url}/api${pulls}`
    await run('web', `${curl} --json '{"title":"Count each piece","head":"totals","base":"main"}'`)
    const poll = async () => JSON.parse(await run('web', `${curl}/1`))
    await expect.poll(poll, { timeout: 60_000 }).toMatchObject({ mergeable: true, merged: false })
    await expect(() => gitea.api('POST', `${pulls}/1/merge`, { Do: 'merge' })).toPass({ timeout: 60_000 })
    expect(await poll()).toMatchObject({ merged: true })
  })

  await test.step('fill in a form on a site where the user is signed in', async () => {
    const tab = tabOf(mcp, await mcp.ok('browser_open', { url: site.at('shop.test') }))
    expect(tab.snapshot).toContain('Signed in')
    await tab.act('click', 'link "Form"', { wait_for: 'Gift' })
    await tab.act('fill', 'textbox "Name"', { text: 'Test order' })
    expect(await tab.act('click', 'button "Order"', { wait_for: 'Ordered' })).toContain('Ordered Test order')
  })

  await test.step('type and save in a desktop editor', async () => {
    const notes = drawbridge.write(join(home, 'notes.txt'), '')
    desk.start('env', [...EDITOR_ALONE, 'mousepad', '--disable-server', notes])
    await expect.poll(() => desk.find('.*notes.txt - Mousepad'), { timeout: 60_000 }).toHaveLength(1)
    const { window_id } = (await mcp.ok('gui_windows')).windows.find(({ app }) => app.endsWith('/mousepad'))
    await mcp.ok('gui_screenshot', { window_id })
    await mcp.ok('gui_act', { window_id, steps: [{ focus: true }, { type: 'Totals are fixed' }] })
    await mcp.ok('gui_act', { window_id, steps: [{ key: 'Ctrl+S' }] })
    await expect.poll(() => readFileSync(notes, 'utf8')).toContain('Totals are fixed')
  })

  await test.step('the log has two requests, one failed command and nothing unconfined', async () => {
    await drawbridge.open('Audit log')
    await expect(drawbridge.page.getByText(/mousepad/).first()).toBeVisible()
    await expect(drawbridge.page.getByText('A file that executes later changed')).toBeHidden()
    await picture('log')
    const day = drawbridge.events().slice(afterPairing)
    expect(day.filter(({ kind }) => kind === 'request').map(({ summary }) => summary)).toEqual([
      expect.stringContaining('task'),
      expect.stringContaining('changes protected files'),
    ])
    expect(day.filter(({ decision, outcome }) => decision === 'deny' || outcome === 'error')).toEqual([])
    expect(day.filter(({ kind }) => kind === 'exit')).toContainEqual(
      expect.objectContaining({ outcome: 'stopped' }),
    )
    const failed = day.filter(({ kind, detail }) => kind === 'result' && /"exit_code":[1-9]/.test(detail))
    expect(failed.map(({ summary }) => summary)).toHaveLength(1)
    const plans = day.map(({ detail }) => JSON.parse(detail)?.plan).filter((plan) => plan?.kind === 'command')
    expect(new Set(plans.map(({ confined }) => confined))).toEqual(new Set([true]))
    expect(drawbridge.readSettings().strictApprovals).not.toBe(false)
  })
})
