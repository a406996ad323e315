import { spawnSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { CLI } from './support/drawbridge.ts'
import { test } from './support/test.ts'

const SELF_TEST = { timeout: 60_000 }

test(
  'the self-test runs by itself after an update, and a broken guard ends confinement until it passes',
  { tag: '@slow' },
  async ({ drawbridge }, testInfo) => {
    test.slow()
    const file = join(drawbridge.data, 'self-test.json')
    const stored = () => JSON.parse(readFileSync(file, 'utf8'))
    const alone = await drawbridge.cli('doctor', '--self-test')
    expect(alone).toMatchObject({ code: 0, stdout: expect.stringMatching(/(\d+) of \1 steps passed/) })
    expect(alone.stdout).not.toContain(drawbridge.home)

    const passed = stored()
    drawbridge.write(file, JSON.stringify({ ...passed, installation: 'an earlier one' }))
    const mcp = await drawbridge.start({ strictApprovals: false })
    const { page } = drawbridge
    await drawbridge.open('Settings')
    await expect.poll(() => stored().installation, SELF_TEST).toBe(passed.installation)
    await expect(page.getByText(/steps passed\.$/).first()).toBeVisible()

    // This is what `doctor --self-test` leaves when it finds a guard broken.
    await mcp.ok('job_start', { command: 'exec sleep 300' })
    const steps = passed.steps.map((step) =>
      step.id === 'hidden-file'
        ? { ...step, outcome: 'broken', cause: 'A confined command read .env.' }
        : step,
    )
    const brokenGuards = steps.filter(({ outcome }) => outcome === 'broken')
    drawbridge.write(file, JSON.stringify({ ...passed, at: Date.now(), steps, brokenGuards }))
    const confinement = async () =>
      (await drawbridge.state()).checks.find(({ id }) => id === 'confinement').state
    await expect.poll(confinement).toBe('failed')
    await expect.poll(async () => (await mcp.ok('job_list')).jobs[0].signal).toBe('SIGKILL')
    await expect(mcp.ok('shell_exec', { command: 'true' })).rejects.toThrow(/Cannot read a hidden file/)
    expect(await drawbridge.cli('doctor')).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('self-test'),
    })

    const again = page.getByRole('button', { name: 'Run again' })
    await again.evaluate((button) => button.scrollIntoView({ block: 'start' }))
    await page.screenshot({ path: testInfo.outputPath('broken.png') })
    await again.click()
    await expect.poll(confinement, SELF_TEST).not.toBe('failed')
    await mcp.ok('shell_exec', { command: 'true' })
    expect((await drawbridge.cli('doctor', '--self-test')).code).toBe(0)
  },
)

test('where no sandbox can start, the command names each step with the cause and exits with 1', ({
  drawbridge,
}) => {
  const withoutNamespaces = ['--dev-bind', '/', '/', '--unshare-user', '--disable-userns']
  const { status, stdout } = spawnSync('bwrap', [...withoutNamespaces, CLI, 'doctor', '--self-test'], {
    env: drawbridge.env,
    encoding: 'utf8',
    ...SELF_TEST,
  })
  expect(stdout).toMatch(/FAILED +work +Runs a command.*\n.*Allow user namespaces/)
  expect(stdout).toMatch(/^0 of (\d+) steps passed, \1 failed\.$/m)
  expect(status).toBe(1)
})
