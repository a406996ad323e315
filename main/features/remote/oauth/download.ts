import { Resolver } from 'node:dns/promises'
import { once } from 'node:events'
import type { IncomingMessage } from 'node:http'
import { get } from 'node:https'
import { isIP } from 'node:net'
import { expected } from '../../../lib/diagnostics.ts'

export const MOST_DOCUMENT_BYTES = 16 * 1024

export type Download = (url: URL, addresses: readonly string[], signal: AbortSignal) => Promise<string>

/**
 * Connects only to the addresses that were checked, so that a second DNS answer cannot differ from
 * the first. The certificate must still be the host's. Redirects are not followed.
 */
export const downloadFrom: Download = async (url, addresses, signal) => {
  const pinned = addresses.map((address) => ({ address, family: isIP(address) }))
  const options = {
    agent: false,
    autoSelectFamily: true,
    signal,
    headers: { accept: 'application/json', 'user-agent': 'Drawbridge' },
  }
  const request = get(url, {
    ...options,
    lookup: (_name, _options, done) => process.nextTick(done, null, pinned),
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
