import { expect } from '@playwright/test'
import { SCRIPTED, steps, watchRuns } from './fixtures/runs.ts'
import { test } from './support/test.ts'

test.skip(process.platform !== 'linux', 'The limits of macOS are untested.')

test("a client's limits are set in the window, stop a runaway, and last across a restart", async ({
  drawbridge,
}) => {
  const mcp = await drawbridge.start({ strictApprovals: false })
  const { page } = drawbridge
  const button = (name) => page.getByRole('button', { name })
  const memory = page.getByLabel('Memory, in MB')

  await drawbridge.open('Clients')
  await button('Change limits…').click()
  await memory.fill('8 GB')
  await expect(page.getByRole('alert')).toContainText('whole number from 32')
  await memory.fill('9000000')
  await expect(button('Raise limits')).toBeEnabled()
  await page.screenshot({ path: test.info().outputPath('form.png') })
  await memory.fill('80')
  await button('Save limits').click()
  await expect(page.getByText('may use 80 MB of memory')).toBeVisible()
  await page.screenshot({ path: test.info().outputPath('clients.png') })

  // It bounds itself, at 120 MB and 8 seconds.
  const command = `head -c 3000000 /dev/zero > /tmp/big; node -e 'held = Buffer.alloc(120e6, 1); setTimeout(() => held, 8000)'`
  const { structuredContent } = await mcp.call('shell_exec', { command })
  expect(structuredContent.note).toMatch(/^Stopped by the memory limit of 80 MB.*Clients page/)
  await mcp.ok('job_start', { command })
  await drawbridge.open('Activity')
  await expect(page.getByText('Stopped by the memory limit of 80 MB').first()).toBeVisible()
  const use = page.getByRole('list', { name: 'Use' })
  await expect(use).toContainText('3 MB of 50 GB')
  await page.screenshot({ path: test.info().outputPath('activity.png') })
  await button('Empty store…').click()
  await button('Stop and empty').click()
  await expect(use).toContainText('0 MB of 50 GB')
  expect((await mcp.ok('shell_exec', { command: 'test -e /tmp/big || echo gone' })).stdout).toBe('gone\n')

  await drawbridge.restart()
  expect(Object.values((await drawbridge.state()).limits)).toMatchObject([{ inForce: { memoryMb: 80 } }])
})

test("an agent run has its starter's limits, and ends with the name of the one that it met", {
  tag: '@slow',
}, async ({ drawbridge }) => {
  const mcp = await drawbridge.start({ strictApprovals: false, agents: { scripted: SCRIPTED } })
  const [{ id }] = (await drawbridge.state()).clients
  await drawbridge.send('limits.set', { id, limits: { memoryMb: 150 } })
  // It bounds itself, at 200 MB and 8 seconds.
  const sh = `${process.execPath} -e 'held = Buffer.alloc(200e6, 1); setTimeout(() => held, 8000)'`
  const order = { agent: 'scripted', cwd: drawbridge.project, prompt: steps({ sh }) }
  const { run_id } = await mcp.ok('agent_start', order)
  await expect
    .poll(() => watchRuns(drawbridge).text(run_id), { timeout: 30_000 })
    .toContain('the memory limit of 150 MB')
  expect((await mcp.ok('shell_exec', { command: 'echo hi' })).stdout).toBe('hi\n')
})
