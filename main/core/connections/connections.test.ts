import { afterEach, expect, test, vi } from 'vitest'
import { Signal } from '../../lib/signal.ts'
import { SHOP, startGate } from '../gate/gate.fixture.ts'
import { Connections } from './connections.ts'

afterEach(() => void vi.useRealTimers())

/** The real gate, behind a stand-in for the proxy that asks as the proxy does and sends nothing. */
function start({ hosts = [], strictApprovals = true } = {}) {
  const core = startGate({ file: { strictApprovals, allowlist: { ...SHOP.allowlist, hosts } } })
  core.pair('a')
  core.clients.update('a', { byHost: true }, 'the user')
  const live = new Set()
  const network = {
    changed: new Signal(),
    ended: new Signal(),
    failed: new Signal(),
    setPolicy() {},
    connections: () => [...live],
    cut: (isMeant) => [...live].filter(isMeant).forEach(close),
  }
  const close = (connection) => live.delete(connection) && network.ended.emit(connection)
  const connections = new Connections({ ...core, network })
  async function connect(host, { port = 443, command = 'curl', kind = 'public', signal } = {}) {
    const target = { owner: 'a', host, port, command }
    for (const resolved of [null, { kind, addresses: [kind === 'public' ? '203.0.113.7' : '10.0.0.7'] }]) {
      const verdict = await connections.decide({
        ...target,
        resolved,
        signal: signal ?? new AbortController().signal,
      })
      if (verdict.isAllowed) continue
      network.failed.emit({ ...target, cause: 'refused', reason: verdict.reason })
      return null
    }
    const connection = { ...target, sent: 10, received: 1000 }
    live.add(connection)
    return connection
  }
  const follow = (command) => connections.commands.follow({ owner: 'a', command })
  const events = () => core.audit.events.filter(({ tool }) => tool === 'connection')
  return { ...core, connections, connect, close, live, follow, events }
}

test('many connections to one host make one request and one intent, and then one event with their bytes', async () => {
  vi.useFakeTimers()
  const { connect, close, requests, answer, settle, events, follow } = start()
  const command = follow('curl')
  const held = Array.from({ length: 50 }, () => connect('a.example'))
  await settle()
  expect(requests.list()).toMatchObject([{ wants: 'connect to a.example:443', blocks: [{ text: 'curl' }] }])
  expect(command.note()).toContain('A request to connect to a.example:443 is waiting')
  await answer('once')
  for (const connection of [...(await Promise.all(held)), await connect('a.example')]) close(connection)
  expect(command.note()).toBe(null)
  command.end()
  await vi.advanceTimersByTimeAsync(3000)
  expect(events().map(({ kind }) => kind)).toEqual(['call', 'result', 'system'])
  expect(events()[2].detail).toMatchObject({ connections: 51, bytes_sent: 510, bytes_received: 51_000 })
})

test('"Allow once" covers neither another command nor the next run of the same', async () => {
  const { connect, requests, answer, settle, follow } = start()
  const command = follow('curl')
  const [first, other] = [connect('a.example'), connect('a.example', { command: 'wget' })]
  await answer('once')
  expect(await first).not.toBe(null)
  expect(requests.list()).toMatchObject([{ blocks: [{ text: 'wget' }] }])
  await answer('deny')
  expect(await other).toBe(null)
  command.end()
  void connect('a.example')
  await settle()
  expect(requests.count).toBe(1)
})

test('a Deny refuses all that waited and their retries, until the command ends', async () => {
  const { connect, requests, answer, settle, follow } = start()
  const command = follow('curl')
  const held = [connect('a.example'), connect('a.example', { command: 'wget' })]
  await answer('deny')
  expect([...(await Promise.all(held)), await connect('a.example')]).toEqual([null, null, null])
  expect(requests.count).toBe(0)
  expect(command.note()).toMatch(/a.example:443 failed: The user denied this.*Allowlist/)
  command.end()
  void connect('a.example')
  await settle()
  expect(requests.count).toBe(1)
})

test('a request outlasts a command that gave up, and gives way to that of the next command', async () => {
  const { connect, requests, answer, settle } = start()
  const giveUp = new AbortController()
  const first = connect('a.example', { signal: giveUp.signal })
  await settle()
  giveUp.abort()
  expect(await first).toBe(null)
  expect(requests.count).toBe(1)
  const second = connect('a.example', { command: 'wget' })
  await settle()
  expect(requests.list()).toMatchObject([{ blocks: [{ text: 'wget' }] }])
  await answer('minutes')
  expect(await second).not.toBe(null)
})

test.for([
  ['once', true],
  ['deny', false],
])(
  '"%s" for a command that gave up counts for its next run, and for no later one',
  async ([choice, connects]) => {
    const { connect, requests, answer, settle, follow } = start()
    const [first, giveUp] = [follow('curl'), new AbortController()]
    void connect('a.example', { signal: giveUp.signal })
    await settle()
    giveUp.abort()
    first.end()
    await answer(choice)
    const second = follow('curl')
    expect((await connect('a.example')) !== null).toBe(connects)
    second.end()
    void connect('a.example')
    await settle()
    expect(requests.count).toBe(1)
  },
)

