import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { getCACertificates, setDefaultCACertificates } from 'node:tls'
import { expect } from '@playwright/test'
import { launchChromium, launchWithHttp, oauthClient, onPath, statusWith } from './fixtures/remote.ts'
import { scanForSecrets } from './fixtures/secret-scan.ts'
import { installStandIn } from './fixtures/stand-in-tunnel.ts'
import { freePort } from './support/free-port.ts'
import { test } from './support/test.ts'

const TOKEN = Buffer.from('{"a":"account","t":"tunnel","s":"a secret for the stand-in"}').toString('base64')

/** A fetch that goes to the local port whatever the address, as a tunnel would pass the request on. */
function throughTunnel(local, types = new Set()) {
  return async (address, init = {}) => {
    const { pathname, search } = new URL(address)
    const headers = new Headers(init.headers)
    headers.set('x-forwarded-for', '203.0.113.9')
    const response = await fetch(new URL(pathname + search, local), { ...init, headers, redirect: 'manual' })
    types.add(response.headers.get('content-type'))
    return response
  }
}

test(
  'the tunnel is set up in the window, watched, and closed by the kill switch',
  { tag: '@slow' },
  async ({ drawbridge }, testInfo) => {
    const { runs, alive } = installStandIn(drawbridge)
    drawbridge.env.TUNNEL_TOKEN = 'inherited-token-that-would-win-over-the-file'
    const url = await launchWithHttp(drawbridge, { allowlist: { env: ['TUNNEL_TOKEN'] } })
    await drawbridge.open('Clients')
    const section = drawbridge.page.getByRole('region', { name: 'Remote access' })
    const health = section.getByRole('status')
    const quickHost = () => `stand-in-${runs().at(-1)?.pid}.trycloudflare.com`
    const addresses = { 'the local address': new URL(url).host, inherited: drawbridge.env.TUNNEL_TOKEN }
    const finds = async (secrets) =>
      // Chromium's own helpers inherit the environment that the app was started with.
      (await scanForSecrets(drawbridge, { secrets })).filter(
        (find) => !/^inherited .* of (electron|exe)/i.test(find),
      )

    await test.step('a quick tunnel gives the address to paste', async () => {
      await section.getByText('Quick tunnel', { exact: true }).click()
      await expect(health).toHaveText('Open, with 1 connection to Cloudflare')
      await expect(section).toContainText(`https://${quickHost()}/mcp`)
      await expect(section).toContainText('Its address changes at every start')
      expect(runs()[0].config).toContain(`url: ${new URL(url).origin}\n`)
      expect(await finds(addresses)).toEqual([])
      await section.getByText('Bearer tokens').scrollIntoViewIfNeeded()
      await drawbridge.page.screenshot({ path: testInfo.outputPath('quick.png') })
    })

    await test.step('a client signs in there, has a hint until it calls, and gets no stream', async () => {
      const types = new Set()
      // Calls with a token are held up at first, as by Cloudflare's bot blocking.
      const unblocked = Promise.withResolvers()
      const fetch = async (address, init = {}) => {
        if (new Headers(init.headers).has('authorization')) await unblocked.promise
        return throughTunnel(url, types)(address, init)
      }
      const oauth = await oauthClient(`https://${quickHost()}/mcp`, 'Hosted client', { fetch, legacy: true })
      const page = await oauth.begin()
      await fetch(page)
      await drawbridge.answer('Authorize', '203.0.113.9')
      const hint = drawbridge.page.getByText('“Block AI bots”')
      const signingIn = oauth.finish((await fetch(page)).headers.get('location'))
      await expect(hint).toBeVisible()
      unblocked.resolve()
      const mcp = await signingIn
      expect((await mcp.callTool({ name: 'bridge_status' })).structuredContent.strict).toBe(true)
      await expect(hint).toBeHidden()
      expect([...types]).not.toContain('text/event-stream')
      await oauth.close()
    })

    await test.step('a lost connection shows, and a crash brings a new address and ends the old one’s clients', async () => {
      const [{ pid }] = runs()
      process.kill(pid, 'SIGUSR2')
      await expect(health).toContainText('Connecting… Connection terminated')
      expect((await drawbridge.state()).clients).toHaveLength(1)
      process.kill(pid, 'SIGKILL')
      await expect.poll(runs).toHaveLength(2)
      await expect(section).toContainText(`https://${quickHost()}/mcp`)
      expect((await drawbridge.state()).clients).toEqual([])
      await expect(drawbridge.page.getByText('Signed out with it: Hosted client.')).toBeVisible()
    })

    await test.step('a named tunnel says what it lacks, and what cloudflared makes of a bad token', async () => {
      await section.getByText('Named tunnel', { exact: true }).click()
      await expect(health).toContainText('needs its token')
      await expect.poll(alive).toEqual([])
      await section.getByLabel('Public address').fill('https://bridge.example.com')
      await section.getByRole('button', { name: 'Save address' }).click()
      await drawbridge.send('remote.setTunnelToken', { token: 'invalid-token-of-some-length' })
      await expect(health).toContainText('code 255: Provided Tunnel token is not valid.')
      await drawbridge.page.screenshot({ path: testInfo.outputPath('named.png') })
      await section.getByRole('button', { name: 'Remove token' }).click()
    })

    await test.step('its token reaches cloudflared, and no argv, environment or audit row', async () => {
      await section.getByLabel('Tunnel token').fill(`sudo cloudflared service install ${TOKEN}`)
      await section.getByRole('button', { name: 'Save token' }).click()
      await expect(health).toContainText('Open')
      await expect(section).toContainText('https://bridge.example.com/mcp')
      expect(runs().at(-1).token).toBe(TOKEN)
      expect(await finds({ ...addresses, TOKEN })).toEqual([])
      expect(JSON.stringify([drawbridge.events(), await drawbridge.state()])).not.toContain(TOKEN)
    })

    await test.step('it reconnects after sleep, and after a restart', async () => {
      const before = runs().length
      await drawbridge.app.evaluate(({ powerMonitor }) => powerMonitor.emit('resume'))
      await expect.poll(runs).toHaveLength(before + 1)
      await expect.poll(alive).toHaveLength(1)
      await drawbridge.restart()
      await expect.poll(runs).toHaveLength(before + 2)
      expect(runs().at(-1).token).toBe(TOKEN)
    })

    await test.step('the kill switch closes it, and Enable opens it again', async () => {
      await drawbridge.send('killSwitch.disable')
      expect(alive()).toEqual([])
      expect((await drawbridge.state()).remoteTunnel.kind).toBe('off')
      await drawbridge.send('killSwitch.enable')
      await expect.poll(alive).toHaveLength(1)
    })

    await test.step('the kill switch closes it while the app hangs', async () => {
      process.kill(drawbridge.pid, 'SIGSTOP')
      drawbridge.write(join(drawbridge.data, 'disabled'), '')
      await expect.poll(alive).toEqual([])
    })
  },
)

