import { once } from 'node:events'
import { existsSync, readFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
import { expect } from '@playwright/test'
import { statusWith } from './fixtures/remote.ts'
import { keychainSecrets, scanForSecrets } from './fixtures/secret-scan.ts'
import { freePort } from './support/free-port.ts'
import { test } from './support/test.ts'

test('HTTP is turned on in the window, and a bearer token is shown once and rotated', async ({
  drawbridge,
}) => {
  const port = await freePort()
  const url = `http://127.0.0.1:${port}/mcp`
  drawbridge.writeSettings({
    strictApprovals: false,
    http: { port },
    allowlist: { folders: [{ path: drawbridge.project, access: 'write' }] },
  })
  await drawbridge.launch()
  await drawbridge.open('Clients')
  const { page } = drawbridge
  const section = page.getByRole('region', { name: 'Remote access' })
  const takeToken = async () => {
    const token = await page.getByRole('dialog').getByText(/^dbb_/).innerText()
    await page.getByRole('button', { name: 'Done' }).click()
    await expect(page.getByRole('dialog')).toHaveCount(0)
    return token
  }

  await test.step('nothing listens until it is on, and a port in use is named', async () => {
    const other = createServer().listen(port, '127.0.0.1')
    await once(other, 'listening')
    await section.getByRole('switch').click()
    await expect(section).toContainText(`port ${port}: another program is using it`)
    await section.getByLabel('Port', { exact: true }).fill('eighty')
    await section.getByRole('button', { name: 'Use this port' }).click()
    await expect(section).toContainText('Port must be a number.')
    await section.getByLabel('Port', { exact: true }).fill(String(await freePort()))
    await section.getByRole('button', { name: 'Use this port' }).click()
    await expect.poll(async () => (await drawbridge.state()).remoteListener.kind).toBe('listening')
    await drawbridge.send('settings.set', { path: ['http', 'port'], value: port })
    await expect(section).toContainText(`port ${port}: another program is using it`)
    await once(other.close(), 'close')
    await section.getByRole('button', { name: 'Try again' }).click()
    await expect(section).toContainText(url)
  })

  const first = await test.step('the token works, and is in the keychain and nowhere else', async () => {
    await section.getByLabel('Token name').fill('Build server')
    await section.getByRole('button', { name: 'Issue token' }).click()
    const token = await takeToken()
    expect([await statusWith(url, token), await statusWith(url, `${token}x`)]).toEqual([200, 401])
    expect(Object.values(await keychainSecrets(drawbridge))).toContain(token)
    const file = readFileSync(join(drawbridge.data, 'bearers.json'), 'utf8')
    expect(JSON.stringify([file, await drawbridge.state(), drawbridge.events()])).not.toContain(token)
    return token
  })

  const second = await test.step('rotating it cuts the call in flight, and the old token', async () => {
    const mcp = new Client({ name: 'ci', version: '1' })
    const requestInit = { headers: { authorization: `Bearer ${first}` } }
    await mcp.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }))
    const cut = new Promise((resolve) => (mcp.onerror = resolve))
    const command = 'touch started; sleep 600'
    mcp.callTool({ name: 'shell_exec', arguments: { command, cwd: drawbridge.project } }).catch(() => {})
    await expect.poll(() => existsSync(join(drawbridge.project, 'started'))).toBe(true)
    expect(await scanForSecrets(drawbridge, { secrets: { first } })).toEqual([])

    await page.getByRole('button', { name: 'Rotate token…' }).click()
    await page.getByRole('button', { name: 'Rotate', exact: true }).click()
    const token = await takeToken()
    await cut
    await mcp.close()
    expect([await statusWith(url, first), await statusWith(url, token)]).toEqual([401, 200])
    return token
  })

  await test.step('without a keychain no stored token counts, and a new one leaves nothing behind', async () => {
    const stored = readFileSync(join(drawbridge.data, 'bearers.json'), 'utf8')
    await drawbridge.restart()
    expect(await statusWith(url, second)).toBe(200)
    await drawbridge.restart({ env: { DBUS_SESSION_BUS_ADDRESS: `unix:path=${drawbridge.home}/no-bus` } })
    const { token } = await drawbridge.send('remote.issueToken', { name: 'Until Quit' })
    expect([await statusWith(url, second), await statusWith(url, token)]).toEqual([401, 200])
    await drawbridge.send('settings.set', { path: ['http', 'enabled'], value: false })
    await expect(() => expect(statusWith(url, token)).rejects.toThrow()).toPass()
    await drawbridge.quit()
    expect(readFileSync(join(drawbridge.data, 'bearers.json'), 'utf8')).toBe(stored)
    expect(readFileSync(join(drawbridge.data, 'clients.json'), 'utf8')).not.toContain('Until Quit')
  })
})
