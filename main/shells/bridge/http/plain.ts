// Requests and responses as plain data.
import type { IncomingMessage, ServerResponse } from 'node:http'
import type { PlainResponse } from '../../../model/bridge.ts'

export function respond(response: ServerResponse, { status, headers = {}, body }: PlainResponse): void {
  response.setHeader('cache-control', 'no-store').setHeader('x-content-type-options', 'nosniff')
  for (const [name, value] of Object.entries(headers)) response.setHeader(name, value)
  response.statusCode = status
  response.end(body)
}

/** In OAuth's form, which MCP clients show. */
export function refusal(
  status: number,
  error: string,
  why: string,
  headers: Record<string, string> = {},
): PlainResponse {
  return {
    status,
    headers: { 'content-type': 'application/json', ...headers },
    body: JSON.stringify({ error, error_description: why }),
  }
}

export const TOO_MANY = refusal(
  429,
  'too_many_requests',
  'Too many requests. Wait a second, then try again.',
  {
    'retry-after': '1',
  },
)

/** Null, as soon as that is known, if the body is longer than `mostBytes`. The rest is then thrown away. */
export function readBody(request: IncomingMessage, mostBytes: number): Promise<string | null> {
  return new Promise((resolve, reject) => {
    if (Number(request.headers['content-length']) > mostBytes) return resolve(null)
    if (request.destroyed) return reject(new Error('The sender has left.'))
    const chunks: Buffer[] = []
    let size = 0
    request.on('data', (chunk: Buffer) => {
      size += chunk.length
      if (size <= mostBytes) chunks.push(chunk)
      else resolve(null)
    })
    request.on('end', () => resolve(Buffer.concat(chunks).toString())).on('error', reject)
  })
}
