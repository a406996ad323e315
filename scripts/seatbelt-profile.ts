// Prints the Seatbelt profile of a client that may write to one folder and has the network, on any system.
import { realpathSync, statSync } from 'node:fs'
import { homedir } from 'node:os'
import { dirname, join } from 'node:path'
import { sandboxSpecFor } from '../main/core/confinement/seatbelt/folder-spec.ts'
import { seatbeltProfile } from '../main/core/confinement/seatbelt-profile.ts'
import { findPaths } from '../main/core/host/paths.ts'
import { messageOf } from '../main/model/failure.ts'

const USAGE = 'Usage: node scripts/seatbelt-profile.ts FOLDER [HIDE_PATTERN...]'

async function profileFor([typed, ...hide]: string[]): Promise<string> {
  if (!typed || typed.startsWith('-')) throw new Error(USAGE)
  const stats = statSync(typed, { throwIfNoEntry: false })
  if (!stats?.isDirectory()) throw new Error(`${typed} ${stats ? 'is not a folder' : 'does not exist'}.`)

  const paths = findPaths(homedir(), dirname(import.meta.dirname), 'darwin')
  const folder = join(paths.cache, 'sandboxes/example')
  const store = { folder, tmp: join(folder, 'tmp'), cacheFor: (name: string) => join(folder, 'caches', name) }
  const allowed = { path: realpathSync.native(typed), access: 'write', hide } as const
  const spec = await sandboxSpecFor(paths, [allowed], store, { PATH: process.env.PATH ?? '' })
  if (spec.visible.folders.length === 0)
    throw new Error(`${typed} holds credentials or Drawbridge's own files, so no sandbox gets it.`)
  return seatbeltProfile(spec)
}

try {
  process.stdout.write(await profileFor(process.argv.slice(2)))
} catch (error) {
  console.error(messageOf(error))
  process.exitCode = 1
}
