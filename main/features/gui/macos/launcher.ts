// Starts apps on macOS. Untested. launchd starts what `open` asks for, so the app outlives Drawbridge.
import { glob } from 'node:fs/promises'
import { basename, join } from 'node:path'
import { realOrSame } from '../../../core/confinement/places.ts'
import type { Processes } from '../../../core/processes/processes.ts'
import { assertOutOfReach, type IsClientsToWrite, type Launcher, pickApp } from '../launch/launcher.ts'
import { roleOf } from '../roles.ts'
import { outputOf } from './output-of.ts'

const ANSWER_WITHIN_MS = 20_000

export function applicationFolders(home: string): string[] {
  return ['/Applications', '/System/Applications', join(home, 'Applications')]
}

export function macosLauncher(
  processes: Pick<Processes, 'capture'>,
  folders: readonly string[],
  isClients: IsClientsToWrite,
): Launcher {
  const run = (argv: readonly string[]): Promise<string> =>
    outputOf(processes, argv, { cwd: '/', withinMs: ANSWER_WITHIN_MS })

  return {
    async find(wanted) {
      const bundles: string[] = []
      for (const cwd of folders)
        for await (const path of glob(['*.app', '*/*.app'], { cwd })) bundles.push(join(cwd, path))
      const source = pickApp(wanted.replace(/\.app$/, ''), bundles, (path) => [basename(path, '.app')])
      const list = join(source, 'Contents/Info.plist')
      assertOutOfReach(list, isClients)
      const name = await run(['/usr/libexec/PlistBuddy', '-c', 'Print :CFBundleExecutable', list])
      const program = join(source, 'Contents/MacOS', name.trim())
      assertOutOfReach(program, isClients)
      const executable = realOrSame(program)
      const argv = ['/usr/bin/open', '-a', source]
      const role = roleOf({ executable })
      return { name: basename(source, '.app'), source, executable, role, argv, cwd: '/', isPlain: true }
    },
    async start({ argv }, signal) {
      signal.throwIfAborted()
      await run(argv)
      return { pid: undefined }
    },
  }
}
