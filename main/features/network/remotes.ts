// Notes the hosts of a folder's git remotes once, when the user allows it. A client can add a remote later, and
// that must not put a host of its choosing among those that the user is offered as the project's own.

import { existsSync } from 'node:fs'
import { join } from 'node:path'
import type { Needs } from '../../core/needs.ts'
import { expected } from '../../lib/diagnostics.ts'
import { hostOfAddress } from '../../model/host-pattern.ts'

type Parts = Needs<'settings' | 'processes' | 'networkChoices'>

const MOST_HOSTS = 20
const READ_WITHIN_MS = 10_000

export function followRemotes({ settings, processes, networkChoices }: Parts): void {
  const reading = new Set<string>()
  const isAllowed = (path: string): boolean => settings.folders.some((folder) => folder.path === path)

  async function read(path: string): Promise<void> {
    reading.add(path)
    try {
      const hosts = await remoteHostsOf(path, processes)
      networkChoices.change({ remotes: { ...networkChoices.current.remotes, [path]: hosts } })
    } finally {
      reading.delete(path)
    }
  }

  function update(): void {
    const known = Object.entries(networkChoices.current.remotes)
    const kept = known.filter(([path]) => isAllowed(path))
    if (kept.length < known.length) networkChoices.change({ remotes: Object.fromEntries(kept) })
    for (const { path } of settings.folders)
      if (!(path in networkChoices.current.remotes) && !reading.has(path))
        read(path).catch(expected('Without git, no remotes are offered'))
  }
  settings.changed.on(update)
  update()
}

/** `git config` runs no hook or other program of the repository's. */
async function remoteHostsOf(folder: string, processes: Parts['processes']): Promise<string[]> {
  if (!existsSync(join(folder, '.git'))) return []
  const { stdout } = await processes.capture(
    ['git', 'config', '--local', '--null', '--get-regexp', '^remote\\..*\\.(push)?url$'],
    { cwd: folder, signal: AbortSignal.timeout(READ_WITHIN_MS) },
  )
  const addresses = String(stdout)
    .split('\0')
    .map((entry) => entry.slice(entry.indexOf('\n') + 1))
  // An address with no colon is a local path.
  const hosts = addresses.flatMap((address) => (address.includes(':') && hostOfAddress(address)) || [])
  return [...new Set(hosts)].filter((host) => !host.startsWith('*')).slice(0, MOST_HOSTS)
}
