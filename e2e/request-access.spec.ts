import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import AxeBuilder from '@axe-core/playwright'
import { expect } from '@playwright/test'
import { test } from './fixtures/gui-desktop.ts'

test.skip(process.platform !== 'linux', 'needs X11')

test('a client works on one answer to its task, and a command that is answered late runs once', async ({
  desk,
  drawbridge,
}, testInfo) => {
  const { project } = drawbridge
  drawbridge.write('web/.git/HEAD', 'ref: refs/heads/main\n')
  drawbridge.write('web/.git/config', '[remote "origin"]\n\turl = git@forge.example:acme/web.git\n')
  drawbridge.write('web/.envrc', '')
  const mcp = await drawbridge.start()
  const { page } = drawbridge
  const app = await desk.openRecorder()
  const cwd = join(project, 'web')
  const button = (name) => page.getByRole('button', { name, exact: true })
  const picture = (name) => page.screenshot({ path: testInfo.outputPath(`${name}.png`) })

  await test.step('the user unticks a line, shortens the time and keeps the task', async () => {
    const asked = mcp.ok('request_access', {
      purpose: 'Fix the total in the cart',
      folder: cwd,
      hosts: ['registry.example'],
      git: ['push', 'sign'],
      apps: ['xev'],
    })
    const card = drawbridge.requests()
    await expect(card).toContainText("Purpose, in the client's own wordsFix the total in the cart")
    await card.getByRole('checkbox', { name: 'Sign commits' }).uncheck()
    await card.getByRole('combobox', { name: 'Time' }).selectOption('For 30 minutes')
    await card.getByRole('checkbox', { name: 'Keep for this project' }).check()
    await picture('card')
    await drawbridge.answer('Allow this task')
    const { not_granted, expires_at } = await asked
    expect(not_granted).toEqual(['Sign commits and tags in your name'])
    expect(Date.parse(expires_at)).toBeLessThanOrEqual(Date.now() + 30 * 60_000)
  })

  await test.step('commands write only the repository, whose guards hold, and the app takes several calls', async () => {
    await mcp.ok('shell_exec', { cwd, command: 'touch inside ../outside; echo planted >.envrc' })
    expect(['web/inside', 'outside'].map((name) => existsSync(join(project, name)))).toEqual([true, false])
    expect(readFileSync(join(cwd, '.envrc'), 'utf8')).toBe('')
    for (const type of ['a', 'b']) await mcp.ok('gui_act', { window_id: app.id, steps: [{ type }] })
    await expect.poll(app.keys).toEqual(['a', 'b'])
  })

  await test.step('its grants show and end together, and one click starts it again', async () => {
    await drawbridge.open('Grants')
    const live = page.getByRole('list', { name: 'Live grants' }).getByRole('listitem')
    await expect(live).toHaveCount(1)
    await picture('grants')
    expect((await new AxeBuilder({ page }).setLegacyMode().analyze()).violations).toEqual([])
    await button('End task').click()
    await expect(live).toHaveCount(0)
    await button('Start').click()
    await expect(live).toContainText('Fetch from and push to forge.example/acme/web')
    await button('End task').click()
    await expect(live).toHaveCount(0)
  })

  await test.step('a command whose call has gone runs as a job, once, and the client is told', async () => {
    const input = { cwd, command: 'echo ran >>runs; sleep 600' }
    const giveUp = new AbortController()
    const call = mcp.call('shell_exec', input, { signal: giveUp.signal })
    await expect(button('Allow this repository')).toBeVisible()
    giveUp.abort()
    await expect(call).rejects.toThrow()
    await expect(drawbridge.requests()).toContainText('Nobody is waiting')
    await picture('late')
    await drawbridge.answer('Run now as a job')
    await expect
      .poll(async () => (await mcp.ok('bridge_status')).late_answers)
      .toEqual([expect.stringContaining('job_id')])
    const { job_id } = await mcp.ok('shell_exec', input)
    expect((await mcp.ok('job_list')).jobs).toMatchObject([{ job_id, running: true }])
    await expect
      .poll(() => existsSync(join(cwd, 'runs')) && readFileSync(join(cwd, 'runs'), 'utf8'))
      .toBe('ran\n')
  })
})
