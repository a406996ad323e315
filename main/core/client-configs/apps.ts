// The client programs that Drawbridge can set up: where each keeps its config, and what goes into it.
import { existsSync } from 'node:fs'
import { isAbsolute, join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import type { AppId } from '../../../preload/contract/onboarding.ts'
import { realOrSame } from '../confinement/places.ts'
import { isInside } from '../host/paths.ts'
import type { Format } from './format.ts'
import { jsonFormat } from './json-format.ts'
import { tomlFormat } from './toml-format.ts'

export interface App {
  id: AppId
  name: string
  /** Its config, which may not exist yet. */
  path: string
  /** It counts as installed if its config or one of these exists. */
  traces: readonly string[]
  format: Format
  entry: Readonly<Record<string, unknown>>
  cautions?: readonly string[]
}

export interface Machine {
  home: string
  cli: string
  platform: string
  env: Readonly<Record<string, string | undefined>>
}

const GUARDED_BY_MACOS = ['Documents', 'Desktop', 'Downloads']

export function knownApps({ home, cli, platform, env }: Machine): App[] {
  const folderFrom = (variable: string, fallback: string): string => {
    const value = env[variable] ?? ''
    return isAbsolute(value) ? value : join(home, fallback)
  }
  const isMac = platform === 'darwin'
  const config = folderFrom('XDG_CONFIG_HOME', '.config')
  const support = isMac ? join(home, 'Library/Application Support') : config
  const onPath = (program: string): string[] =>
    (env.PATH ?? '')
      .split(':')
      .filter(isAbsolute)
      .map((folder) => join(folder, program))
  const bundle = (name: string): string[] => (isMac ? [`/Applications/${name}.app`] : [])
  const codex = folderFrom('CODEX_HOME', '.codex')
  const opencodeWithComments = join(config, 'opencode/opencode.jsonc')
  const launch = { command: cli, args: ['connect'] }
  const guardedFolder = isMac && GUARDED_BY_MACOS.find((name) => isInside(realOrSame(cli), join(home, name)))

  return [
    {
      id: 'claude-desktop',
      name: 'Claude Desktop',
      path: join(support, 'Claude/claude_desktop_config.json'),
      traces: [join(support, 'Claude'), ...bundle('Claude'), ...onPath('claude-desktop')],
      format: jsonFormat('mcpServers'),
      entry: launch,
      cautions: [
        'Quit Claude Desktop first. While it runs, it can write its own copy of this file back.',
        ...(guardedFolder
          ? [
              `macOS does not let Claude Desktop start a program in ${guardedFolder}. Move Drawbridge to another folder, such as Applications.`,
            ]
          : []),
      ],
    },
    {
      id: 'claude-code',
      name: 'Claude Code',
      path: join(folderFrom('CLAUDE_CONFIG_DIR', ''), '.claude.json'),
      traces: [join(home, '.claude'), ...onPath('claude')],
      format: jsonFormat('mcpServers', 'projects'),
      entry: launch,
    },
    {
      id: 'cursor',
      name: 'Cursor',
      path: join(home, '.cursor/mcp.json'),
      traces: [join(home, '.cursor'), ...bundle('Cursor'), ...onPath('cursor')],
      format: jsonFormat('mcpServers'),
      entry: launch,
    },
    {
      id: 'vscode',
      name: 'VS Code',
      path: join(support, 'Code/User/mcp.json'),
      traces: [join(support, 'Code'), ...bundle('Visual Studio Code'), ...onPath('code')],
      format: jsonFormat('servers'),
      entry: { type: 'stdio', ...launch },
    },
    {
      id: 'codex',
      name: 'Codex',
      path: join(codex, 'config.toml'),
      traces: [codex, ...onPath('codex')],
      format: tomlFormat,
      entry: launch,
    },
    {
      id: 'opencode',
      name: 'opencode',
      path: existsSync(opencodeWithComments) ? opencodeWithComments : join(config, 'opencode/opencode.json'),
      traces: [join(config, 'opencode'), join(home, '.opencode'), ...onPath('opencode')],
      format: jsonFormat('mcp'),
      entry: { type: 'local', command: [cli, 'connect'] },
    },
  ]
}

/** Whether an entry starts this Drawbridge, whatever else the user has added to it. */
export function launches(entry: unknown, app: App): boolean {
  const fields: Record<string, unknown> = Object(entry)
  return (
    fields.enabled !== false &&
    Object.entries(app.entry).every(([key, value]) => isDeepStrictEqual(fields[key], value))
  )
}
