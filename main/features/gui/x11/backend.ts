// X11 is spoken in a thread of its own. It grabs the server for moments, and Chromium's calls to the
// server block main: on one thread, the two would freeze the whole desktop.

import { join } from 'node:path'
import { logged } from '../../../lib/diagnostics.ts'
import { WorkerLink } from '../../../lib/worker-link.ts'
import type { Backend, Refusal, Target } from '../backend.ts'
import type { X11Api } from './gui-x11.entry.ts'

const ANSWER_WITHIN_MS = 20_000

export interface X11Backend
  extends Pick<Backend, 'charactersAtOnce' | 'windows' | 'focus' | 'send' | 'capture' | 'close'> {
  /** Makes the checks that stand before a key, and sends nothing. */
  check(target: Target): Promise<Refusal | null>
}

export function x11Backend(dist: string, display: string): X11Backend {
  const link = new WorkerLink<X11Api>(join(dist, 'gui-x11.cjs'), {
    // Ending the thread closes its connection, and so lets go of the server.
    timeLimit: { ms: ANSWER_WITHIN_MS, error: new Error('the X server did not answer') },
  })

  return {
    charactersAtOnce: 1,
    windows: () => link.call('windows', display),
    focus: (target, fromAnywhere) => link.call('focus', display, target, fromAnywhere),
    send: (target, input) => link.call('send', display, target, input),
    check: (target) => link.call('check', display, target),
    capture: (target) => link.call('capture', display, target),
    async close() {
      if (link.isRunning) await link.call('returnKeys').catch(logged('Restoring the keyboard map'))
      void link.close()
    },
  }
}
