import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { filesHolding } from '../main/lib/files-holding.fixture.ts'
import { launchChromium, launchWithHttp, oauthClient, statusWith } from './fixtures/remote.ts'
import { processesUnder, scanForSecrets } from './fixtures/secret-scan.ts'
import { Axe } from './support/axe.ts'
import { test } from './support/test.ts'

const sleepers = (drawbridge) => processesUnder(drawbridge.pid).filter(({ argv }) => argv === 'sleep 600')

test('the SDK’s client signs in through a browser, works, refreshes, outlasts a restart and is revoked', async ({
  drawbridge,
}) => {
  const url = await launchWithHttp(drawbridge)
  const oauth = await oauthClient(url, 'Notes app')
  const browser = await launchChromium(drawbridge.home)
  try {
    const tab = await browser.newPage()
    const complaints = []
    tab.on(
      'console',
      (message) => /Content Security Policy/.test(message.text()) && complaints.push(message.text()),
    )

    await test.step('the page and the app show the same code, name and target', async () => {
      await tab.goto(await oauth.begin())
      await expect(tab.locator('#target')).toHaveText(oauth.redirectUrl)
      await expect(tab.locator('main')).toContainText(/its own claim.*Notes app/s)
      await expect(tab.getByRole('button')).toHaveCount(0)
      const code = await tab.locator('#code').innerText()
      await tab.reload()
      for (const text of [code, 'Notes app (its own claim)', oauth.redirectUrl, 'On this machine'])
        await expect(drawbridge.requests()).toContainText(text)
      expect((await drawbridge.state()).clients).toEqual([])
    })

    let mcp =
      await test.step('Authorize sends the browser to that target, under the page’s own CSP', async () => {
        await drawbridge.requests().getByLabel('Folder grant').selectOption(drawbridge.project)
        await drawbridge.answer('Authorize')
        await tab.waitForURL((at) => at.origin + at.pathname === oauth.redirectUrl)
        const returned = Object.fromEntries(new URL(tab.url()).searchParams)
        expect(returned).toEqual({
          code: expect.any(String),
          state: 'a state & more',
          iss: new URL(url).origin,
        })
        expect(complaints).toEqual([])
        return oauth.finish(tab.url())
      })
    const call = (name, args = {}) => mcp.callTool({ name, arguments: args })

    await test.step('the folder grant lets it work under Strict with nobody at the desk', async () => {
      await call('fs_write', { path: join(drawbridge.project, 'note.txt'), content: 'hello' })
      expect(readFileSync(join(drawbridge.project, 'note.txt'), 'utf8')).toBe('hello')
    })

    await test.step('an expired token gets the challenge, and the client refreshes', async () => {
      const before = oauth.saved.tokens
      await drawbridge.app.evaluate((_, seconds) => {
        const { now } = Date
        Date.now = () => now() + seconds * 1000
      }, before.expires_in)
      const refused = await fetch(url, { headers: { authorization: `Bearer ${before.access_token}` } })
      expect(refused.status).toBe(401)
      expect(refused.headers.get('www-authenticate')).toMatch(/error="invalid_token".*resource_metadata=/)
      expect((await call('bridge_status')).structuredContent.strict).toBe(true)
      expect(oauth.saved.tokens.refresh_token).not.toBe(before.refresh_token)
    })

    await test.step('it is still signed in after a restart', async () => {
      await mcp.close()
      await drawbridge.restart()
      expect(await statusWith(url, oauth.saved.tokens.access_token)).toBe(200)
      oauth.saved.tokens.access_token = 'expired'
      mcp = await oauth.connect()
      await drawbridge.send('strict.set', { on: false })
      await call('job_start', { command: 'sleep 600', cwd: drawbridge.project })
      await expect.poll(() => sleepers(drawbridge)).toHaveLength(1)
    })

    const { access_token, refresh_token } = oauth.saved.tokens
    await test.step('no token is in a process, a file or the log', async () => {
      const secrets = { access_token, refresh_token, code: new URL(tab.url()).searchParams.get('code') }
      expect(await scanForSecrets(drawbridge, { secrets })).toEqual([])
      expect(filesHolding('Notes app', drawbridge.data)).not.toEqual([])
      for (const secret of Object.values(secrets)) {
        expect(filesHolding(secret.slice(-30), drawbridge.data)).toEqual([])
        expect(drawbridge.log).not.toContain(secret.slice(-30))
      }
    })

    await test.step('forgetting it ends its tokens and its processes', async () => {
      await drawbridge.open('Clients')
      await drawbridge.page.getByRole('button', { name: 'Forget…' }).click()
      await drawbridge.page.getByRole('button', { name: 'Forget this client' }).click()
      await expect.poll(() => sleepers(drawbridge)).toEqual([])
      expect(await statusWith(url, access_token)).toBe(401)
      await expect(call('bridge_status')).rejects.toThrow()
      expect(oauth.saved.tokens).toBeUndefined()
      const kinds = drawbridge
        .events()
        .filter((event) => event.client_name === 'Notes app')
        .map(({ kind }) => kind)
      expect(kinds).toEqual(expect.arrayContaining(['consent', 'pairing', 'grant', 'call']))
    })
  } finally {
    await oauth.close()
    await browser.close()
  }
})

