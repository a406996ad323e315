import { expect } from '@playwright/test'
import { ESCAPEES, escapees } from '../main/core/processes/escapees.fixture.ts'
import { test } from './support/test.ts'

test.skip(process.platform !== 'linux', 'Elsewhere, a process that leaves its session cannot be followed.')

/** Starts escapees from a confined command, a terminal and an unconfined job. Gives their states. */
async function unleash(drawbridge, mcp) {
  const crowds = [1, 2, 3].map(() => escapees(drawbridge.project))
  await mcp.ok('shell_exec', { command: crowds[0].command })
  await mcp.ok('pty_start', { command: `trap '' HUP; ${crowds[1].command}; echo up; sleep 120` })
  const unconfined = mcp.ok('job_start', { command: crowds[2].command, unconfined: true })
  await drawbridge.answer('Allow once')
  await unconfined
  const states = () => [...new Set(crowds.map(({ state }) => state()))]
  await expect.poll(states).toEqual(['running'])
  return { states, unconfined: crowds[2].command }
}

test('nothing outlives Disable, `drawbridge disable` with main frozen, or unpairing', async ({
  drawbridge,
}) => {
  const mcp = await drawbridge.start({ strictApprovals: false })
  const { page } = drawbridge
  const expectReport = async ({ unconfined }) => {
    const report = page.getByText(/Ended \d+ processes.*no process survived/)
    await expect(report).toBeVisible()
    expect(Number(/\d+/.exec(await report.textContent()))).toBeGreaterThanOrEqual(3 * ESCAPEES)
    await expect(page.locator('.stop-report-list')).toHaveText(unconfined)
    expect((await mcp.call('shell_exec', { command: 'true' })).text).toMatch(/^disabled:/)
  }
  const enable = async () => {
    await page.getByRole('button', { name: 'Enable', exact: true }).click()
    await expect(page.getByRole('button', { name: 'Disable everything' })).toBeVisible()
  }

  await test.step('Disable', async () => {
    const crowd = await unleash(drawbridge, mcp)
    await page.getByRole('button', { name: 'Disable everything' }).click()
    await expectReport(crowd)
    expect(crowd.states()).toEqual(['gone'])
    await enable()
  })

  await test.step('`drawbridge disable` while main is frozen', async () => {
    const crowd = await unleash(drawbridge, mcp)
    process.kill(drawbridge.pid, 'SIGSTOP')
    try {
      expect((await drawbridge.cli('disable')).code).toBe(0)
      await expect.poll(crowd.states).toEqual(['gone'])
    } finally {
      process.kill(drawbridge.pid, 'SIGCONT')
    }
    await expectReport(crowd)
    await enable()
  })

  await test.step("unpairing, which leaves another client's job alone", async () => {
    const [{ id }] = (await drawbridge.state()).clients
    const crowd = await unleash(drawbridge, mcp)
    const other = await drawbridge.pair('Other client')
    const { job_id } = await other.ok('job_start', { command: 'sleep 120' })
    await drawbridge.send('client.unpair', { id })
    await expect.poll(crowd.states).toEqual(['gone'])
    expect(await other.ok('job_read', { job_id })).toMatchObject({ running: true })
  })
})

test('nothing outlives Quit', async ({ drawbridge }) => {
  const crowd = await unleash(drawbridge, await drawbridge.start({ strictApprovals: false }))
  await drawbridge.quit()
  expect(crowd.states()).toEqual(['gone'])
})

test('nothing outlives a main that is killed', async ({ drawbridge }) => {
  const crowd = await unleash(drawbridge, await drawbridge.start({ strictApprovals: false }))
  await drawbridge.quit('SIGKILL')
  await expect.poll(crowd.states).toEqual(['gone'])
})
