import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { makeCertificate, scanQrCode, startPhone, startPushService, startTlsProxy } from './fixtures/phone.ts'
import { launchWithHttp } from './fixtures/remote.ts'
import { installStandIn } from './fixtures/stand-in-tunnel.ts'
import { clickArmed } from './support/click-armed.ts'
import { freePort } from './support/free-port.ts'
import { test } from './support/test.ts'
import { Tmux } from './support/tmux.ts'

/** What Electron tells main about the desk and the time, and what main has asked of it. */
function machineOf(drawbridge) {
  const setLocked = (isLocked: boolean) =>
    drawbridge.app.evaluate(({ powerMonitor }, isLocked) => {
      powerMonitor.getSystemIdleState = () => (isLocked ? 'locked' : 'active')
      powerMonitor.getSystemIdleTime = () => 0
    }, isLocked)
  const letMinutesPass = (minutes: number) =>
    drawbridge.app.evaluate((_, ms) => {
      const { now } = Date
      Date.now = () => now() + ms
    }, minutes * 60_000)
  const isKeptAwake = () =>
    drawbridge.app.evaluate(({ powerSaveBlocker }) =>
      [...Array(50).keys()].some((id) => powerSaveBlocker.isStarted(id)),
    )
  return { setLocked, letMinutesPass, isKeptAwake }
}

