import { basename, isAbsolute, join } from 'node:path'
import { realOrSame } from '../../../core/confinement/places.ts'
import { dataFolders, type Environment, userDataFolder } from '../../../core/host/desktop-session.ts'
import type { Paths } from '../../../core/host/paths.ts'
import { DESKTOP_VARIABLES } from '../../../core/processes/environment.ts'
import type { Processes } from '../../../core/processes/processes.ts'
import { release } from '../../../core/processes/release.ts'
import { findProgram, firstLineOf } from '../../../core/programs/files.ts'
import { INTERPRETERS, SHELLS, WRAPPERS } from '../../../core/programs/known-programs.ts'
import { Failure } from '../../../model/failure.ts'
import { roleOf } from '../roles.ts'
import { desktopEntries } from './desktop-entries.ts'
import { assertOutOfReach, type IsClientsToWrite, type Launcher, pickApp } from './launcher.ts'

/** How the desktop wants its apps to look, scale and take input. */
const OF_SESSION = /^(XDG_|GTK_|GDK_|QT_|XCURSOR_|XMODIFIERS$|DESKTOP_SESSION$|AT_SPI_BUS_ADDRESS$)/
/** With these, Qt, Chromium and Firefox expose their elements although the desktop has no screen reader on. */
const ACCESSIBLE = {
  QT_LINUX_ACCESSIBILITY_ALWAYS_ON: '1',
  ACCESSIBILITY_ENABLED: '1',
  GNOME_ACCESSIBILITY: '1',
}
/** Toolkits and interpreters load modules that are named or kept in these folders of the user's. */
const LOADED_FROM = ['.config', '.local/lib', '.local/share']
const STARTS_OTHERS = /^(flatpak|snap|gjs.*|wine.*|mono|electron.*|pkexec|gio|gtk-launch|xdg-open|exo-open)$/

interface Parts {
  paths: Pick<Paths, 'home' | 'native'>
  processes: Pick<Processes, 'environment'>
}

export function linuxLauncher(
  { paths, processes }: Parts,
  env: Environment,
  isClients: IsClientsToWrite,
): Launcher {
  /** Without the folders in which a client could leave a program for the app to find. */
  async function searchPath(): Promise<string> {
    const { PATH = '' } = await processes.environment()
    const entries = PATH.split(':').filter((entry) => ![entry, realOrSame(entry)].some(isClients))
    return entries.join(':') || '/usr/bin:/bin'
  }

  return {
    async find(wanted) {
      const entries = await desktopEntries([userDataFolder(env, paths.home), ...dataFolders(env)])
      const entry = pickApp(
        wanted.replace(/\.desktop$/, ''),
        entries,
        ({ id, name, argv: [program = ''] }) => [id, name, basename(program)],
      )
      assertOutOfReach(entry.file, isClients)
      if (entry.needsTerminal)
        throw new Failure(
          'denied',
          `${entry.id} runs in a terminal. Use shell_exec or a terminal of your own.`,
        )
      const [command = '', ...args] = entry.argv
      const program = findProgram(command, '/', await searchPath())
      if (!program) throw new Failure('not_found', `${entry.id} starts ${command}, which is not installed.`)
      const executable = realOrSame(program)
      const cwd = entry.folder ?? paths.home
      const interpreter = /^#!(.*)/.exec(firstLineOf(executable))?.[1] ?? ''
      // A path can stand inside an argument, as in `--config=/x` or the text that a shell is given.
      const mentioned = [...args, interpreter]
        .flatMap((text) => [text, ...text.split(/[\s=:;'"]+/)])
        .map((word) => word.replace(/^(~|\$HOME|\$\{HOME\})(?=\/)/, paths.home))
        .filter((word) => word !== '')
      const loadedFrom = LOADED_FROM.map((folder) => join(paths.home, folder))
      for (const path of [program, cwd, ...mentioned, ...loadedFrom])
        assertOutOfReach(isAbsolute(path) ? path : `${cwd}/${path}`, isClients)

      const startsOthers = [program, executable].some((path) =>
        [SHELLS, INTERPRETERS, WRAPPERS, STARTS_OTHERS].some((names) => names.test(basename(path))),
      )
      const role = roleOf({ executable })
      return {
        name: entry.name,
        source: entry.file,
        executable,
        role: role === 'app' && entry.isTerminal ? 'terminal' : role,
        argv: [program, ...args],
        cwd,
        isPlain: !startsOthers && args.every((arg) => /^--[a-z-]*$/.test(arg)),
      }
    },

    async start({ argv, cwd }, signal) {
      const session = Object.entries(env).flatMap(([name, value]) =>
        value !== undefined && (OF_SESSION.test(name) || DESKTOP_VARIABLES.includes(name))
          ? [[name, value]]
          : [],
      )
      const base = { ...(await processes.environment()), PATH: await searchPath() }
      signal.throwIfAborted()
      return release(paths, argv, { cwd, env: { ...base, ...Object.fromEntries(session), ...ACCESSIBLE } })
    },
  }
}