test('consent holds up against a disguised client, a flood, and a browser without scripts', async ({
  drawbridge,
}, testInfo) => {
  const url = await launchWithHttp(drawbridge)
  const oauth = await oauthClient(url, 'Notes app')
  const browser = await launchChromium(drawbridge.home)
  try {
    const tab = await browser.newPage({ javaScriptEnabled: false })
    const genuine = await oauth.begin()
    const variant = (changes) => {
      const changed = new URL(genuine)
      for (const [name, value] of Object.entries(changes)) changed.searchParams.set(name, value)
      return changed.href
    }

    await test.step('a redirect that is not registered gets an error page, and no request', async () => {
      const response = await fetch(variant({ redirect_uri: `${oauth.redirectUrl}/other` }), {
        redirect: 'manual',
      })
      expect([response.status, response.headers.get('location')]).toEqual([400, null])
      expect(await response.text()).toContain('not registered')
      expect((await drawbridge.state()).requests).toEqual([])
    })

    await test.step('look-alikes are exposed in both places, and markup stays text', async () => {
      const redirect_uri = 'https://\u0441laude.ai/api/mcp/auth_callback'
      const body = JSON.stringify({
        client_name: '<img src=x>Cl\u0430ude\u202e',
        redirect_uris: [redirect_uri],
      })
      const { client_id } = await (await fetch(new URL('/register', url), { method: 'POST', body })).json()
      const disguised = await browser.newPage()
      await disguised.goto(variant({ client_id, redirect_uri }))
      for (const place of [disguised.locator('main'), drawbridge.requests()]) {
        for (const text of [
          'https://xn--laude-0ye.ai/api/mcp/auth_callback',
          'U+0441',
          'U+0430',
          'U+202E',
          '<img src=x>',
        ])
          await expect(place).toContainText(text)
        await expect(place.locator('strong', { hasText: /^xn--laude-0ye\.ai$/ })).toBeVisible()
      }
      await expect(drawbridge.requests()).toContainText('Drawbridge does not know this target')
      await expect(drawbridge.requests()).not.toContainText('exists already')
      await drawbridge.open('Clients')
      const { violations } = await new Axe(drawbridge.page).analyze()
      expect(violations.filter(({ impact }) => ['serious', 'critical'].includes(impact))).toEqual([])
      await disguised.screenshot({ path: testInfo.outputPath('page.png') })
      await drawbridge.page.screenshot({ path: testInfo.outputPath('consent.png') })
      await disguised.close()
      await drawbridge.answer('Deny')
    })

    await test.step('a flood gets three cards, and the real sign-in is called up by its code', async () => {
      const page = await (await fetch(genuine)).text()
      const code = /id="code">([^<]+)/.exec(page)[1]
      for (let count = 0; count < 30; count++) await fetch(variant({ state: `flood ${count}` }))
      await expect(drawbridge.requests(code)).toHaveCount(0)
      await expect(drawbridge.requests()).toHaveCount(3)
      await drawbridge.page.getByLabel('Sign-in code').fill(code.toLowerCase())
      await drawbridge.page.getByRole('button', { name: 'Show its request' }).click()
      await tab.goto(genuine)
      await drawbridge.answer('Authorize', code)
    })

    await test.step('without scripts the browser still comes back, and the defaults are confined', async () => {
      await tab.waitForURL((at) => at.origin + at.pathname === oauth.redirectUrl)
      await oauth.finish(tab.url())
      const { clients, grants } = await drawbridge.state()
      expect(clients).toMatchObject([{ name: 'Notes app', access: 'confined', origin: { kind: 'remote' } }])
      expect(grants).toEqual([])
      await expect(drawbridge.requests().first()).toContainText('A remote client of this name exists already')
    })

    await test.step('the kill switch ends the waiting sign-ins, and lets no new one ask', async () => {
      await drawbridge.send('killSwitch.disable')
      expect((await fetch(variant({ state: 'late' }))).status).toBe(503)
      expect(await drawbridge.state()).toMatchObject({ requests: [], remoteHeldBack: 0 })
    })
  } finally {
    await oauth.close()
    await browser.close()
  }
})
