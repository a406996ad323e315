// Tells, without running a server, why it may not work in a sandbox.
import { basename, isAbsolute } from 'node:path'
import { realOrSame } from '../../../core/confinement/places.ts'
import { abbreviateHome, expandHome, folderOf, isInside } from '../../../core/host/paths.ts'
import type { Needs } from '../../../core/needs.ts'
import { statOf } from '../../../core/programs/files.ts'
import { messageOf } from '../../../model/failure.ts'
import type { Declared } from '../declarations/declaration.ts'
import type { Drafts } from '../editing/draft.ts'

/** By a word of the command line. */
const KNOWN_NEEDS: readonly (readonly [RegExp, string])[] = [
  [
    /^(docker|podman|nerdctl|docker-compose)$/,
    'It runs a container, and a sandbox cannot reach the container engine.',
  ],
  [/playwright|puppeteer|chrome-devtools/, 'It opens a browser, and a sandbox has no display.'],
  [/^osascript$|applescript/, 'It controls other apps, which a sandbox does not allow.'],
  [
    /^(ssh|gh|aws|gcloud|az|kubectl)$|kubernetes|^awslabs\./,
    'It signs in with files in your home folder, which a sandbox hides.',
  ],
]

export interface SandboxFit {
  needsUnconfined: string | null
  /** Why it would not start at all. */
  fault: string | null
}

export async function sandboxFitOf(
  entry: Declared,
  drafts: Drafts,
  { paths, settings }: Needs<'paths' | 'settings'>,
): Promise<SandboxFit> {
  const { declaration } = entry
  const words = declaration.transport === 'stdio' ? [declaration.command, ...declaration.args] : []
  const names = [basename(words[0] ?? ''), ...words.slice(1).filter((word) => !isAbsolute(word))]
  const known = KNOWN_NEEDS.find(([pattern]) => names.some((name) => pattern.test(name)))?.[1] ?? null
  try {
    const { launch, reach } = await drafts.inspect(entry)
    if (known || launch.transport === 'http') return { needsUnconfined: known, fault: null }
    // Its sandbox would show this folder, and through the server so would every client.
    if (launch.cwd !== paths.home && !folderOf(launch.cwd, settings.folders)) {
      const folder = abbreviateHome(launch.cwd, paths.home)
      return { needsUnconfined: `It works in ${folder}, which is in no allowed folder.`, fault: null }
    }
    const unseen = [...launch.args, ...Object.values(launch.env)]
      .map((word) => realOrSame(expandHome(word.replace(/^--?[\w-]+=/, ''), paths.home)))
      .filter((path) => isInside(path, paths.home) && statOf(path) && !folderOf(path, settings.folders))
      .find((path) => !reach.reads.some((shown) => isInside(path, shown)))
    const place = unseen && abbreviateHome(unseen, paths.home)
    return { needsUnconfined: place ? `It uses ${place}, which is in no allowed folder.` : null, fault: null }
  } catch (error) {
    if (declaration.transport === 'http') return { needsUnconfined: null, fault: messageOf(error) }
    const unconfined = { ...entry, declaration: { ...declaration, confined: false } }
    return drafts.inspect(unconfined).then(
      () => ({ needsUnconfined: messageOf(error), fault: null }),
      (other) => ({ needsUnconfined: known, fault: messageOf(other) }),
    )
  }
}
