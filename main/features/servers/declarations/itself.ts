// Recognises the entry that connects a client to Drawbridge, which Drawbridge must not host.
import { realOrSame } from '../../../core/confinement/places.ts'
import { isInside, type Paths } from '../../../core/host/paths.ts'
import type { Settings } from '../../../model/settings.ts'
import type { Declaration } from './declaration.ts'

const CONNECT = /(^|[\s/"'])drawbridge["']?\s+connect\b/
const LOOPBACK = ['127.0.0.1', 'localhost', '[::1]']

export function isDrawbridge(declaration: Declaration, paths: Paths, http: Settings['http']): boolean {
  if (declaration.transport === 'http') {
    const url = URL.parse(declaration.url)
    if (url?.pathname.replace(/\/$/, '') !== '/mcp') return false
    if (http.publicUrl && url.origin === URL.parse(http.publicUrl)?.origin) return true
    return LOOPBACK.includes(url.hostname) && url.port === String(http.port)
  }
  const { command, args } = declaration
  if (command === 'drawbridge' || CONNECT.test([command, ...args].join(' '))) return true
  const real = realOrSame(command)
  return real === realOrSame(paths.cli) || isInside(real, realOrSame(paths.native))
}
