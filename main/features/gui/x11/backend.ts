// X11 is spoken in a thread of its own. It grabs the server for moments, and Chromium's calls to the
// server block main: on one thread, the two would freeze the whole desktop.
import { join } from 'node:path'
import { WorkerLink } from '../../../lib/worker-link.ts'
import type { Backend } from '../backend.ts'
import type { X11Api } from './gui-x11.entry.ts'

const ANSWER_WITHIN_MS = 20_000

export function x11Backend(dist: string, display: string): Backend {
  const link = new WorkerLink<X11Api>(join(dist, 'gui-x11.cjs'))
  let wasUsed = false

  /** Ending the thread closes its connection, and so lets go of the server. */
  function inTime<T>(answer: Promise<T>): Promise<T> {
    wasUsed = true
    const timer = setTimeout(() => link.close(new Error('the X server did not answer')), ANSWER_WITHIN_MS)
    return answer.finally(() => clearTimeout(timer))
  }

  return {
    charactersAtOnce: 1,
    windows: () => inTime(link.call('windows', display)),
    focus: (target, fromAnywhere) => inTime(link.call('focus', display, target, fromAnywhere)),
    send: (target, input) => inTime(link.call('send', display, target, input)),
    capture: (target) => inTime(link.call('capture', display, target)),
    async close() {
      if (wasUsed) await inTime(link.call('returnKeys')).catch(() => {})
      link.close()
    },
  }
}
