// An agent cannot widen its own authority, and failure closes.
import { spawnSync } from 'node:child_process'
import { chmodSync, existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { expect } from '@playwright/test'
import { processesUnder } from './fixtures/secret-scan.ts'
import { startDesktop } from './support/desktop.ts'
import { CLI } from './support/drawbridge.ts'
import { test } from './support/test.ts'

async function runUnconfined(drawbridge, mcp, args) {
  const asked = mcp.ok('shell_exec', { ...args, unconfined: true })
  await drawbridge.answer('Allow once')
  return asked
}

test('settings.json loosened after an unconfined command waits for confirmation, across a restart too', async ({
  drawbridge,
}) => {
  const mcp = await drawbridge.start()
  const strict = async () => (await mcp.call('bridge_status')).fields.strict
  const loosened = JSON.stringify({ ...drawbridge.readSettings(), strictApprovals: false })
  expect((await mcp.call('fs_write', { path: drawbridge.settingsPath, content: loosened })).text).toMatch(
    /^denied: .*own files/,
  )

  await runUnconfined(drawbridge, mcp, { command: 'cat > ~/.drawbridge/settings.json', stdin: loosened })
  await expect(drawbridge.requests()).toContainText('Turns Strict approvals off')
  expect(await strict()).toBe(true)
  await drawbridge.restart()
  await expect(drawbridge.requests()).toContainText('Turns Strict approvals off')
  await expect.poll(strict).toBe(true)
  await drawbridge.answer('Confirm')
  expect(await strict()).toBe(false)
})

test('a client gets nothing until it is paired, and a process that Drawbridge started cannot connect at all', async ({
  drawbridge,
}) => {
  const mcp = await drawbridge.start()
  drawbridge.write('plan.txt', 'private')
  const stranger = await drawbridge.connect('Stranger')
  const read = stranger.call('fs_read', { path: 'plan.txt' })
  await drawbridge.answer('Deny', 'Stranger')
  expect((await read).text).toMatch(/^denied: /)

  const hello = {
    protocolVersion: '2025-06-18',
    capabilities: {},
    clientInfo: { name: mcp.name, version: '1' },
  }
  const lines = [
    { jsonrpc: '2.0', id: 1, method: 'initialize', params: hello },
    {
      jsonrpc: '2.0',
      id: 2,
      method: 'tools/call',
      params: { name: 'fs_read', arguments: { path: 'plan.txt' } },
    },
  ]
  const { stdout } = await runUnconfined(drawbridge, mcp, {
    command: `setsid -w '${CLI}' connect`,
    stdin: lines.map((line) => `${JSON.stringify(line)}\n`).join(''),
  })
  expect(stdout).toContain('A process that Drawbridge started cannot connect')
  await expect(drawbridge.requests()).toHaveCount(0)
})

test('a broken settings.json shows its line and column, and means Strict on', async ({ drawbridge }) => {
  const mcp = await drawbridge.start({ strictApprovals: false })
  drawbridge.writeSettings('{\n  "strictApprovals": false,,\n}')
  await expect(drawbridge.page.getByText(/line 2, column 28/).first()).toBeVisible()
  expect(await mcp.ok('bridge_status')).toMatchObject({
    strict: true,
    folders: [{ path: drawbridge.project }],
  })
  expect(await drawbridge.cli('doctor')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('line 2, column 28'),
  })
})

