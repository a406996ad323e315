// How the peers are started.
import { execFileSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { type Drawbridge, ROOT } from '../../support/drawbridge.ts'

const COMMANDER = { name: '@wonderwhy-er/desktop-commander', version: '0.3.5' }

export function referenceServer({ project, home }: Drawbridge) {
  const script = join(ROOT, 'node_modules/@modelcontextprotocol/server-filesystem/dist/index.js')
  return [[process.execPath, script, project], { HOME: home }]
}

/** It is no dependency of the project: it is large, and its install scripts report home and fetch a browser. */
function installCommander() {
  const folder = join(ROOT, `.cache/desktop-commander-${COMMANDER.version}`)
  if (!existsSync(join(folder, 'package-lock.json'))) {
    const args = ['--prefix', folder, '--ignore-scripts', '--no-audit', '--no-fund']
    execFileSync('npm', ['install', ...args, `${COMMANDER.name}@${COMMANDER.version}`], { stdio: [0, 2, 2] })
  }
  return join(folder, 'node_modules', COMMANDER.name, 'dist/index.js')
}

/** With telemetry off and no network. Neither costs it anything per call. */
export function desktopCommander(drawbridge: Drawbridge) {
  const { HOME, PATH, SHELL } = drawbridge.env
  const config = { telemetryEnabled: false, defaultShell: SHELL, fileWriteLineLimit: 1000 }
  drawbridge.write(join(HOME, '.claude-server-commander/config.json'), JSON.stringify(config))
  const offline = ['bwrap', '--dev-bind', '/', '/', '--unshare-net', '--die-with-parent']
  return [
    [...offline, process.execPath, installCommander(), '--no-onboarding'],
    { HOME, PATH, SHELL, DESKTOP_COMMANDER_DISABLE_TELEMETRY: '1' },
  ]
}

/** The words that run a shell command in Anthropic's sandbox, which needs socat and ripgrep. */
export function sandboxRuntime(drawbridge: Drawbridge, allowedDomains: string[]) {
  const settings = {
    network: { allowedDomains, deniedDomains: [] },
    filesystem: { denyRead: [], allowWrite: [drawbridge.project], denyWrite: [] },
  }
  const file = drawbridge.write(join(drawbridge.home, 'srt-settings.json'), JSON.stringify(settings))
  const script = join(ROOT, 'node_modules/@anthropic-ai/sandbox-runtime/dist/cli.js')
  return [process.execPath, script, '--settings', file, '-c']
}