test('an allowed name that leads to a private address asks again, with the address', async () => {
  const { connect, requests, answer } = start()
  const held = connect('a.example', { kind: 'private' })
  await answer('minutes')
  expect(requests.list()[0].blocks[0].text).toContain('10.0.0.7')
  await answer('minutes')
  expect(await held).not.toBe(null)
})

test('nothing connects while its intent cannot be stored', async () => {
  const { connect, audit } = start({ hosts: ['a.example'] })
  audit.isBroken = true
  expect(await connect('a.example')).toBe(null)
})

test('only the connections that are no longer allowed are cut', async () => {
  const { connect, live, answer, grants, settings, clients } = start({ hosts: ['a.example', 'b.example'] })
  const hosts = () => [...live].map(({ host }) => host)
  const held = ['a.example', 'b.example', 'c.example'].map((host) => connect(host))
  await answer('minutes')
  const [first] = await Promise.all(held)
  // The proxy reused the verdict for another command, so main was never asked about this one.
  live.add({ ...first, command: 'wget' })
  settings.set(['allowlist', 'hosts'], ['b.example'], 'the user')
  expect(hosts()).toEqual(['b.example', 'c.example'])
  grants.revokeAll('the user')
  expect(hosts()).toEqual(['b.example'])
  clients.remove('a', 'the user')
  expect(hosts()).toEqual([])
})

test('a connection is cut when its grant expires', async () => {
  vi.useFakeTimers()
  const { connect, live, answer } = start()
  const held = connect('a.example')
  await answer('minutes')
  await held
  await vi.advanceTimersByTimeAsync(14 * 60_000)
  expect(live.size).toBe(1)
  await vi.advanceTimersByTimeAsync(61_000)
  expect(live.size).toBe(0)
})

test('turning Strict on cuts what nothing covers', async () => {
  const { connect, live, settings } = start({ strictApprovals: false, hosts: ['a.example'] })
  await Promise.all([connect('a.example'), connect('b.example')])
  settings.set(['strictApprovals'], true, 'the user')
  expect([...live]).toMatchObject([{ host: 'a.example' }])
})

test("a credential's host is intercepted with no request, and asks when no credential is used", async () => {
  const { connections, requests, settle } = start()
  connections.intercept(({ host }) => (host === 'a.example' ? host : undefined))
  const { signal } = new AbortController()
  const attempt = { owner: 'a', host: 'a.example', port: 443, command: 'gh', resolved: null, signal }
  expect(await connections.decide(attempt)).toMatchObject({ isAllowed: true, isIntercepted: true })
  void connections.decide(attempt, { asPlainHost: true })
  await settle()
  expect(requests.count).toBe(1)
})

test('the groups that were ticked come with a folder grant, and end with it', async () => {
  const { call, connect, requests, settle, grants, networkChoices, shop, live } = start()
  networkChoices.change({ remotes: { [shop]: ['forge.example'] } })
  call('a', 'exec', { command: 'npm install' })
  await settle()
  const { id, hash } = requests.list()[0]
  requests.answer({ id, hash, choice: 'folder', form: ['registries', 'made up'] }, 'the user')
  expect(await connect('registry.npmjs.org')).not.toBe(null)
  void connect('forge.example')
  await settle()
  expect(requests.count).toBe(1)
  grants.revokeAll('the user', ({ scope }) => scope.kind === 'folder')
  expect([grants.list(), [...live]]).toEqual([[], []])
})

test('a restricted command never asks, and its first hundred refused hosts are in the log', async () => {
  const { connect, connections, requests, events } = start()
  connections.restrict({ owner: 'a', command: 'curl' })
  for (let index = 0; index < 240; index++) expect(await connect(`h${index >> 1}.example`)).toBe(null)
  expect(requests.count).toBe(0)
  expect(events()).toHaveLength(100)
  expect(events()[1]).toMatchObject({ kind: 'refusal', summary: 'connect to h1.example:443' })
})

test("to a restricted command, a credential's host is a host like any other", async () => {
  const { connections } = start({ hosts: ['a.example'] })
  connections.intercept(({ host }) => host)
  const { signal } = new AbortController()
  const decide = (host) =>
    connections.decide({ owner: 'a', host, port: 443, command: 'curl', resolved: null, signal })
  expect(await decide('b.example')).toMatchObject({ isAllowed: true, isIntercepted: true })
  connections.restrict({ owner: 'a', command: 'curl' })
  expect(await decide('a.example')).toMatchObject({ isAllowed: true, isIntercepted: false })
  expect(await decide('b.example')).toMatchObject({ isAllowed: false })
})
