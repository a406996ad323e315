// Serves the phone's page, and takes its calls, below /phone on the public address.
import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { z } from 'zod'
import type { PlainRequest, PlainResponse } from '../../model/bridge.ts'
import { Failure } from '../../model/failure.ts'
import type { Api } from './api.ts'
import type { Phone, Phones } from './phones.ts'

const FILES = new Map([
  ['', 'text/html'],
  ['page.js', 'text/javascript'],
  ['page.css', 'text/css'],
  ['worker.js', 'text/javascript'],
  ['manifest.json', 'application/manifest+json'],
  ['icon.svg', 'image/svg+xml'],
])
const PAGE_HEADERS = {
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; manifest-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  'cross-origin-opener-policy': 'same-origin',
  'referrer-policy': 'no-referrer',
}

class SignedOut extends Error {}

export type Serve = (request: PlainRequest, gone: AbortSignal) => Promise<PlainResponse>

/** @param folder Holds the built page. */
export function createServer(folder: string, api: Api, phones: Phones): Serve {
  async function answer(request: PlainRequest, gone: AbortSignal, name: string): Promise<PlainResponse> {
    const route = request.method === 'POST' ? api.get(name) : undefined
    if (!route) return json(404, { message: 'There is no such call.' })
    const { origin } = new URL(request.url)
    // A header and not a cookie, which the browser would also send to other ports of this host.
    const token = request.headers.authorization?.replace(/^Bearer /, '') ?? ''
    const phone = (): Phone => {
      const found = phones.withSession(token, origin)
      if (!found) throw new SignedOut()
      return found
    }
    try {
      return json(200, (await route({ origin, input: JSON.parse(request.body), phone, gone })) ?? {})
    } catch (error) {
      if (error instanceof SignedOut) return json(401, { message: 'This phone is signed out.' })
      if (error instanceof SyntaxError) return json(400, { message: 'The call is not JSON.' })
      if (error instanceof z.ZodError) return json(400, { message: z.prettifyError(error) })
      if (error instanceof Failure) return json(409, { message: error.message })
      throw error
    }
  }

  return async (request, gone) => {
    const { pathname } = new URL(request.url)
    if (pathname === '/phone') return { status: 308, headers: { location: '/phone/' } }
    const name = pathname.slice('/phone/'.length)
    if (name.startsWith('api/')) return answer(request, gone, name.slice('api/'.length))
    const type = FILES.get(name)
    if (!type) return json(404, { message: 'There is no such page.' })
    const body = await readFile(join(folder, name || 'index.html'), 'utf8')
    return { status: 200, headers: { 'content-type': `${type}; charset=utf-8`, ...PAGE_HEADERS }, body }
  }
}

function json(status: number, value: unknown): PlainResponse {
  return { status, headers: { 'content-type': 'application/json' }, body: JSON.stringify(value) }
}
