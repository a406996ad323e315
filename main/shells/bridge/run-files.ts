// The two files in ~/.drawbridge/run that main keeps for the relay.

import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { logError } from '../../lib/diagnostics.ts'
import type { Unsubscribe } from '../../lib/signal.ts'
import type { Watches } from '../../lib/watch.ts'

/**
 * main.pid tells a relay that a missing bridge is worth waiting for, and a relay that hears nothing
 * touches it. spare-latch is what `drawbridge disable` renames on a disk with no inode left.
 */
export function keepRunFiles(folder: string, watches: Watches, onKnock: () => void): () => void {
  const pidFile = join(folder, 'main.pid')
  let stopWatching: Unsubscribe | undefined
  try {
    writeFileSync(join(folder, 'spare-latch'), '', { mode: 0o600 })
    writeFileSync(pidFile, `${process.pid}\n`, { mode: 0o600 })
    stopWatching = watches.follow([pidFile], onKnock)
  } catch (error) {
    // A full disk must not keep clients out. Their relays then take a restart for a closed app.
    logError('Writing the run files', error)
  }
  return () => {
    stopWatching?.()
    rmSync(pidFile, { force: true })
  }
}
