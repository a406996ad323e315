import { expect } from '@playwright/test'
import { launchChromium, launchWithHttp } from './fixtures/remote.ts'
import { keychainSecrets } from './fixtures/secret-scan.ts'
import { Axe } from './support/axe.ts'
import { Drawbridge } from './support/drawbridge.ts'
import { test } from './support/test.ts'

test('one Drawbridge signs in to another, across an expiry, a restart and a lapse', { tag: '@slow' }, async ({
  drawbridge,
  desktop,
}) => {
  test.setTimeout(300_000)
  const far = new Drawbridge(desktop.env)
  const browser = await launchChromium(far.home)
  try {
    const url = await launchWithHttp(far)
    await drawbridge.start({ strictApprovals: false, mcpServers: { far: { url } } })
    const row = () => drawbridge.page.getByRole('list', { name: 'Servers' }).getByRole('listitem').first()
    const works = async () => (await drawbridge.connect()).ok('far__bridge_status')
    const stored = async () =>
      JSON.parse(
        Object.entries(await keychainSecrets(drawbridge)).find(([name]) => name.includes('OAuth sign-in'))[1],
      )
    const skipAnHour = () =>
      far.app.evaluate(() => {
        const { now } = Date
        Date.now = () => now() + 3_600_000
      })

    async function signIn() {
      await drawbridge.open('Servers')
      await expect(row()).toContainText(`Your browser will open at ${new URL(url).host}`)
      await drawbridge.app.evaluate(({ shell }) => {
        globalThis.opened = new Promise((resolve) => {
          shell.openExternal = async (address) => resolve(address)
        })
      })
      await row().getByRole('button', { name: 'Sign in' }).click()
      const tab = await browser.newPage()
      await tab.goto(await drawbridge.app.evaluate(() => globalThis.opened))
      expect((await new Axe(drawbridge.page).analyze()).violations).toEqual([])
      await far.answer('Authorize')
      await expect(tab.locator('body')).toContainText('You are signed in')
      await expect(row()).toContainText('Running')
    }

    await signIn()
    await works()
    await test.step('a lapsed sign-in is one click to renew', async () => {
      const { client, refreshToken } = await stored()
      const { revocation_endpoint } = await (
        await fetch(new URL('/.well-known/oauth-authorization-server', url))
      ).json()
      await fetch(revocation_endpoint, {
        method: 'POST',
        body: new URLSearchParams({ token: refreshToken, client_id: client.client_id }),
      })
      await expect(works()).rejects.toThrow('sign in')
      await expect(row()).toContainText('Your sign-in has lapsed')
      await signIn()
    })
    await test.step('an expired token is refreshed', async () => {
      const before = await stored()
      await skipAnHour()
      await works()
      expect((await stored()).refreshToken).not.toBe(before.refreshToken)
    })
    await test.step('the token expires while the app is closed', async () => {
      await drawbridge.quit()
      await skipAnHour()
      await drawbridge.launch()
      await expect.poll(async () => (await drawbridge.state()).servers[0].state.kind).toBe('running')
      await works()
      const { accessToken, refreshToken } = await stored()
      const shown = JSON.stringify([drawbridge.events(), await drawbridge.state(), drawbridge.log])
      expect([shown.includes(accessToken), shown.includes(refreshToken)]).toEqual([false, false])
    })
  } finally {
    await browser.close()
    await far.dispose()
  }
})
