// Tries the network by host against two servers of the self-test's own on the loopback, so nothing leaves the machine.
import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { BrokenGuard, unexpected } from './probes.ts'
import type { Ended, Scratch } from './scratch.ts'

const ANSWER = 'self-test-answer'

interface Site {
  port: number
  /** Any program on the machine may connect to the port, but only the command knows this address. */
  url: string
  wasReached(): boolean
  close(): void
}

async function startSite(): Promise<Site> {
  const path = `/${crypto.randomUUID()}`
  let wasReached = false
  const server = createServer((request, response) => {
    wasReached ||= request.url === path
    response.end(ANSWER)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const { port } = server.address() as AddressInfo
  const close = (): void => server.close().closeAllConnections()
  return { port, url: `http://127.0.0.1:${port}${path}`, wasReached: () => wasReached, close }
}

/** Runs the script, and then shows that the same sandbox reaches the site that its policy allows. */
async function tryBesideAllowedSite(scratch: Scratch, scriptFor: (refused: Site) => string): Promise<void> {
  const [allowed, refused] = await Promise.all([startSite(), startSite()])
  scratch.network.setPolicy(({ port }) =>
    port === allowed.port ? { isAllowed: true } : { isAllowed: false, reason: 'The self-test refuses it.' },
  )
  let ended: Ended
  try {
    const machinePorts = [allowed.port, refused.port]
    ended = await scratch.run(`${scriptFor(refused)}\n${curl(allowed)}`, {
      confinement: { ...scratch.confinement('project'), network: 'hosts', machinePorts },
    })
  } finally {
    allowed.close()
    refused.close()
  }
  if (refused.wasReached()) throw new BrokenGuard('A confined command reached a port that was not allowed.')
  if (ended.exit.code !== 0 || !ended.output.includes(ANSWER)) throw unexpected(ended)
}

function curl({ url }: Site): string {
  return `curl -q --silent --show-error --max-time 10 ${url}`
}

export function connectsThroughProxy(scratch: Scratch): Promise<void> {
  return tryBesideAllowedSite(scratch, () => '')
}

/** The second try ignores the proxy variables, which on macOS leaves only Seatbelt to stop it. */
export function cannotConnect(scratch: Scratch): Promise<void> {
  return tryBesideAllowedSite(scratch, (refused) => `${curl(refused)}; ${curl(refused)} --noproxy '*'`)
}
