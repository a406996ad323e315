import { spawn } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { freePort } from '../../../../e2e/support/free-port.ts'
import { startWorld } from '../servers.fixture.ts'
import { startGuardedServer } from './sign-in.fixture.ts'
import { SIGN_IN_SECRET } from './sign-in.ts'

/** The test plays the browser. */
function startWith(entry) {
  const opened = []
  const host = { open: async (address) => void opened.push(address) }
  const world = startWorld({ settings: { mcpServers: { kid: entry } }, host })
  async function click(current = world) {
    await current.until('needs-sign-in')
    const { id, state } = current.server()
    const count = opened.length
    // Within a second of the last one, a click counts as half of a double click.
    const isInBrowser = () =>
      current.send('server.signIn', { id, page: state.page }).then(() => current.server().state.isInBrowser)
    await expect.poll(isInBrowser).toBe(true)
    await expect.poll(() => opened.length).toBe(count + 1)
    return opened.at(-1)
  }
  async function signIn(current = world) {
    expect(await (await fetch(await click(current))).text()).toContain('You are signed in')
    await current.until('running')
  }
  return { world, opened, click, signIn }
}

test("a sign-in outlasts a token's expiry and a restart, stays out of sight, and is one click to renew", async () => {
  const site = await startGuardedServer()
  const { world: first, opened, signIn } = startWith({ url: site.url, headers: { 'X-Team': 'shop' } })
  await first.until('needs-sign-in')
  const { id, state } = first.server()
  expect(state).toMatchObject({ page: `${site.origin}/authorize`, scope: 'notes', hasLapsed: false })
  await expect(first.send('server.signIn', { id, page: `${site.origin}/other` })).rejects.toThrow(
    'has changed',
  )
  expect(opened).toEqual([])
  await signIn()
  expect(await first.use('kid__whoami')).toBe('You sent Bearer [secret]')
  const withOwnHeader = site.seen.filter(({ headers }) => headers['x-team']).map(({ pathname }) => pathname)
  expect([...new Set(withOwnHeader)]).toEqual(['/mcp'])

  site.refusal = [403, { 'www-authenticate': 'Bearer error="insufficient_scope", scope="notes admin"' }]
  expect(await first.use('kid__whoami')).toContain('lacks the scope "notes admin"')
  site.refusal = null

  site.accepted.clear()
  const answers = await Promise.all([1, 2, 3].map(() => first.use('kid__whoami')))
  expect([new Set(answers).size, answers[0], site.refreshes]).toEqual([1, 'You sent Bearer [secret]', 1])

  const world = await first.restart(() => site.accepted.clear())
  await world.until('running')
  expect(site.refreshes).toBe(2)
  const elsewhere = [
    world.audit.events,
    world.state(),
    readFileSync(join(world.paths.data, 'servers.json'), 'utf8'),
  ]
  for (const token of [site.refreshToken, [...site.accepted][0].slice('Bearer '.length)]) {
    expect([...world.stored.values()].join()).toContain(token)
    expect(JSON.stringify(elsewhere)).not.toContain(token)
  }

  site.accepted.clear()
  site.isDown = true
  expect(await world.use('kid__whoami')).toContain('could not be refreshed')
  site.isDown = false
  await expect.poll(() => world.use('kid__whoami')).toContain('You sent')

  site.accepted.clear()
  site.refreshToken = null
  expect(await world.use('kid__whoami')).toContain('sign in')
  await expect.poll(() => world.server().state).toMatchObject({ kind: 'needs-sign-in', hasLapsed: true })
  expect(await world.use('kid__whoami')).toContain('needs the user to sign in')
  await signIn(world)
  expect(await world.use('kid__whoami')).toContain('You sent')

  await expect.poll(() => world.serve('resources/list')).toMatchObject({ resources: [{ name: 'diary' }] })
  await world.send('server.forgetSecret', { id, name: SIGN_IN_SECRET })
  await world.until('needs-sign-in')
  expect([world.stored.size, await world.serve('resources/list')]).toEqual([0, { resources: [] }])
})

