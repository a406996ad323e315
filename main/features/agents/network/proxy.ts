// A run's way out: an HTTP proxy that reaches other machines, and never this one.
import { createServer, type IncomingMessage, request, type ServerResponse } from 'node:http'
import type { Socket } from 'node:net'
import type { Duplex } from 'node:stream'
import { Failure, messageOf } from '../../../model/failure.ts'
import { isElsewhere } from './addresses.ts'

export interface Outside {
  resolve(host: string): Promise<string[]>
  connect(address: string, port: number): Promise<Socket>
  ownAddresses(): string[]
}

/** Gives the function that serves one connection. It listens nowhere itself. */
export function createProxy(outside: Outside, onRefusal: (target: string) => void): (socket: Duplex) => void {
  async function reach(url: URL | null): Promise<Socket> {
    if (url?.protocol !== 'http:')
      throw new Failure('invalid_input', 'Send CONNECT, or a whole http address.')
    const addresses = await outside.resolve(url.hostname.replace(/^\[|\]$/g, ''))
    const own = outside.ownAddresses()
    if (!addresses.every((address) => isElsewhere(address, own))) {
      onRefusal(url.host)
      throw new Failure(
        'denied',
        `${url.host} is this machine or link-local. Ask the user to give the run that port.`,
      )
    }
    // By the address that was checked: a second look-up could answer differently.
    return connectToAny(addresses, (address) => outside.connect(address, Number(url.port || 80)))
  }

  function tunnel({ url }: IncomingMessage, client: Duplex, head: Buffer): void {
    client.on('error', () => client.destroy())
    reach(URL.parse(`http://${url}`)).then(
      (server) => {
        client.write('HTTP/1.1 200 Connection established\r\n\r\n')
        server.write(head)
        splice(client, server)
      },
      (error) => client.end(`HTTP/1.1 ${statusOf(error)} Refused\r\n\r\n${messageOf(error)}\n`).resume(),
    )
  }

  async function forward(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const url = URL.parse(incoming.url ?? '')
    const server = await reach(url)
    const { 'proxy-connection': _connection, 'proxy-authorization': _password, ...headers } = incoming.headers
    response.on('close', () => server.destroy())
    const outgoing = request(
      {
        createConnection: () => server,
        method: incoming.method,
        path: `${url?.pathname}${url?.search}`,
        headers: { ...headers, host: url?.host, connection: 'close' },
      },
      (answer) => {
        answer.on('error', () => response.destroy())
        // Node parses a status below 100, and throws when asked to write one.
        answer.pipe(response.writeHead(Math.max(answer.statusCode ?? 0, 100), answer.headers))
      },
    )
    incoming.pipe(outgoing.on('error', () => response.destroy()))
  }

  const server = createServer((incoming, response) => {
    forward(incoming, response).catch((error) =>
      response.writeHead(statusOf(error)).end(`${messageOf(error)}\n`),
    )
  }).on('connect', tunnel)
  return (socket) => void server.emit('connection', socket)
}

/** Tries the next address as soon as one has failed or is slow, as on a network with broken IPv6. */
async function connectToAny(
  addresses: string[],
  connect: (address: string) => Promise<Socket>,
): Promise<Socket> {
  const attempts: Promise<Socket>[] = []
  for (const address of addresses) {
    attempts.push(connect(address))
    const slow = new Promise((resolve) => setTimeout(resolve, 300, null))
    if (await Promise.race([Promise.any(attempts).catch(() => null), slow])) break
  }
  const winner = await Promise.any(attempts).catch(({ errors }: AggregateError) => Promise.reject(errors[0]))
  for (const attempt of attempts)
    attempt.then((socket) => socket === winner || socket.destroy()).catch(() => {})
  return winner
}

/** Joins two connections until either has gone. */
export function splice(one: Duplex, other: Duplex): void {
  for (const [from, to] of [[one, other] as const, [other, one] as const]) {
    if (from.destroyed) to.destroy()
    from.on('error', () => to.destroy()).on('close', () => to.end(() => to.destroy()))
    from.pipe(to)
  }
}

function statusOf(error: unknown): number {
  if (!(error instanceof Failure)) return 502
  return error.code === 'denied' ? 403 : 400
}
