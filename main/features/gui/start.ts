import { isWayland } from '../../core/host/desktop-session.ts'
import { folderOf, isInside } from '../../core/host/paths.ts'
import type { Needs } from '../../core/needs.ts'
import { checkGui, hasDesktop } from './check.ts'
import { Control } from './control.ts'
import { WindowReader } from './elements/reader.ts'
import { References } from './elements/references.ts'
import { linuxLauncher } from './launch/linux.ts'
import { launchTool } from './launch/tool.ts'
import { linuxBackend } from './linux.ts'
import { listTool } from './list-tool.ts'
import { macosBackend } from './macos/backend.ts'
import { applicationFolders, macosLauncher } from './macos/launcher.ts'
import type { Screen } from './screen.ts'
import { windowTools } from './tools.ts'

type Parts = Needs<
  | 'audit'
  | 'paths'
  | 'health'
  | 'notices'
  | 'settings'
  | 'killSwitch'
  | 'requests'
  | 'grants'
  | 'clients'
  | 'policies'
  | 'processes'
  | 'tools'
  | 'onQuit'
>

export function startGui(core: Parts, screen: Screen): void {
  const { paths, processes, settings } = core
  const { platform } = paths
  const { env } = process
  const check = checkGui(platform, env)
  core.health.report(check)
  // Each client's /tmp and private caches are in Drawbridge's cache.
  const isClientsToWrite = (path: string): boolean =>
    folderOf(path, settings.guardedFolders)?.access === 'write' || isInside(path, paths.cache)
  const [backend, launcher] =
    platform === 'darwin'
      ? [
          macosBackend(processes, paths),
          macosLauncher(processes, applicationFolders(paths.home), isClientsToWrite),
        ]
      : [linuxBackend(paths, env, isWayland(env)), linuxLauncher(core, env, isClientsToWrite)]
  const desktop = { backend, reader: new WindowReader(core, backend, check), references: new References() }
  const control = new Control(core, desktop, screen)
  const tools = [
    listTool(desktop.reader, core.grants, backend.caveat ?? null),
    ...windowTools(desktop, control, platform),
    launchTool(core, launcher, backend, control),
  ]
  core.tools.set(
    'gui',
    tools.map((tool) => ({
      ...tool,
      offeredTo: () => hasDesktop(platform, env),
      whyNotOffered: check.detail,
    })),
  )
  core.killSwitch.changed.on(() => screen.hideIndicator())
  core.onQuit(() => backend.close())
}
