import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { test } from './support/test.ts'

test(
  "a task's folder outside the allowlist is guarded, closes with the task, and can be reviewed after a restart",
  {
    tag: '@slow',
  },
  async ({ drawbridge }, testInfo) => {
    test.setTimeout(180_000)
    const { home } = drawbridge
    const cwd = join(home, 'blog')
    const post = drawbridge.write(join(cwd, 'post.md'), 'draft\n')
    const envrc = drawbridge.write(join(cwd, '.envrc'), '')
    const env = { HOME: home, PATH: drawbridge.env.PATH, GIT_CONFIG_NOSYSTEM: '1' }
    execFileSync('git', ['init', '-q'], { cwd, env })
    await using server = createServer((_, response) => response.end('a theme')).listen(0, '127.0.0.1')
    await once(server, 'listening')
    const host = `localhost:${server.address().port}`
    await drawbridge.start()
    const mcp = await drawbridge.pair('Writer')
    const { id } = (await drawbridge.state()).clients.find(({ name }) => name === 'Writer')
    await drawbridge.send('client.update', { id, byHost: true })
    const settings = drawbridge.readSettings()
    const button = (name) => drawbridge.page.getByRole('button', { name, exact: true })
    const picture = (name) => drawbridge.page.screenshot({ path: testInfo.outputPath(`${name}.png`) })

    await test.step('the client works there and reaches its host, and the guards hold', async () => {
      const asked = mcp.ok('request_access', { purpose: 'Finish the post', folder: cwd, hosts: [host] })
      await expect(drawbridge.requests()).toContainText('for this client alone')
      await picture('card')
      await drawbridge.answer('Allow this task')
      await asked
      await mcp.ok('fs_edit', { path: post, old_text: 'draft', new_text: 'final' })
      const command = `echo planted >.envrc; git config alias.lg '!true'; curl -sS http://${host}/`
      expect(await mcp.ok('shell_exec', { cwd, command })).toMatchObject({ stdout: 'a theme' })
      expect([readFileSync(envrc, 'utf8'), drawbridge.readSettings()]).toEqual(['', settings])
      expect(readFileSync(join(cwd, '.git/config'), 'utf8')).not.toContain('alias')
    })

    await test.step('its end stops the job that holds the folder', async () => {
      const { job_id } = await mcp.ok('job_start', { cwd, command: 'touch started; sleep 600' })
      await expect.poll(() => existsSync(join(cwd, 'started'))).toBe(true)
      await drawbridge.open('Grants')
      await button('End task').click()
      await expect.poll(async () => (await mcp.ok('job_read', { job_id })).running).toBe(false)
      expect((await mcp.ok('bridge_status')).folders).toEqual([{ path: drawbridge.project, access: 'write' }])
    })

    await test.step('after a restart the user undoes the edit, answers the held change, and trusts the folder', async () => {
      await drawbridge.restart()
      const { page } = drawbridge
      await drawbridge.open('Changes')
      const held = page.getByRole('region', { name: 'Held changes' })
      await expect(held).toContainText(/~\/blog.*lg/s)
      const rows = page.getByRole('list', { name: 'Changed files' }).getByRole('listitem')
      await expect(rows.filter({ hasText: 'post.md' })).toContainText('Changed')
      await picture('changes')
      await button("Undo the client's changes").click()
      await button('Undo changes').click()
      await expect.poll(() => readFileSync(post, 'utf8')).toBe('draft\n')
      await drawbridge.send('held.discard', { id: (await drawbridge.send('held.list', {}))[0].id })
      await expect(held).toBeHidden()

      await drawbridge.open('Grants')
      const ended = page.getByRole('list', { name: 'Folders of ended tasks' })
      await expect(ended).toContainText('~/blog')
      await picture('ended')
      await button('Trust again').click()
      await expect(ended).toBeHidden()
    })
  },
)
