// The interceptor between a test's own client and host, both on the loopback, with a main that allows everything.
import 'reflect-metadata'
import { once } from 'node:events'
import http from 'node:http'
import https from 'node:https'
import { connect, createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { buffer } from 'node:stream/consumers'
import tls from 'node:tls'
import { onTestFinished } from 'vitest'
import { issue, makeAuthority } from '../../../../features/credentials/certificates.ts'
import { createInterceptor } from './intercept.ts'

export const HOST = 'forge.test'
export const VALUE = 'tok_9f8e/7d6c+5b4a=3210FEDC'
export const PLACEHOLDER = 'drawbridge-placeholder-forge'
export const SIGNED_IN = { authorization: `Bearer ${PLACEHOLDER}` }

const [sandboxes, world] = await Promise.all([makeAuthority(), makeAuthority()])

export async function intercepted(
  serve: http.RequestListener = (_request, response) => response.end('ok'),
  {
    isSecure = true,
    isMachine = false,
    certifiedAs = HOST,
    isTrusted = true,
    header = 'authorization',
    ...options
  } = {},
) {
  const [seen, asked, refusals, abandoned] = [[], [], [], []]
  const record = (request, response) => {
    seen.push(request)
    serve(request, response)
  }
  const identity = await issue(isTrusted ? world : sandboxes, certifiedAs)
  const host = isSecure ? https.createServer(identity, record) : http.createServer(record)
  const main = {
    marksFor: async () => [{ name: 'forge', header, placeholder: PLACEHOLDER }],
    certificateFor: (target) => issue(sandboxes, target.host),
    trustedAuthorities: async () => [world.cert],
    spoolFolder: async () => tmpdir(),
    clear: async (request) => {
      asked.push(request)
      return { value: request.credential && VALUE, masked: [VALUE] }
    },
    abandon: (id) => void abandoned.push(id),
    reportRefusal: async (_target, reason) => void refusals.push(reason),
    reportRejected: () => {},
  }
  const interceptor = createInterceptor(main, options)
  const clients = new Set()
  const entrance = createServer({ pauseOnConnect: true, allowHalfOpen: true }, (client) => {
    clients.add(client.on('error', () => {}))
    const dial = async () => {
      const socket = connect({ port: host.address().port, host: '127.0.0.1', allowHalfOpen: true })
      await once(
        socket.on('error', () => {}),
        'connect',
      )
      client.once('close', () => socket.destroy())
      return socket
    }
    const target = { owner: 'client', host: HOST, port: isSecure ? 443 : 80, command: null, addresses: [] }
    Promise.try(interceptor, { ...target, id: '1', isMachine, client, dial }).catch(() => client.destroy())
  })
  await Promise.all([host, entrance].map((server) => once(server.listen(0, '127.0.0.1'), 'listening')))
  const agent = new (isSecure ? https : http).Agent({ keepAlive: true })
  onTestFinished(() => {
    agent.destroy()
    for (const client of clients) client.destroy()
    entrance.close()
    host.close().closeAllConnections()
  })
  const way = { host: '127.0.0.1', port: entrance.address().port, servername: HOST, ca: sandboxes.cert }

  function start(path = '/', { headers = SIGNED_IN, ...rest } = {}) {
    return (isSecure ? https : http).request({
      ...way,
      agent,
      path,
      headers: { host: HOST, ...headers },
      ...rest,
    })
  }

  async function send(path = '/', { body, ...rest } = {}) {
    const [reply] = await once(start(path, rest).end(body), 'response')
    const bytes = await buffer(reply)
    return { status: reply.statusCode, reply, bytes, text: bytes.toString() }
  }

  /** Sends bytes as they are, and gives all that comes back before the connection closes. */
  async function sendRaw(bytes, { inTls = isSecure, end = true } = {}) {
    const socket = inTls ? tls.connect(way) : connect(way)
    let received = ''
    socket
      .on('error', () => {})
      .on('data', (chunk) => {
        received += chunk
      })
    if (end) socket.end(bytes)
    else socket.write(bytes)
    await new Promise((resolve) => socket.once('close', resolve))
    return received
  }

  return { main, host, seen, asked, refusals, abandoned, start, send, sendRaw }
}
