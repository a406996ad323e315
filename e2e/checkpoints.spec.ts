import { existsSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { expect } from '@playwright/test'
import { SCRIPTED, steps, watchRuns } from './fixtures/runs.ts'
import { test } from './support/test.ts'

test('a checkpoint that fails is shown, and one that works is out of reach and restored only on record', async ({
  drawbridge,
}) => {
  const store = drawbridge.write(join(drawbridge.data, 'checkpoints.db'), 'This is no database. '.repeat(50))
  const made = join(drawbridge.project, 'made')
  const mcp = await drawbridge.start({ agents: { scripted: SCRIPTED } })

  await test.step('with a damaged store, the call goes ahead and the window says why there is no checkpoint', async () => {
    const call = mcp.ok('shell_exec', { command: 'echo hi' })
    await drawbridge.answer('Allow this folder')
    expect((await call).stdout).toBe('hi\n')
    await expect(drawbridge.page.getByText('There is no checkpoint of ~/shop').first()).toBeVisible()
    await expect(drawbridge.page.getByText(/checkpoints\.db cannot be opened/).first()).toBeVisible()
    rmSync(store)
  })

  await test.step('an agent run starts with a checkpoint, which a client cannot read', async () => {
    const prompt = steps({ sh: 'echo hi >made' })
    const { run_id } = await mcp.ok('agent_start', { agent: 'scripted', cwd: drawbridge.project, prompt })
    await watchRuns(drawbridge).until(run_id, 'idle')
    await drawbridge.open('Changes')
    await expect(drawbridge.page.getByRole('combobox', { name: 'Checkpoint' })).toContainText(
      'before the run of',
    )
    await expect(drawbridge.page.getByRole('list', { name: 'Changed files' })).toContainText(/made.*Added/)
    expect(existsSync(store)).toBe(true)
    expect(await mcp.ok('shell_exec', { command: `test -e ${store}` })).toMatchObject({ exit_code: 1 })
    expect((await mcp.call('fs_read', { path: store })).text).toMatch(/^denied:/)
  })

  await test.step('a restore that cannot be recorded does nothing', async () => {
    const restore = drawbridge.page.getByRole('button', { name: 'Restore', exact: true })
    const lock = new DatabaseSync(join(drawbridge.data, 'audit.db'), { timeout: 5000 })
    lock.exec('BEGIN IMMEDIATE')
    await restore.click()
    await expect(drawbridge.page.getByText('The restore failed')).toBeVisible()
    expect(existsSync(made)).toBe(true)
    lock.close()
    await restore.click()
    await expect.poll(() => existsSync(made)).toBe(false)
  })
})
