// Starts a desktop app that no keeper owns. The user may have unsaved work in it by the time that the
// kill switch is used or Drawbridge quits, so it must outlive both, as if the user had started it.

// biome-ignore lint/style/noRestrictedImports: whatever a keeper starts, it also ends
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import type { Paths } from '../host/paths.ts'
import type { Variables } from './environment.ts'

export interface Released {
  pid: number | undefined
  /** Set once its first process has ended. */
  exit?: number | string
}

/** @param argv Starts with an absolute path. */
export async function release(
  { native }: Pick<Paths, 'native'>,
  argv: readonly string[],
  { cwd, env }: { cwd: string; env: Variables },
): Promise<Released> {
  // The keeper's program only closes Chromium's descriptors, and then becomes the app.
  const child = spawn(join(native, 'keeper'), ['release', ...argv], {
    cwd,
    env,
    detached: true,
    stdio: 'ignore',
  })
  const released: Released = { pid: child.pid }
  child.once('exit', (code, signal) => {
    released.exit = code ?? signal ?? undefined
  })
  await once(child, 'spawn')
  child.unref()
  return released
}