test('a client signs in and works through a real TLS reverse proxy', { tag: '@slow' }, async ({
  drawbridge,
}) => {
  const publicUrl = `https://localhost:${await freePort()}`
  const local = await launchWithHttp(drawbridge, { http: { publicUrl } })
  const storage = join(drawbridge.home, 'caddy')
  const config = drawbridge.write(
    join(drawbridge.home, 'Caddyfile'),
    `{
      admin off
      skip_install_trust
      auto_https disable_redirects
      # HTTP/3 would need the UDP port, which freePort holds as its claim.
      servers {
        protocols h1 h2
      }
      storage file_system ${storage}
    }
    ${publicUrl} {
      bind 127.0.0.1
      tls internal
      reverse_proxy ${new URL(local).host}
    }`,
  )
  const caddy = spawn(onPath('caddy'), ['run', '--config', config], {
    env: { HOME: drawbridge.home },
    stdio: 'ignore',
  })
  const stopped = once(caddy, 'exit')
  const trusted = getCACertificates()
  const oauth = await oauthClient(`${publicUrl}/mcp`, 'Hosted client', { legacy: true })
  const browser = await launchChromium(drawbridge.home)
  try {
    const root = join(storage, 'pki/authorities/local/root.crt')
    await expect(async () => {
      expect(existsSync(root)).toBe(true)
      setDefaultCACertificates([readFileSync(root, 'utf8')])
      expect((await fetch(`${publicUrl}/mcp`)).status).toBe(401)
    }).toPass()

    const tab = await browser.newPage({ ignoreHTTPSErrors: true })
    await tab.goto(await oauth.begin())
    expect(new URL(tab.url()).origin).toBe(publicUrl)
    await drawbridge.answer('Authorize', await tab.locator('#code').innerText())
    await tab.waitForURL((at) => at.searchParams.get('iss') === publicUrl)
    const mcp = await oauth.finish(tab.url())
    const path = drawbridge.write('hello.txt', 'through the proxy')
    expect(JSON.stringify(await mcp.callTool({ name: 'fs_read', arguments: { path } }))).toContain(
      'through the proxy',
    )
    expect(await statusWith(local, oauth.saved.tokens.access_token), 'a token is bound to its address').toBe(
      401,
    )

    await test.step('its card says so when that address is no longer served', async () => {
      await drawbridge.open('Clients')
      const warning = drawbridge.page.getByText('Its address is no longer served')
      await expect(drawbridge.page.getByText('Signed in at')).toBeVisible()
      await expect(warning).toHaveCount(0)
      await drawbridge.send('settings.set', { path: ['http', 'publicUrl'], value: 'https://next.example' })
      await expect(warning).toBeVisible()
    })
  } finally {
    await oauth.close()
    await browser.close()
    setDefaultCACertificates(trusted)
    caddy.kill('SIGKILL')
    await stopped
  }
})