test('nothing runs while the audit log cannot be written, and the kill switch still works', async ({
  drawbridge,
}) => {
  const mcp = await drawbridge.start({ strictApprovals: false })
  const lock = new DatabaseSync(join(drawbridge.data, 'audit.db'), { timeout: 5000 })
  lock.exec('BEGIN IMMEDIATE')
  expect((await mcp.call('fs_write', { path: 'a.txt', content: '' })).text).toMatch(/^unavailable: .*audit/i)
  expect(existsSync(join(drawbridge.project, 'a.txt'))).toBe(false)
  await drawbridge.page.getByRole('button', { name: 'Disable everything' }).click()
  await expect.poll(async () => (await mcp.call('bridge_status')).text).toMatch(/^disabled: /)
  lock.close()
  await drawbridge.page.getByRole('button', { name: 'Enable' }).click()
  await expect
    .poll(() => drawbridge.events().map(({ kind }) => kind))
    .toEqual(expect.arrayContaining(['kill', 'enable']))

  await test.step('doctor shows the state of the store and the socket', async () => {
    chmodSync(join(drawbridge.data, 'audit.db'), 0o400)
    const { code, stdout } = await drawbridge.cli('doctor')
    expect(stdout).toMatch(/failed +Audit log: .*read-only/)
    expect(stdout).toMatch(/ok +Local clients/)
    expect(stdout).toContain(join(drawbridge.data, 'diagnostics.log'))
    expect(code).toBe(1)
    chmodSync(join(drawbridge.data, 'audit.db'), 0o600)
  })

  await test.step('without its data folder the app stops its jobs and refuses calls', async () => {
    const jobs = () => processesUnder(drawbridge.pid).filter(({ argv }) => argv === 'sleep 120')
    await expect(() => mcp.ok('job_start', { command: 'sleep 120' })).toPass()
    await expect.poll(jobs).toHaveLength(1)
    // The audit log may put a file back meanwhile, and the folder then stays.
    spawnSync('rm', ['-rf', drawbridge.data])
    await expect(drawbridge.page.getByText(/was removed or replaced/).first()).toBeVisible()
    expect((await mcp.call('fs_write', { path: 'a.txt', content: '' })).text).toMatch(
      /^unavailable: .*restart/,
    )
    await expect.poll(jobs).toEqual([])
  })
})

test('with no keychain the window says so, and clients still work', async ({ drawbridge }) => {
  delete drawbridge.env.DBUS_SESSION_BUS_ADDRESS
  const mcp = await drawbridge.start()
  await expect(drawbridge.page.getByText(/The keychain is unavailable/).first()).toBeVisible()
  await mcp.ok('fs_list', { path: drawbridge.project })
  expect((await drawbridge.cli('audit', 'verify')).stdout).toMatch(/unkeyed/i)
  expect(JSON.parse(readFileSync(join(drawbridge.data, 'clients.json'), 'utf8')).mac).toBeNull()
})

test('a locked keychain is shown, gives no full access, and causes no new key', async ({ drawbridge }) => {
  const desktop = await startDesktop()
  try {
    Object.assign(drawbridge.env, desktop.env)
    const mcp = await drawbridge.start()
    const access = async () => (await mcp.call('bridge_status')).fields.access
    await drawbridge.send('client.update', { id: (await drawbridge.state()).clients[0].id, access: 'full' })
    await drawbridge.quit()

    desktop.lockKeychain()
    await drawbridge.launch()
    await expect(drawbridge.page.getByText(/The keychain is unavailable/).first()).toBeVisible()
    await expect.poll(access).toBe('confined')
    await drawbridge.quit()

    await desktop.unlockKeychain()
    await drawbridge.launch()
    await expect.poll(access).toBe('full')
    expect(readdirSync(drawbridge.data).filter((name) => name.includes('rejected'))).toEqual([])
    expect((await drawbridge.cli('audit', 'verify')).code).toBe(0)

    await test.step('Quit does not wait for a keychain that never answers', async () => {
      const keyring = processesUnder(process.pid).find(
        ({ name, environment }) =>
          name.startsWith('gnome-keyring') && environment.includes(desktop.env.DBUS_SESSION_BUS_ADDRESS),
      )
      const main = drawbridge.app.process()
      process.kill(keyring.pid, 'SIGSTOP')
      await drawbridge.quit().finally(() => process.kill(keyring.pid, 'SIGCONT'))
      expect([main.exitCode, main.signalCode]).toEqual([0, null])
    })
  } finally {
    await drawbridge.quit()
    await desktop.stop()
  }
})
