// Passes a host's reply to the sandbox, with every value in it masked.
import type { IncomingMessage, ServerResponse } from 'node:http'
import { Readable, type Transform } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import zlib from 'node:zlib'
import { endToEndHeaders, type Header, without } from './headers.ts'
import type { Mask } from './mask.ts'
import { HttpRefusal } from './refusal.ts'

/** A compressed reply that ends within these bounds is checked whole, so that a clean one arrives byte for byte. */
const HELD = { bytes: 1 << 20, ms: 500, decodedBytes: 64 << 20 }

const { Z_SYNC_FLUSH, BROTLI_OPERATION_FLUSH, BROTLI_PARAM_QUALITY, ZSTD_e_flush } = zlib.constants
const QUICKLY = { level: 1, flush: Z_SYNC_FLUSH }
type Coding = { decode(): Transform; encode(): Transform }
const GZIP: Coding = { decode: () => zlib.createGunzip(), encode: () => zlib.createGzip(QUICKLY) }
const CODINGS = new Map<string, Coding>([
  ['gzip', GZIP],
  ['x-gzip', GZIP],
  ['deflate', { decode: () => zlib.createInflate(), encode: () => zlib.createDeflate(QUICKLY) }],
  [
    'br',
    {
      decode: () => zlib.createBrotliDecompress(),
      encode: () =>
        zlib.createBrotliCompress({ flush: BROTLI_OPERATION_FLUSH, params: { [BROTLI_PARAM_QUALITY]: 1 } }),
    },
  ],
  [
    'zstd',
    {
      decode: () => zlib.createZstdDecompress(),
      encode: () => zlib.createZstdCompress({ flush: ZSTD_e_flush }),
    },
  ],
])

/** Narrows an Accept-Encoding header to what can be searched for a value. */
export function readableEncodings(accepted: string): string {
  const isReadable = (entry: string): boolean => CODINGS.has(entry.replace(/;.*/, '').trim().toLowerCase())
  return accepted.split(',').filter(isReadable).join(',').trim() || 'identity'
}

/** @param isSignedIn A cookie that answers a credential is one too, and would let the sandbox act with no decision. */
export async function passReply(
  reply: IncomingMessage,
  response: ServerResponse,
  { mask, isSignedIn }: { mask: Mask; isSignedIn: boolean },
): Promise<void> {
  const status = reply.statusCode ?? 502
  const headers = without(endToEndHeaders(reply), ...(isSignedIn ? ['set-cookie'] : []))
  const start = (sent: readonly Header[]): ServerResponse => {
    const masked = sent.flat().map((text) => mask.text(text))
    response.writeHead(status, mask.text(reply.statusMessage ?? ''), masked)
    // A stream of events may be silent for long after its head.
    if (reply.readableLength === 0 && !reply.complete) response.flushHeaders()
    return response
  }
  const hasNoBody =
    response.req.method === 'HEAD' || [204, 304].includes(status) || reply.headers['content-length'] === '0'
  if (mask.isEmpty || hasNoBody) return pipeline(reply, start(headers))
  const coding = codingOf(reply)
  if (!coding) return pipeline(reply, mask.stream(), start(headers))

  const { chunks, isWhole } = await holdStart(reply)
  const held = Buffer.concat(chunks)
  if (isWhole && (await isClean(held, coding, mask))) return void start(headers).end(held)
  const body = async function* (): AsyncGenerator<Buffer> {
    yield held
    if (!isWhole) yield* reply
  }
  await pipeline(
    body,
    coding.decode(),
    mask.stream(),
    coding.encode(),
    start(without(headers, 'content-length')),
  )
}

function codingOf({ headers }: IncomingMessage): Coding | null {
  const named = `${headers['content-encoding'] ?? ''},${headers['transfer-encoding'] ?? ''}`.toLowerCase()
  const [name, ...more] = named.split(/[\s,]+/).filter((each) => !['', 'identity', 'chunked'].includes(each))
  if (name === undefined) return null
  const coding =
    more.length === 0 && headers['content-encoding']?.toLowerCase().includes(name) && CODINGS.get(name)
  if (coding) return coding
  throw new HttpRefusal(502, 'The reply is compressed in a way that cannot be searched for the credential.')
}

/** Reads until the reply ends or a bound is met, and leaves the rest unread. */
function holdStart(reply: IncomingMessage): Promise<{ chunks: Buffer[]; isWhole: boolean }> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = []
    let size = 0
    const stop = (isWhole: boolean): void => {
      clearTimeout(timer)
      reply.off('data', keep).pause()
      resolve({ chunks, isWhole })
    }
    const keep = (chunk: Buffer): void => {
      chunks.push(chunk)
      size += chunk.length
      if (size > HELD.bytes) stop(false)
    }
    const timer = setTimeout(stop, HELD.ms, false)
    reply.on('data', keep).once('error', reject)
    reply.once('end', () => stop(true))
  })
}

async function isClean(compressed: Buffer, coding: Coding, mask: Mask): Promise<boolean> {
  if (compressed.length === 0) return true
  if (mask.isFoundIn(compressed)) return false
  const decoder = coding.decode() as Transform & { bytesWritten: number }
  let previous: Buffer = Buffer.alloc(0)
  let size = 0
  try {
    for await (const chunk of Readable.from([compressed]).pipe(decoder)) {
      const joined = Buffer.concat([previous, chunk])
      size += chunk.length
      if (size > HELD.decodedBytes || mask.isFoundIn(joined)) return false
      previous = joined.subarray(-mask.longest)
    }
  } catch {
    throw new HttpRefusal(
      502,
      "The reply's compression is damaged, so it cannot be searched for the credential.",
    )
  }
  // A decoder ignores what follows the end of its stream, which another might read.
  return decoder.bytesWritten === compressed.length
}