test('work goes on while the user is away, and a phone answers for them', async ({
  drawbridge,
}, testInfo) => {
  const certificate = makeCertificate(drawbridge.home)
  const port = await freePort()
  const [proxy, pushService] = [await startTlsProxy(certificate, port), await startPushService(certificate)]
  const origin = `https://localhost:${proxy.port}`
  drawbridge.env.NODE_EXTRA_CA_CERTS = certificate.file
  await launchWithHttp(drawbridge, {
    http: { port, publicUrl: origin, ownPushServices: [`127.0.0.1:${pushService.port}`] },
    allowlist: {
      commands: ['curl', 'sh slow.sh'],
      hosts: [`localhost:${proxy.port}`],
    },
  })
  const mcp = await drawbridge.pair()
  const phone = await startPhone(drawbridge.home, origin, proxy, pushService)
  const desk = drawbridge.page
  const button = (name: string) => phone.page.getByRole('button', { name, exact: true })
  const cardOf = (hasText: string) => phone.page.getByRole('article').filter({ hasText })
  const picture = (page, name: string) => page.screenshot({ path: testInfo.outputPath(`${name}.png`) })
  const ran = join(drawbridge.project, 'ran')

  const { setLocked, letMinutesPass, isKeptAwake } = machineOf(drawbridge)
  // The passkey library's certificate parser adds this function when it loads.
  const hasLoadedLibraries = () => drawbridge.app.evaluate(() => 'getMetadata' in Reflect)

  /** Opens a request. Running its command adds the word to the file `ran`. */
  async function ask(word: string, more = {}, options = {}) {
    const result = mcp.call('shell_exec', { command: `echo ${word} >> ran`, ...more }, options)
    result.catch(() => {})
    await expect(cardOf(word)).toBeVisible()
    const { id, hash } = (await drawbridge.state()).requests.find(({ blocks }) =>
      JSON.stringify(blocks).includes(word),
    )
    return { id, hash, result }
  }
  /** Taps "Allow once", and keeps the signed answer from arriving, as whoever ends TLS could. */
  async function signAndHold(word: string) {
    await phone.page.route('**/api/allow', (route) => route.abort(), { times: 1 })
    const sent = phone.page.waitForEvent('requestfailed', (request) => request.url().endsWith('/api/allow'))
    await clickArmed(cardOf(word).getByRole('button', { name: 'Allow once' }))
    return (await sent).postDataJSON()
  }

  try {
    await test.step('a phone is paired by QR code, once', async () => {
      await setLocked(false)
      await drawbridge.open('Clients')
      await desk.getByRole('button', { name: 'Add a phone' }).click()
      const url = scanQrCode(await desk.getByRole('img', { name: 'QR code' }).screenshot())
      await picture(desk, 'qr')
      expect(await hasLoadedLibraries()).toBe(false)
      await phone.page.goto(url)
      expect(await hasLoadedLibraries()).toBe(true)
      await phone.page.getByLabel('Name of this phone').fill('Pixel')
      await button('Pair this phone').click()
      await expect(phone.page.getByText('Nothing is waiting')).toBeVisible()
      expect(await phone.post('pair/options', { code: new URL(url).hash.slice(1) })).toContain(
        'expired or was used',
      )
      await expect(desk.getByRole('dialog')).toContainText('Pixel is paired')
      await desk.getByRole('button', { name: 'Done' }).click()
    })

    await test.step('no client gets in, and a phone signs in again with its passkey', async () => {
      const { token } = await drawbridge.send('remote.issueToken', { name: 'Hosted' })
      for (const name of ['state', 'request', 'allow/options', 'allow', 'deny', 'disable', 'subscribe'])
        expect(await phone.post(name, {}, token), name).toMatch(/^401/)
      expect((await fetch(`http://127.0.0.1:${port}/phone/`)).status).toBe(404)
      const { text } = await mcp.call('shell_exec', { command: `curl -sk ${origin}/phone/` })
      expect(text).toContain("Drawbridge's own public address")

      await phone.page.evaluate(() => localStorage.clear())
      await phone.page.reload()
      await button('Sign in with the passkey').click()
      await button('Turn on notifications').click()
      await expect.poll(phone.notifications).toEqual(['Notifications are on'])
    })

    await test.step('it is told of a request and can deny, but cannot allow until the desk says so', async () => {
      await setLocked(true)
      const { id, hash, result } = await ask('first')
      await expect.poll(phone.notifications).toEqual(['A request is waiting'])
      await expect(button('Allow once')).toHaveCount(0)
      expect(await phone.post('allow/options', { id, hash, choice: 'once' })).toContain('Allowing is off')
      await button('Deny').click()
      expect((await result).text).toContain('The user denied this')

      await desk.getByRole('switch', { name: 'May allow requests' }).click()
      await expect(desk.getByRole('dialog')).toContainText(
        'could show you one such request and get another signed',
      )
      await desk.getByRole('button', { name: 'Turn on' }).click()
    })

    await test.step('only the desk can allow an unconfined command', async () => {
      const { id, hash } = await ask('outside', { unconfined: true })
      await expect(cardOf('outside')).toContainText('Only the desk can allow this request')
      expect(await phone.post('allow/options', { id, hash, choice: 'once' })).toContain('Only the desk')
      await button('Deny').click()
      await expect(cardOf('outside')).toHaveCount(0)
    })

    await test.step('a task shows what it asks for, and can only be denied', async () => {
      const asked = mcp.call('request_access', { purpose: 'Mend the totals', hosts: ['registry.example'] })
      await expect(cardOf('Mend the totals')).toContainText('Connect to registry.example')
      await expect(cardOf('Mend the totals').getByRole('button')).toHaveText(['Deny'])
      await button('Deny').click()
      expect((await asked).isError).toBe(true)
    })

    await test.step('a signed answer runs its command once, and does nothing when altered or replayed', async () => {
      const [wanted, other] = [await ask('wanted'), await ask('swapped')]
      await picture(phone.page, 'phone')
      const answer = await signAndHold('wanted')
      const { credential } = answer
      const forged = {
        ...credential,
        response: {
          ...credential.response,
          signature: `${credential.response.signature.slice(0, -6)}AAAAAA`,
        },
      }
      for (const change of [
        { id: other.id, hash: other.hash },
        { hash: other.hash },
        { choice: 'job' },
        { credential: forged },
      ])
        expect(await phone.post('allow', { ...answer, ...change })).toContain('answer was refused')
      expect(await phone.post('allow', { ...answer, choice: 'always' })).toMatch(/^400/)
      expect(existsSync(ran)).toBe(false)

      expect(await phone.post('allow', answer)).toMatch(/^200/)
      expect((await wanted.result).fields.exit_code).toBe(0)
      await expect(cardOf('wanted')).toHaveCount(0)
      const again = await ask('wanted')
      expect(again.hash).toBe(wanted.hash)
      for (const { id } of [wanted, again])
        expect(await phone.post('allow', { ...answer, id })).toContain('answer was refused')
      await clickArmed(cardOf('wanted').getByRole('button', { name: 'Allow once' }))
      await again.result
      await cardOf('swapped').getByRole('button', { name: 'Deny' }).click()
    })

    await test.step('a command whose call has stopped waiting can be run as a job', async () => {
      const giveUp = new AbortController()
      await ask('afterwards', {}, { signal: giveUp.signal })
      giveUp.abort()
      await expect(cardOf('afterwards')).toContainText('Nobody is waiting')
      await picture(phone.page, 'late')
      await clickArmed(button('Run now as a job'))
      await expect.poll(() => readFileSync(ran, 'utf8')).toContain('afterwards')
    })

    await test.step('an answer does nothing once it has expired, without unlocking, or after allowing is turned off', async () => {
      await ask('late')
      const expired = await signAndHold('late')
      await letMinutesPass(2)
      expect(await phone.post('allow', expired)).toContain('it has expired')
      await phone.skipUnlocking(true)
      expect(await phone.post('allow', await signAndHold('late'))).toContain('answer was refused')
      await phone.skipUnlocking(false)
      const held = await signAndHold('late')
      const [{ id }] = (await drawbridge.state()).phones
      await drawbridge.send('phone.setMayAllow', { id, on: false })
      expect(await phone.post('allow', held)).toContain('Allowing is off')
      await drawbridge.send('phone.setMayAllow', { id, on: true })
    })

    await test.step('the machine stays awake for a job, and one card tells of its failure', async () => {
      drawbridge.write('slow.sh', 'until [ -e done ]; do sleep 0.1; done; exit 3')
      await expect.poll(isKeptAwake).toBe(false)
      await mcp.ok('job_start', { command: 'sh slow.sh' })
      expect(await isKeptAwake()).toBe(true)
      await letMinutesPass(1)
      drawbridge.write('done', '')
      await expect.poll(isKeptAwake).toBe(false)
      await setLocked(false)
      const notices = desk.getByRole('region', { name: 'Notices' })
      await expect(notices).toContainText('Waiting for you: 1 request.')
      await expect(notices.getByRole('listitem').first()).toHaveText(
        /A job has failed.*sh slow\.sh.*exit code 3/,
      )
      await expect(notices).toContainText(/You chose Allow once on a phone.*echo wanted/)
      await desk.getByRole('list', { name: 'Phones' }).scrollIntoViewIfNeeded()
      await picture(desk, 'return')
    })

    await test.step('the phone disables everything', async () => {
      await button('Disable everything').click()
      await button('Disable now').click()
      await expect(phone.page.getByText('Drawbridge is disabled')).toBeVisible()
      expect((await drawbridge.state()).disabled.by).toBe('the user, on the phone Pixel')
      await expect.poll(() => pushService.messages).toContain('{"title":"Drawbridge is disabled"}')
      expect(pushService.messages.join()).not.toMatch(/echo|slow\.sh|Test client|shop/)
      await drawbridge.send('killSwitch.enable')
    })

    await test.step('a revoked phone’s signed answer does nothing, and its passkey opens nothing', async () => {
      await ask('revoked')
      const held = await signAndHold('revoked')
      const session = await phone.page.evaluate(() => localStorage.getItem('drawbridge session'))
      // With no phone and no open QR code, the page would not be served at all.
      await drawbridge.send('phone.beginPairing')
      await desk.getByRole('list', { name: 'Phones' }).getByRole('button', { name: 'Revoke' }).click()
      await button('Sign in with the passkey').click()
      await expect(phone.page.getByRole('alert')).toContainText('This passkey is not paired')
      expect(await phone.post('allow', held, session)).toMatch(/^401/)
      await expect(drawbridge.requests('revoked')).toBeVisible()
      expect(readFileSync(ran, 'utf8')).toBe('wanted\nwanted\nafterwards\n')
    })
  } finally {
    await phone.close()
    proxy.close()
    pushService.close()
  }
})

