// How the peers are started.
import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { type Drawbridge, ROOT } from '../../support/drawbridge.ts'

const COMMANDER = { name: '@wonderwhy-er/desktop-commander', version: '0.3.5', folder: 'desktop-commander' }
const PLAYWRIGHT = { name: '@playwright/mcp', version: '0.0.86', folder: 'playwright-mcp' }

export function referenceServer({ project, home }: Drawbridge) {
  const script = join(ROOT, 'node_modules/@modelcontextprotocol/server-filesystem/dist/index.js')
  return [[process.execPath, script, project], { HOME: home }]
}

/** A peer is no dependency of the project: it is large, and its install scripts may report home and fetch a browser. */
function install(peer, script) {
  const folder = join(ROOT, `.cache/${peer.folder}-${peer.version}`)
  if (!existsSync(join(folder, 'package-lock.json'))) {
    const args = ['--prefix', folder, '--ignore-scripts', '--no-audit', '--no-fund']
    execFileSync('npm', ['install', ...args, `${peer.name}@${peer.version}`], { stdio: [0, 2, 2] })
  }
  return join(folder, 'node_modules', peer.name, script)
}

/** With telemetry off and no network. Neither costs it anything per call. */
export function desktopCommander(drawbridge: Drawbridge) {
  const { HOME, PATH, SHELL } = drawbridge.env
  const config = { telemetryEnabled: false, defaultShell: SHELL, fileWriteLineLimit: 1000 }
  drawbridge.write(join(HOME, '.claude-server-commander/config.json'), JSON.stringify(config))
  const offline = ['bwrap', '--dev-bind', '/', '/', '--unshare-net', '--die-with-parent']
  return [
    [...offline, process.execPath, install(COMMANDER, 'dist/index.js'), '--no-onboarding'],
    { HOME, PATH, SHELL, DESKTOP_COMMANDER_DISABLE_TELEMETRY: '1' },
  ]
}

/** It drives the system's Chromium, in which no name but those below localhost resolves. */
export function playwrightServer(drawbridge: Drawbridge) {
  const { HOME, PATH } = drawbridge.env
  const args = ['--no-proxy-server', '--host-resolver-rules=MAP *.localhost 127.0.0.1, MAP * ~NOTFOUND']
  const launchOptions = { executablePath: '/usr/bin/chromium', headless: true, chromiumSandbox: false, args }
  const config = { browser: { browserName: 'chromium', isolated: true, launchOptions } }
  const file = drawbridge.write(join(HOME, 'playwright.json'), JSON.stringify(config))
  return [[process.execPath, install(PLAYWRIGHT, 'cli.js'), '--config', file], { HOME, PATH }]
}

/** Builds an earlier commit of Drawbridge with today's node_modules, once, and gives its folder. */
export function buildCommit(commit: string) {
  const folder = join(ROOT, `.cache/drawbridge-${commit}`)
  if (existsSync(join(folder, 'dist/ready'))) return folder
  mkdirSync(folder, { recursive: true })
  const input = execFileSync('git', ['archive', commit], { cwd: ROOT, maxBuffer: 2 ** 30 })
  execFileSync('tar', ['-x'], { cwd: folder, input })
  if (!existsSync(join(folder, 'node_modules')))
    symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'))
  execFileSync(process.execPath, ['scripts/build.ts'], { cwd: folder, stdio: [0, 2, 2] })
  writeFileSync(join(folder, 'dist/ready'), '')
  return folder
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
