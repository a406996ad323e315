import { once } from 'node:events'
import { createServer } from 'node:http'
import { expect, onTestFinished, test } from 'vitest'
import { readDeclaration } from '../declarations/declaration.ts'
import { CHILD, KID, startWorld } from '../servers.fixture.ts'
import { policyOfHosts } from './hosts.ts'

async function serve() {
  const site = { visits: 0 }
  const server = createServer((_, response) => response.end(`${++site.visits}`))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  return Object.assign(site, { host: `localhost:${server.address().port}` })
}

test.runIf(process.platform === 'linux')(
  'a server reaches only its hosts, and a longer list asks again',
  async () => {
    const [listed, other] = [await serve(), await serve()]
    const world = startWorld()
    const visits = [listed, other].map(({ host }) => `await fetch('http://${host}').catch(() => {})`)
    world.write('server.mjs', [...visits, CHILD].join('\n'))
    world.declare({ kid: { ...KID, network: [listed.host] } })
    expect(await world.shown()).toContain(`with connections only to ${listed.host}`)
    await world.answer('trust')
    await world.until('running')
    expect([listed.visits, other.visits]).toEqual([1, 0])
    expect(world.audit.events.map(({ summary }) => summary)).toContainEqual(
      expect.stringMatching(`Refused to connect the server kid to ${other.host}`),
    )

    world.declare({ kid: { ...KID, network: [listed.host, other.host] } })
    expect(await world.shown()).toContain(other.host)
    expect(other.visits).toBe(0)
    await world.answer('trust')
    await expect.poll(() => other.visits).toBe(1)
    await expect
      .poll(() => world.audit.events.find(({ tool }) => tool === 'connection')?.client.name)
      .toBe('the server kid')
  },
)

test('only an exact name may lead to a private address', () => {
  const policy = policyOfHosts(['*.shop.example', 'printer.example'])
  const allows = (host, kind) => policy({ host, port: 443, resolved: { kind } }).isAllowed
  expect([allows('a.shop.example', 'public'), allows('printer.example', 'private')]).toEqual([true, true])
  expect([allows('a.shop.example', 'private'), allows('other.example', 'public')]).toEqual([false, false])
})

test('a list of hosts is read in one spelling, and a faulty one says what to write', () => {
  const read = (more) => readDeclaration({ ...KID, ...more }, (text) => text)
  expect(read({ network: ['B.example.', 'a.example', 'b.example'] }).hosts).toEqual([
    'a.example',
    'b.example',
  ])
  expect(read({ network: [] }).network).toBe(false)
  expect(() => read({ network: ['https://a.example/b'] })).toThrow('Write a.example')
  expect(() => read({ network: ['a.example'], confined: false })).toThrow('needs a sandbox')
})
