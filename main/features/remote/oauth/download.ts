import { Resolver } from 'node:dns/promises'
import { once } from 'node:events'
import type { IncomingMessage } from 'node:http'
import { get } from 'node:https'
import { isIP } from 'node:net'
import { connect, createSecureContext, getCACertificates, type SecureContext } from 'node:tls'
import { tunnelThrough, type Upstream, Upstreams } from '../../../core/network/proxy/upstream.ts'
import { allAuthorities } from '../../../lib/company-network.ts'
import { expected } from '../../../lib/diagnostics.ts'

export const MOST_DOCUMENT_BYTES = 16 * 1024

export type Download = (url: URL, addresses: readonly string[], signal: AbortSignal) => Promise<string>

/** The company's proxy for that address, if there is one. */
export function proxyFor(url: URL, upstreams: Upstreams): Upstream | null {
  return upstreams.for({ host: url.hostname, port: Number(url.port || 443) }, false)
}

/** @param company The user's variables for a proxy and for certificate authorities. */
export function createDownload(company: Readonly<Record<string, string>>): Download {
  const upstreams = new Upstreams(company)
  let trusted: SecureContext | undefined
  return (url, addresses, signal) => {
    trusted ??= createSecureContext({
      ca: [...new Set([...getCACertificates(), ...allAuthorities(company)])],
    })
    return download(url, addresses, signal, { proxy: proxyFor(url, upstreams), secureContext: trusted })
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
  { proxy, secureContext }: { proxy: Upstream | null; secureContext: SecureContext },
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
  const request = get(url, {
    signal,
    defaultPort: 443,
    headers: { accept: 'application/json', 'user-agent': 'Drawbridge' },
    createConnection: () =>
      connect({ ...options, lookup: (_name, _options, done) => process.nextTick(done, null, pinned) }),
  })
  try {
    const [response] = (await once(request, 'response')) as [IncomingMessage]
    request.on('error', expected('From here on, the response reports a failure'))
    if (response.statusCode !== 200) throw new Error(`its server answered ${response.statusCode}`)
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
