// The .desktop files through which a Linux desktop knows and starts Drawbridge.
import { existsSync, mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import project from '../../../package.json' with { type: 'json' }
import { dataFolders, type Environment, userDataFolder } from '../../core/host/desktop-session.ts'
import type { Paths } from '../../core/host/paths.ts'

export function writeDesktopEntry(file: string, cli: string, ...flags: string[]): void {
  // A desktop entry's command is unescaped twice: as a value, then as a quoted argument.
  const program = cli
    .replace(/["`$\\]/g, '\\$&')
    .replaceAll('\\', '\\\\')
    .replaceAll('%', '%%')
  const command = [`"${program}"`, ...flags].join(' ')
  mkdirSync(dirname(file), { recursive: true })
  writeFileSync(file, `[Desktop Entry]\nType=Application\nName=Drawbridge\nExec=${command}\n`)
}

/**
 * A Wayland desktop grants a global shortcut only to an app whose reverse-DNS name is that of an installed
 * .desktop file, and does not tell the app when it refuses. Only the .deb installs one for the system.
 */
export function ensureDesktopEntry({ home, cli }: Pick<Paths, 'home' | 'cli'>, env: Environment): void {
  const entryIn = (folder: string): string => join(folder, 'applications', project.desktopName)
  if (dataFolders(env).some((folder) => existsSync(entryIn(folder)))) return
  writeDesktopEntry(entryIn(userDataFolder(env, home)), cli)
}
