// The files and variables that lead a sandbox's programs to the proxy.
import { existsSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs'
import { hostname } from 'node:os'
import { join } from 'node:path'
import type { Mount } from '../../model/confinement.ts'
import type { Paths } from '../host/paths.ts'
import { PROXY_USER } from './constants.ts'
import type { Entrance } from './messages.ts'

/**
 * With the machine's own files, a name in /etc/hosts would arrive as a bare address, and a search domain would be
 * added to names. The proxy applies both outside, once the name is allowed.
 */
export function resolverMounts({ cache }: Paths): Mount[] {
  const files = {
    'resolv.conf': 'nameserver 127.0.0.1\nsearch .\n',
    hosts: `127.0.0.1 localhost ${hostname()}\n::1 localhost ip6-localhost ip6-loopback\n`,
  }
  const folder = join(cache, 'resolver')
  mkdirSync(folder, { recursive: true, mode: 0o700 })
  return Object.entries(files).flatMap(([name, text]): Mount[] => {
    const source = join(folder, name)
    // Written in place and only if it differs, because running sandboxes have it mounted.
    if (!existsSync(source) || readFileSync(source, 'utf8') !== text) writeFileSync(source, text)
    return existsSync(`/etc/${name}`)
      ? [{ source, target: realpathSync(`/etc/${name}`), access: 'read' }]
      : []
  })
}

export function proxyVariables(entrance: Entrance): Record<string, string> {
  const isExplicit = entrance.kind === 'explicit'
  const port = isExplicit ? entrance.port : entrance.proxyPort
  if (!port) return {}
  const url = `http://${isExplicit ? `${PROXY_USER}:${entrance.password}@` : ''}127.0.0.1:${port}`
  // On macOS the machine's own ports are reached through the proxy too.
  const exceptions = isExplicit ? '' : 'localhost,127.0.0.1,::1'
  return {
    ...{ http_proxy: url, https_proxy: url, no_proxy: exceptions },
    ...{ HTTP_PROXY: url, HTTPS_PROXY: url, NO_PROXY: exceptions },
    NODE_USE_ENV_PROXY: '1',
  }
}
