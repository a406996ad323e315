import type { Needs } from '../../core/needs.ts'
import { checkGui } from './check.ts'
import { Control } from './control.ts'
import { macosBackend } from './macos/backend.ts'
import type { Screen } from './screen.ts'
import { guiTools } from './tools.ts'
import { x11Backend } from './x11/backend.ts'

type Parts = Needs<
  | 'paths'
  | 'health'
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
  const { platform } = core.paths
  const check = checkGui(platform, process.env)
  core.health.report(check)
  const backend =
    platform === 'darwin'
      ? macosBackend(core.processes, core.paths)
      : x11Backend(core.paths.dist, process.env.DISPLAY ?? '')
  const tools = guiTools(backend, new Control(core, backend, screen), core.grants, platform)
  core.tools.set(
    'gui',
    tools.map((tool) => ({ ...tool, offeredTo: () => check.state === 'ok', whyNotOffered: check.detail })),
  )
  core.killSwitch.changed.on(() => screen.hideIndicator())
  core.onQuit(() => backend.close())
}
