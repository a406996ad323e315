import { createHash, randomBytes } from 'node:crypto'
import { createServer } from 'node:net'
import { expect } from 'vitest'
import { Connections } from '../connections/connections.ts'
import { startGate } from '../gate/gate.fixture.ts'
import { test } from './network.fixture.ts'

const curl = (address) => `curl -sS -m 20 ${address}`
const DENY = { isAllowed: false, reason: 'Not today.' }
const echoServer = () =>
  createServer({ allowHalfOpen: true }, (socket) => socket.on('error', () => {}).pipe(socket))
/** Prints `up` once an echo has come back, and then how its connection ended. */
const holding = (host, port) =>
  `node -e 'const s = net.connect(${port}, "${host}"); s.write("hello"); s.on("data", () => console.log("up")).on("error", (e) => console.log(e.code))'`

test('programs reach names and addresses on any port, with no proxy variables', async ({ world }) => {
  await world.serve('203.0.113.10', 80)
  await world.serve('203.0.113.10', 5432)
  await world.serve('2001:db8::10', 80)
  const commands = [
    'env | grep -i _proxy',
    curl('shop.example'),
    curl('SHOP.example.:5432'),
    curl('203.0.113.10'),
    `node -e 'fetch("http://shop.example").then((r) => r.text()).then((t) => process.stdout.write(t))'`,
    `/usr/bin/python3 -c 'import urllib.request as u; print(u.urlopen("http://shop.example").read().decode(), end="")'`,
    curl('six.example'),
    curl('-g "[2001:db8::10]"'),
  ]
  expect(await world.output(commands.join('\n'))).toBe(
    '203.0.113.10\n'.repeat(5) + '2001:db8::10\n'.repeat(2),
  )
  expect(world.attempts.slice(0, 5)).toMatchObject([
    { owner: 'client', host: 'shop.example', port: 80, resolved: null },
    { host: 'shop.example', port: 80, resolved: { addresses: ['203.0.113.10'], kind: 'public' } },
    { host: 'shop.example', port: 5432, resolved: null },
    { host: 'shop.example', port: 5432 },
    { host: '203.0.113.10', port: 80, resolved: { kind: 'public' } },
  ])
})

test('a name is looked up only once it is allowed', async ({ world }) => {
  world.decide = ({ host }) => (host === 'secret.leak.example' ? DENY : { isAllowed: true })
  await world.inside(
    `getent hosts stolen.leak.example; ${curl('secret.leak.example')}; ${curl('missing.example')}`,
  )
  expect([...new Set(world.internet.lookups)]).toEqual(['missing.example'])
  expect(world.failures).toMatchObject([
    { host: 'secret.leak.example', cause: 'refused', reason: 'Not today.' },
    { host: 'missing.example', cause: 'unreachable', reason: 'The name missing.example cannot be found.' },
  ])
})

test('the address that was checked is the one used, and its kind can be refused', async ({ world }) => {
  await world.serve('203.0.113.10', 80)
  const [printer, local] = [await world.serve('10.9.0.5', 80), await world.serve('127.0.0.1', 80)]
  world.decide = ({ resolved }) => (resolved && resolved.kind !== 'public' ? DENY : { isAllowed: true })
  await world.inside(['printer.example', 'rebound.example', '10.9.0.5'].map(curl).join(';'))
  expect(world.attempts.flatMap(({ resolved }) => resolved?.kind ?? [])).toEqual([
    'private',
    'machine',
    'private',
  ])

  world.decide = ({ resolved }) => {
    if (resolved) world.internet.setHosts({ 'shop.example': '10.9.0.5' })
    return { isAllowed: true }
  }
  expect(await world.output(curl('shop.example'))).toBe('203.0.113.10\n')
  expect([...printer, ...local]).toEqual([])
})

test("Drawbridge's own port never connects, whatever the policy says", async ({ world }) => {
  const requests = await world.serve('127.0.0.1', 7777)
  world.network.reservePort(() => 7777)
  // With one address, curl makes one connection. With two, a quick refusal makes it try the other.
  await world.inside(`${curl('--ipv4 localhost:7777')}; ${curl('rebound.example:7777')}`)
  expect(requests).toEqual([])
  expect(world.failures.map(({ cause }) => cause)).toEqual(['forbidden', 'forbidden'])
})

test('UDP is refused at once, and works within the sandbox', async ({ world }) => {
  const send = (host) =>
    `node -e 'const s = dgram.createSocket("udp4"); s.send("x", 443, "${host}", (e) => (console.log(e?.code ?? "sent"), s.close()))'`
  expect(await world.output(['shop.example', '203.0.113.10', 'localhost'].map(send).join(';'))).toBe(
    'EPERM\nEPERM\nsent\n',
  )
})

test('large transfers arrive whole in both directions, also half closed, and are counted', async ({
  world,
}) => {
  const bytes = randomBytes(20 << 20)
  world.write('code/shop/data', bytes)
  await world.internet.listen(echoServer(), '203.0.113.10', 7)
  const echo = `node -e 'process.stdin.pipe(net.connect({ port: 7, host: "shop.example", allowHalfOpen: true })).pipe(process.stdout)' < data | sha256sum`
  expect(await world.output(echo)).toContain(createHash('sha256').update(bytes).digest('hex'))
  await expect
    .poll(() => world.ended)
    .toMatchObject([
      {
        owner: 'client',
        host: 'shop.example',
        port: 7,
        command: echo,
        sent: bytes.length,
        received: bytes.length,
      },
    ])
  expect(world.network.connections()).toEqual([])
})