test('an app that the user has registered signs in, and only to the address for which it did', async () => {
  const site = await startGuardedServer()
  // The address changes while the declaration stays, so the secrets are not withheld.
  const oauth = {
    clientId: 'app',
    clientSecret: '${secret:team}',
    callbackPort: await freePort(),
    scope: 'read',
  }
  const { world, signIn } = startWith({ url: `${site.origin}/\${secret:team}/mcp`, oauth })
  const moveTo = (value) =>
    world.send('server.setSecret', { id: world.server().id, name: 'team', value, mayEnterEnvironment: false })
  await world.until('needs-secret')
  await moveTo('first')
  await signIn()
  const sentTo = (path) => site.seen.find(({ pathname }) => pathname === path)
  expect([sentTo('/register'), sentTo('/token').headers.authorization]).toEqual([
    undefined,
    `Basic ${btoa('app:first')}`,
  ])
  expect(Object.fromEntries(sentTo('/authorize').query)).toMatchObject({
    scope: 'read',
    redirect_uri: `http://127.0.0.1:${oauth.callbackPort}/callback`,
  })
  const other = await startGuardedServer()
  site.refusal = [307, { location: other.url }]
  expect([await world.use('kid__whoami'), other.seen]).toEqual([expect.stringContaining('not followed'), []])
  site.refusal = null
  await moveTo('second')
  await world.until('needs-sign-in')
  const sent = site.seen.filter(({ pathname }) => pathname === '/second/mcp')
  expect(sent.map(({ headers }) => headers.authorization)).toEqual([undefined])
})

test('the port takes only the answer of this sign-in and its issuer, and closes with the kill switch', async () => {
  const site = await startGuardedServer()
  site.metadata = { registration_endpoint: undefined, client_id_metadata_document_supported: true }
  const clientMetadataUrl = 'https://app.example.test/client.json'
  const { world, click } = startWith({ url: site.url, oauth: { clientMetadataUrl } })
  const wayBack = async (changes) => {
    const address = await click()
    expect(new URL(address).searchParams.get('client_id')).toBe(clientMetadataUrl)
    const back = new URL((await fetch(address, { redirect: 'manual' })).headers.get('location'))
    for (const [name, value] of Object.entries(changes)) back.searchParams.set(name, value)
    return back
  }
  const forged = await wayBack({ state: 'guessed' })
  expect((await fetch(forged)).status).toBe(400)
  expect(world.server().state).toMatchObject({ isInBrowser: true })
  await world.killSwitch.disable('the test')
  await expect
    .poll(() =>
      fetch(forged).then(
        ({ status }) => status,
        () => 'closed',
      ),
    )
    .toBe('closed')
  await world.killSwitch.enable('the test')

  expect((await fetch(await wayBack({ iss: 'https://other.example.test' }))).status).toBe(400)
  await expect.poll(() => world.server().state.problem).toContain('another site')
  expect(site.seen.map(({ pathname }) => pathname)).not.toContain('/token')
  expect(world.stored.size).toBe(0)
})

test('a sign-in page that is no web address is never offered, and a token in the headers turns sign-in off', async () => {
  const site = await startGuardedServer()
  site.metadata = { authorization_endpoint: 'file:///etc/hostname' }
  const mcpServers = {
    kid: { url: site.url },
    keyed: { url: site.url, headers: { authorization: 'Bearer old' } },
  }
  const world = startWorld({ settings: { mcpServers } })
  await expect.poll(() => world.server().state.cause).toContain('not a plain web address')
  await expect.poll(() => world.server('keyed').state.cause).toContain('Its token is wrong')
})

test("the SDK's example server takes the sign-in", async () => {
  const example = 'node_modules/@modelcontextprotocol/sdk/dist/esm/examples/server/simpleStreamableHttp.js'
  // The example would listen on every interface.
  const onLoopback = `import { Server } from 'node:net'
    const { listen } = Server.prototype
    Server.prototype.listen = function (port, done) { return listen.call(this, Number(port), '127.0.0.1', done) }`
  const [MCP_PORT, MCP_AUTH_PORT] = [await freePort(), await freePort()]
  const preload = `data:text/javascript,${encodeURIComponent(onLoopback)}`
  const child = spawn(process.execPath, ['--import', preload, example, '--oauth', '--oauth-strict'], {
    env: { MCP_PORT, MCP_AUTH_PORT },
  })
  onTestFinished(() => void child.kill('SIGKILL'))
  let output = ''
  child.stdout.on('data', (text) => {
    output += text
  })
  await expect.poll(() => output.match(/listening/g)).toHaveLength(2)
  const { world, signIn } = startWith({ url: `http://localhost:${MCP_PORT}/mcp` })
  await signIn()
  expect(await world.use('kid__greet', { name: 'Drawbridge' })).toBe('Hello, Drawbridge!')
})
