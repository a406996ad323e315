import { createServer } from 'node:http'
import { test as base } from 'vitest'
import { sandboxWorld } from '../confinement/world.fixture.ts'
import { canHoldProxyAlone, startInternet } from './internet.fixture.ts'

export const HOSTS = {
  'shop.example': '203.0.113.10',
  'other.example': '203.0.113.11',
  'six.example': '2001:db8::10',
  'printer.example': '10.9.0.5',
  'rebound.example': '127.0.0.1',
}

/** A sandbox under `hosts` whose proxy is in the tests' internet. It allows everything until `decide` is replaced. */
export async function proxiedWorld(options = {}) {
  const internet = await startInternet(HOSTS)
  // Main is outside that internet, so it has to ask the proxy for the ports there.
  const machinePorts = { are: () => false }
  const world = sandboxWorld({ forkUtility: internet.forkUtility, machinePorts, ...options })
  Object.assign(world.confinement, { network: 'hosts' })
  const proxied = {
    ...world,
    internet,
    attempts: [],
    failures: [],
    ended: [],
    decide: () => ({ isAllowed: true }),
    /** Serves HTTP there, with the address that was reached as the answer. Gives the requests so far. */
    async serve(address, port) {
      const requests = []
      const server = createServer((request, response) => {
        requests.push(request)
        response.end(`${address}\n`)
      })
      await internet.listen(server, address, port)
      return requests
    },
    output: async (...call) => (await world.inside(...call)).output,
    job: (command, changes = {}, order = {}) =>
      world.start(command, { confinement: { ...world.confinement, ...changes }, ...order }),
    async close() {
      await world.close()
      await internet.close()
    },
  }
  world.network.setPolicy((attempt) => {
    proxied.attempts.push(attempt)
    return proxied.decide(attempt)
  })
  world.network.failed.on((failure) => proxied.failures.push(failure))
  world.network.ended.on((connection) => proxied.ended.push(connection))
  return proxied
}

export const test = base.extend<{ world: Awaited<ReturnType<typeof proxiedWorld>> }>({
  world: async ({ skip }, use) => {
    skip(!canHoldProxyAlone, 'It needs root on Linux.')
    const world = await proxiedWorld()
    await use(world)
    await world.close()
  },
})