test('a connection is held for its verdict, and names its command among several', async ({ world }) => {
  await world.internet.listen(echoServer(), '203.0.113.10', 7)
  const verdict = Promise.withResolvers()
  world.decide = () => verdict.promise
  const jobs = []
  for (const label of ['first', 'second'])
    jobs.push(await world.job(holding('shop.example', 7), {}, { label }))
  await world.job('sleep 600')
  await expect.poll(() => world.attempts.map(({ command }) => command).sort()).toEqual(['first', 'second'])
  await jobs[0].kill()
  await expect
    .poll(() => world.attempts.flatMap((each) => (each.signal.aborted ? each.command : [])))
    .toEqual(['first'])
  verdict.resolve({ isAllowed: true })
  await expect.poll(jobs[1].output).toBe('up\n')
})

test('a cut closes the live and the waiting connections that it picks, and no other', async ({ world }) => {
  await world.internet.listen(echoServer(), '0.0.0.0', 7)
  world.decide = ({ host }) => (host === 'printer.example' ? new Promise(() => {}) : { isAllowed: true })
  const [shop, other, waiting] = await Promise.all(
    ['shop', 'other', 'printer'].map((name) => world.job(holding(`${name}.example`, 7))),
  )
  await expect.poll(() => world.network.connections().map(({ received }) => received)).toEqual([5, 5])
  await expect.poll(() => world.attempts).toHaveLength(5)
  world.network.cut(({ host }) => host !== 'other.example')
  await Promise.all([shop.exited, waiting.exited])
  expect([shop, waiting, other].map((job) => job.output())).toEqual([
    'up\nECONNRESET\n',
    'ECONNRESET\n',
    'up\n',
  ])
  await expect.poll(() => world.network.connections()).toMatchObject([{ host: 'other.example' }])
  await world.processes.stopAll()
  await expect.poll(() => world.ended).toHaveLength(2)
})

test('the kill switch cuts the connections of processes that outlive it, whoever allowed them', async ({
  world,
}) => {
  // This core's kill switch stops no process.
  const core = startGate({ file: { allowlist: { hosts: ['shop.example:7'] } } })
  core.pair('client')
  core.clients.update('client', { byHost: true }, 'the user')
  const connections = new Connections({ ...core, network: world.network })
  world.network.setPolicyOf('server', () => ({ isAllowed: true }))
  await world.internet.listen(echoServer(), '203.0.113.10', 7)
  const outputs = []
  for (const owner of ['client', 'server'])
    outputs.push((await world.job(holding('shop.example', 7), {}, { owner })).output)
  await expect.poll(() => outputs.map((output) => output())).toEqual(['up\n', 'up\n'])
  await core.killSwitch.disable('the user')
  await expect.poll(() => outputs.map((output) => output())).toEqual(Array(2).fill('up\nECONNRESET\n'))
  connections.close()
})

test('a verdict is reused for as long as it says, until a cut', async ({ world }) => {
  await world.serve('203.0.113.10', 80)
  world.decide = () => ({ isAllowed: true, reuseMs: 600_000 })
  const get = curl('shop.example')
  const job = await world.job(
    `${get}; ${get}; ${get}; read go; ${get}`,
    {},
    { stdio: ['pipe', 'pipe', 'pipe'] },
  )
  await expect.poll(() => world.ended).toHaveLength(3)
  expect(world.attempts).toHaveLength(2)
  world.decide = () => DENY
  world.network.cut(() => false)
  // Orders reach the proxy in turn, so it has had the cut once another owner's command has run.
  await world.inside('true', {}, { owner: 'another' })
  job.pipes[0].end('\n')
  expect((await job.exited).code).not.toBe(0)
})

test('while the proxy is dead nothing leaves, and running commands go on with the next', async ({
  world,
}) => {
  await world.internet.listen(echoServer(), '203.0.113.10', 7)
  await world.serve('203.0.113.10', 80)
  const job = await world.job(
    `${holding('shop.example', 7)}; until curl -s shop.example; do sleep 0.05; done`,
  )
  await expect.poll(() => world.network.connections()).toMatchObject([{ received: 5 }])
  process.kill(world.network.proxyPid, 'SIGKILL')
  await job.exited
  expect(job.output()).toMatch(/^up\n(ECONNRESET\n)?203.0.113.10\n$/)
  expect(world.ended[0]).toMatchObject({ port: 7 })
  expect(world.events.map(({ summary }) => summary)).toContainEqual(
    expect.stringMatching(/network proxy exited/),
  )
})

test('a flood is refused within bounds, and another owner is served meanwhile', async ({ world }) => {
  await world.serve('203.0.113.10', 80)
  world.decide = ({ owner }) => (owner === 'client' ? new Promise(() => {}) : { isAllowed: true })
  await world.job(`node -e '
    const udp = dgram.createSocket("udp4")
    for (let i = 0; i < 2000; i++) udp.send(crypto.randomBytes(i % 60 + 1), 53, "127.0.0.1")
    for (let i = 0; i < 2200; i++) net.connect(80, "203.0.113.11").on("error", () => {})'`)
  await expect.poll(() => world.failures).toContainEqual(expect.objectContaining({ cause: 'limit' }))
  expect(await world.output(curl('shop.example'), {}, { owner: 'another' })).toBe('203.0.113.10\n')
  expect(world.attempts.filter(({ owner }) => owner === 'client').length).toBeLessThanOrEqual(2048)
})
