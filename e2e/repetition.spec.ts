// A double click, a second launch or a restart changes nothing that it should not.
import { execFile } from 'node:child_process'
import { readdirSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { expect } from '@playwright/test'
import { SCRIPTED } from './fixtures/runs.ts'
import { ELECTRON, ROOT } from './support/drawbridge.ts'
import { test } from './support/test.ts'

test('doing it twice, or restarting, changes nothing more', async ({ drawbridge }, testInfo) => {
  const mcp = await drawbridge.start({ strictApprovals: false, agents: { scripted: SCRIPTED } })
  const twice = (name, input) => Promise.all([1, 2].map(() => drawbridge.send(name, input)))

  await test.step('Give grant twice, then Revoke', async () => {
    const [{ id: clientId }] = (await drawbridge.state()).clients
    await twice('grant.giveFolder', { clientId, path: drawbridge.project, hours: 1 })
    const { grants } = await drawbridge.state()
    expect(grants).toHaveLength(1)
    await twice('grant.revoke', { id: grants[0].id })
    expect((await drawbridge.state()).grants).toEqual([])
  })

  await test.step('Start twice, Resume twice, then Stop', async () => {
    const [id] = await twice('run.start', { agent: 'scripted', folder: drawbridge.project, prompt: 'Hello' })
    await twice('run.stop', { id })
    await twice('run.resume', { id })
    await drawbridge.send('run.stop', { id })
    expect((await drawbridge.state()).runs).toMatchObject([{ ended: { failed: false } }])
  })

  await test.step("a second launch, after Chromium's lock files were removed", async () => {
    const profile = await drawbridge.app.evaluate(({ app }) => app.getPath('userData'))
    for (const name of readdirSync(profile)) if (name.startsWith('Singleton')) rmSync(join(profile, name))
    const args = [...(process.getuid() === 0 ? ['--no-sandbox'] : []), ROOT]
    const second = await promisify(execFile)(ELECTRON, args, { env: drawbridge.env, timeout: 20_000 })
    expect(second.stdout).toContain('already running')
  })

  await test.step('Disable with a job running, then a crash and a start', async () => {
    await mcp.ok('job_start', { command: 'sleep 120' })
    await drawbridge.send('killSwitch.disable')
    await drawbridge.quit('SIGKILL')
    await drawbridge.launch()
    await expect(drawbridge.page.getByText(/the audit log says what was stopped/)).toBeVisible()
    await expect(drawbridge.page.getByText(/no process survived/)).toHaveCount(0)
    await drawbridge.page.screenshot({ path: testInfo.outputPath('disabled.png') })
  })
})

test('a server stays stopped once the folder of sockets is removed', { tag: '@slow' }, async ({
  drawbridge,
}) => {
  drawbridge.write('server.mjs', readFileSync(join(ROOT, 'e2e/fixtures/child-server.mjs')))
  drawbridge.write(
    '.mcp.json',
    JSON.stringify({ mcpServers: { kid: { command: 'node', args: ['server.mjs'] } } }),
  )
  await drawbridge.start({ strictApprovals: false })
  await drawbridge.answer('Trust')
  const state = async () => (await drawbridge.state()).servers[0].state
  await expect.poll(state).toMatchObject({ kind: 'running' })
  rmSync(join(drawbridge.data, 'run'), { recursive: true })
  await expect.poll(state).toMatchObject({ cause: expect.stringContaining('was removed or replaced') })
  expect(readFileSync(join(drawbridge.project, 'starts.log'), 'utf8').trim().split('\n')).toHaveLength(1)
})

test('a clock that is 400 days ahead for a moment deletes nothing', { tag: '@slow' }, async ({
  drawbridge,
}) => {
  const mcp = await drawbridge.start({ strictApprovals: false })
  const [{ id: clientId }] = (await drawbridge.state()).clients
  const work = async (name, hours) => {
    await drawbridge.send('grant.giveFolder', { clientId, path: drawbridge.project, hours })
    return mcp.ok('fs_write', { path: name, content: 'text' })
  }
  const { change_id } = await work('before.txt', 1)
  const [first] = drawbridge.events()

  // In main alone. The machine's clock stays as it is.
  await drawbridge.app.evaluate(() => {
    const { now } = Date
    Date.now = () => now() + 400 * 86_400_000
  })
  await drawbridge.send('settings.set', { path: ['audit', 'maxAgeDays'], value: 366 })
  await drawbridge.send('grant.revoke', { id: (await drawbridge.state()).grants[0]?.id ?? '' })
  await work('during.txt', 2)
  await drawbridge.restart()

  expect(drawbridge.events()[0]).toEqual(first)
  await drawbridge.send('change.undo', { id: change_id })
  expect(readdirSync(drawbridge.project)).toEqual(['during.txt'])
})