test(
  'after a crash, the client and the window both say what became of a job',
  { tag: '@slow' },
  async ({ drawbridge }, testInfo) => {
    const mcp = await drawbridge.start({ strictApprovals: false })
    const { job_id } = await mcp.ok('job_start', { command: 'echo halfway; sleep 600' })
    await expect.poll(() => existsSync(join(drawbridge.data, 'jobs', job_id, '0'))).toBe(true)
    await drawbridge.quit('SIGKILL')
    await drawbridge.launch()

    const { text } = await (await drawbridge.connect()).call('job_read', { job_id })
    expect(text).toMatch(/^halfway\n\[Stopped by an unexpected end of Drawbridge/)
    const notices = drawbridge.page.getByRole('region', { name: 'Notices' })
    await expect(notices).toContainText('A job was interrupted')
    await notices.getByRole('button', { name: 'See the output' }).click()
    await expect(drawbridge.page.getByRole('log')).toHaveText('halfway')
    await drawbridge.page.screenshot({ path: testInfo.outputPath('restart.png') })
  },
)

test('a run in the terminal keeps the machine awake, and its failure is told', { tag: '@slow' }, async ({
  drawbridge,
}) => {
  const { setLocked, letMinutesPass, isKeptAwake } = machineOf(drawbridge)
  await drawbridge.launch()
  await setLocked(false)
  using terminal = new Tmux(drawbridge)
  const run = terminal.start("drawbridge run -- sh -c 'until [ -e done ]; do sleep 0.1; done; exit 4'")
  await drawbridge.answer('Allow this task')
  await expect.poll(isKeptAwake).toBe(true)
  await letMinutesPass(1)
  drawbridge.write('done', '')
  expect(await run.ended()).toBe(4)
  await expect(drawbridge.page.getByRole('region', { name: 'Notices' })).toContainText(
    /A run has failed.*Exit code 4/,
  )
  expect(await isKeptAwake()).toBe(false)
})

test('a pairing ends with the quick tunnel, and the phone is told', { tag: '@slow' }, async ({
  drawbridge,
}) => {
  installStandIn(drawbridge)
  const certificate = makeCertificate(drawbridge.home)
  const port = await freePort()
  const [proxy, pushService] = [await startTlsProxy(certificate, port), await startPushService(certificate)]
  drawbridge.env.NODE_EXTRA_CA_CERTS = certificate.file
  const allowlist = { hosts: [`127.0.0.1:${pushService.port}`] }
  await launchWithHttp(drawbridge, { http: { port, tunnel: 'quick' }, allowlist })
  await expect.poll(async () => (await drawbridge.state()).remotePublicUrl).not.toBeNull()
  const { url } = await drawbridge.send('phone.beginPairing')
  const phone = await startPhone(drawbridge.home, new URL(url).origin, proxy, pushService)
  const tap = (name: string) => phone.page.getByRole('button', { name }).click()
  try {
    await phone.page.goto(url)
    await tap('Pair this phone')
    await tap('Turn on notifications')
    await expect(phone.page.getByRole('alert')).toContainText('ownPushServices does not name 127.0.0.1')
    expect(pushService.messages).toEqual([])
    await drawbridge.send('settings.set', {
      path: ['http', 'ownPushServices'],
      value: allowlist.hosts,
    })

    await tap('Disable everything')
    await tap('Disable now')
    await expect
      .poll(phone.notifications)
      .toEqual([expect.stringMatching(/disabled.*ends this phone’s pairing/)])
    await expect(drawbridge.page.getByText('Pair My phone again')).toBeVisible()
    expect((await drawbridge.state()).phones).toEqual([])
  } finally {
    await phone.close()
    proxy.close()
    pushService.close()
  }
})
