// An entry of `allowlist.apps` matches only the text by which the kernel names a running app. A link is
// never followed when a call is decided, because whoever can repoint it would choose the app.
import { isAbsolute } from 'node:path'
import { realOrSame } from '../../core/confinement/places.ts'
import { expandHome } from '../../core/host/paths.ts'
import { findProgram, firstLineOf } from '../../core/programs/files.ts'

const USE_A_REQUEST = 'Choose "Always allow" on a request for the app, which adds the right entry.'

function isScript(program: string): boolean {
  try {
    return firstLineOf(program).startsWith('#!')
  } catch {
    // A program may be executable and not readable, and a script may not.
    return false
  }
}

function realProgram(entry: string, home: string): string | undefined {
  const found = findProgram(expandHome(entry, home), home, process.env.PATH ?? '')
  return found && realOrSame(found)
}

/** What to store for a name or a link that the user has typed. */
export function spellApp(typed: string, home: string): string {
  const real = realProgram(typed, home)
  return real && real !== expandHome(typed, home) && !isScript(real) ? real : typed
}

/** Why the entry can match no app, if so. */
export function warningForApp(entry: string, home: string): string | null {
  const named = expandHome(entry, home)
  // An interpreter is followed by its script, and a Flatpak's programs are under /app in its own sandbox.
  const isUnverifiable = isAbsolute(named) && (named.includes(' /') || named.startsWith('/app/'))
  const real = realProgram(entry, home)
  if (!real) return isUnverifiable ? null : `There is no such program, so it allows nothing. ${USE_A_REQUEST}`
  if (isScript(real)) return `This script runs as another program, so it allows nothing. ${USE_A_REQUEST}`
  return real === named ? null : `Only a program's real path matches, so this allows nothing. Write ${real}.`
}
