// Serves the built window from a scheme of its own, so that it has an origin, a CSP, and no way to file: addresses.
import { readFile } from 'node:fs/promises'
import { extname, join } from 'node:path'
import { protocol } from 'electron'
import { isInside } from '../../core/host/paths.ts'

/** Set by the bundler: Vite's address under `npm run dev`, and null in every other build. */
declare const DEV_PAGE: string | null

const SCHEME = 'drawbridge'
export const PAGE = DEV_PAGE ?? `${SCHEME}://app/`

// Inline styles are for xterm.js, which writes its own.
const POLICY =
  "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self'; font-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
const TYPES: Record<string, string> = {
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.css': 'text/css',
  '.svg': 'image/svg+xml',
  '.png': 'image/png',
  '.woff2': 'font/woff2',
}

/** Before the app is ready. */
export function registerPageScheme(): void {
  protocol.registerSchemesAsPrivileged([{ scheme: SCHEME, privileges: { standard: true, secure: true } }])
}

export function servePage(folder: string): void {
  protocol.handle(SCHEME, async ({ url }) => {
    const { pathname } = new URL(url)
    const file = join(folder, pathname === '/' ? 'index.html' : pathname)
    const type = TYPES[extname(file)]
    const body = type && isInside(file, folder) ? await readFile(file).catch(() => null) : null
    if (!type || !body) return new Response(null, { status: 404 })
    return new Response(body, { headers: { 'content-type': type, 'content-security-policy': POLICY } })
  })
}
