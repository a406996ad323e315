import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { SPARE_FILES } from '../main/lib/storage/reserve.ts'
import { mountSmallDisk } from './faults/small-disk.ts'
import { SCRIPTED } from './fixtures/runs.ts'
import { startDesktop } from './support/desktop.ts'
import { test } from './support/test.ts'

test('on a full disk, stopping works and taking access away lasts, and all recovers with space', async ({
  drawbridge,
}) => {
  const disk = mountSmallDisk(drawbridge.data)
  test.skip(!disk, 'This user may not mount a file system.')
  try {
    const mcp = await drawbridge.start({ strictApprovals: false, agents: { scripted: SCRIPTED } })
    await drawbridge.pair('Former')
    const cwd = drawbridge.project
    const { job_id } = await mcp.ok('job_start', { command: 'sleep 120' })
    const { pty_id } = await mcp.ok('pty_start', { command: 'sleep 120' })
    const { run_id } = await mcp.ok('agent_start', { agent: 'scripted', cwd, prompt: 'Hello' })
    disk.fill()
    // The store's own files may have room for a few more events.
    await expect
      .poll(async () => (await mcp.call('fs_list', { path: cwd })).text, { intervals: [0] })
      .toMatch(/^unavailable: .*job_kill/)

    await test.step('a client stops what it started', async () => {
      expect(await mcp.ok('job_kill', { job_id })).toMatchObject({ running: false })
      expect(await mcp.ok('pty_close', { pty_id })).toMatchObject({ running: false })
      await mcp.ok('agent_stop', { run_id })
    })

    await test.step('unpairing and Strict last across a restart on the full disk', async () => {
      const { id } = (await drawbridge.state()).clients.find(({ name }) => name === 'Former')
      await drawbridge.send('client.unpair', { id })
      await drawbridge.send('strict.set', { on: true })
      await drawbridge.send('killSwitch.disable')
      await drawbridge.restart()
      const { clients, settings } = await drawbridge.state()
      expect(clients.map(({ name }) => name)).toEqual(['Test client'])
      expect(settings.strictApprovals).toBe(true)
    })

    await test.step('with space, Enable works, the events are stored and the reserve is made again', async () => {
      disk.free()
      await drawbridge.send('killSwitch.enable')
      await expect(() => mcp.ok('fs_list', { path: cwd })).toPass({ timeout: 15_000 })
      const events = drawbridge.events()
      for (const tool of ['job_kill', 'pty_close', 'agent_stop']) {
        const [call, result] = events.filter((event) => event.tool === tool)
        expect(result).toMatchObject({ kind: 'result', call_id: call.id })
      }
      await expect.poll(() => readdirSync(join(drawbridge.data, 'reserve'))).toHaveLength(SPARE_FILES)
      expect((await drawbridge.state()).checks.filter(({ state }) => state === 'failed')).toEqual([])
      expect((await drawbridge.cli('audit', 'verify')).code).toBe(0)
    })
  } finally {
    await drawbridge.quit()
    disk.unmount()
  }
})

test('a keychain whose disk was full stores what waited, without a restart', async ({ drawbridge }) => {
  test.skip(process.platform !== 'linux', 'It needs a keychain of its own.')
  const desktop = await startDesktop()
  const disk = mountSmallDisk(desktop.keyrings)
  try {
    test.skip(!disk, 'This user may not mount a file system.')
    await desktop.unlockKeychain()
    Object.assign(drawbridge.env, desktop.env)
    const mcp = await drawbridge.start()
    const check = async () => (await drawbridge.state()).checks.find(({ id }) => id === 'keychain')
    disk.fill()
    // Its event is anchored in the keychain.
    await mcp.ok('fs_list', { path: drawbridge.project })
    await expect.poll(check).toMatchObject({ detail: expect.stringContaining('read but not written') })
    disk.free()
    await expect.poll(check).toMatchObject({ state: 'ok' })
  } finally {
    await drawbridge.quit()
    disk?.unmount()
    await desktop.stop()
  }
})
