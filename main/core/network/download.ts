// Drawbridge's own HTTPS requests, to addresses that somebody else chose and that the caller has checked.
import { Resolver } from 'node:dns/promises'
import { once } from 'node:events'
import type { IncomingMessage } from 'node:http'
import { request as send } from 'node:https'
import { isIP } from 'node:net'
import { connect, createSecureContext, getCACertificates, type SecureContext } from 'node:tls'
import { allAuthorities } from '../../lib/company-network.ts'
import { expected } from '../../lib/diagnostics.ts'
import { tunnelThrough, type Upstream, Upstreams } from './proxy/upstream.ts'

export const MOST_DOCUMENT_BYTES = 16 * 1024

/** With this, the request is a POST. */
interface Posted {
  headers: Record<string, string>
  body: Uint8Array
}

export type Download = (
  url: URL,
  addresses: readonly string[],
  signal: AbortSignal,
  posted?: Posted,
) => Promise<string>

export class StatusError extends Error {
  readonly status: number

  constructor(status: number) {
    super(`its server answered ${status}`)
    this.status = status
  }
}

/** The company's proxy for that address, if there is one. */
export function proxyFor(url: URL, upstreams: Upstreams): Upstream | null {
  return upstreams.for({ host: url.hostname, port: Number(url.port || 443) }, false)
}

/** @param company The user's variables for a proxy and for certificate authorities. */
export function createDownload(company: Readonly<Record<string, string>>): Download {
  const upstreams = new Upstreams(company)
  let trusted: SecureContext | undefined
  return (url, addresses, signal, posted) => {
    trusted ??= createSecureContext({
      ca: [...new Set([...getCACertificates(), ...allAuthorities(company)])],
    })
    return download(url, addresses, signal, {
      proxy: proxyFor(url, upstreams),
      secureContext: trusted,
      posted,
    })
  }
}

/**
 * Connects only to the addresses that were checked, also through a proxy, so that a second DNS answer cannot
 * differ from the first. The certificate must still be the host's. Redirects are not followed.
 */
async function download(
  url: URL,
  addresses: readonly string[],
  signal: AbortSignal,
  { proxy, secureContext, posted }: { proxy: Upstream | null; secureContext: SecureContext; posted?: Posted },
): Promise<string> {
  const pinned = addresses.map((address) => ({ address, family: isIP(address) }))
  const host = url.hostname.replace(/^\[|\]$/g, '')
  const port = Number(url.port || 443)
  const socket = proxy ? await tunnelThrough(proxy, { host: addresses[0] ?? '', port }, signal) : undefined
  const options = {
    host,
    port,
    socket,
    secureContext,
    autoSelectFamily: true,
    servername: isIP(host) ? '' : host,
  }
  const request = send(url, {
    method: posted ? 'POST' : 'GET',
    signal,
    defaultPort: 443,
    headers: { accept: 'application/json', 'user-agent': 'Drawbridge', ...posted?.headers },
    createConnection: () =>
      connect({ ...options, lookup: (_name, _options, done) => process.nextTick(done, null, pinned) }),
  }).end(posted?.body)
  try {
    const [response] = (await once(request, 'response')) as [IncomingMessage]
    request.on('error', expected('From here on, the response reports a failure'))
    const { statusCode = 0 } = response
    if (posted ? statusCode >= 300 : statusCode !== 200) throw new StatusError(statusCode)
    const chunks: Buffer[] = []
    let size = 0
    for await (const chunk of response) {
      size += chunk.length
      if (size > MOST_DOCUMENT_BYTES) throw new Error(`it is larger than ${MOST_DOCUMENT_BYTES / 1024} KiB`)
      chunks.push(chunk)
    }
    return new TextDecoder().decode(Buffer.concat(chunks))
  } finally {
    request.destroy()
  }
}

export type Resolve = (hostname: string, signal: AbortSignal) => Promise<string[]>

/** Not `dns.lookup`: a slow name would hold one of the few threads that main's file work needs. */
export const resolveInDns: Resolve = async (hostname, signal) => {
  const resolver = new Resolver()
  signal.addEventListener('abort', () => resolver.cancel())
  const answers = await Promise.allSettled([resolver.resolve4(hostname), resolver.resolve6(hostname)])
  return answers.flatMap((answer) => (answer.status === 'fulfilled' ? answer.value : []))
}
