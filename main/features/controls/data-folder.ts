// The socket and the watches on the latch and on settings.json all go with the data folder. An app
// that has lost it would not hear `drawbridge disable`, so it stops working until it is restarted.
import { closeSync, fstatSync, openSync, statSync } from 'node:fs'
import type { Needs } from '../../core/needs.ts'
import { Failure } from '../../model/failure.ts'

type Parts = Needs<'paths' | 'health' | 'watches' | 'audit' | 'requests' | 'processes' | 'gate' | 'onQuit'>

/** A folder is removed just after its last file, and the system tells of that only once no file in it is open. */
const SETTLE_MS = 100
const LOST = '~/.drawbridge was removed or replaced while Drawbridge was running'

export function followDataFolder(core: Parts): void {
  const { paths, gate, processes, requests, health, audit, watches, onQuit } = core
  // Held open, so that no new folder can get the same inode.
  const held = [paths.data, paths.run].map((path) => ({ path, descriptor: openSync(path, 'r') }))
  const timer = setTimeout(look, SETTLE_MS).unref()
  const stopWatching = watches.follow([paths.run], () => timer.refresh())
  onQuit(() => {
    stop()
    for (const { descriptor } of held) closeSync(descriptor)
  })

  function stop(): void {
    stopWatching()
    clearTimeout(timer)
  }

  function look(): void {
    const isInPlace = held.every(
      ({ path, descriptor }) => statSync(path, { throwIfNoEntry: false })?.ino === fstatSync(descriptor).ino,
    )
    if (isInPlace) return
    stop()
    const reason = new Failure('unavailable', `${LOST}. Ask the user to restart it.`)
    gate.close(reason)
    // For good: after a mere stop, a server or the tunnel would be started again.
    void processes.close(reason)
    requests.endAll(LOST)
    audit.note({ kind: 'system', summary: LOST, outcome: 'error' })
    health.report({
      id: 'data-folder',
      title: 'Data folder',
      state: 'failed',
      detail: `${LOST}. Its processes were stopped, and calls are refused.`,
      mend: 'Quit Drawbridge and start it again.',
    })
  }
}
