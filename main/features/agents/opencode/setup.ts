// Prepares a run's folder for opencode.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { capture } from '../../../core/processes/capture.ts'
import type { Processes, SpawnOrder } from '../../../core/processes/processes.ts'
import { Failure } from '../../../model/failure.ts'
import type { RunFolder } from '../run-folder.ts'
import { CONFIG_FOLDER, type Config, PASSWORD_PLUGIN, PASSWORD_VARIABLE } from './config.ts'

/** Longer than any call to Drawbridge takes. */
const TOOL_TIMEOUT_MS = 60_000

/** Gives the variables that opencode needs. */
export function configureOpencode(folder: RunFolder, models: Config, cwd: string): Record<string, string> {
  // Where it can write its own, opencode first installs packages there.
  writeFileSync(join(folder.standIn(CONFIG_FOLDER, 'read'), '.gitignore'), '')
  const { command, args } = folder.relay
  const config = {
    ...models,
    autoupdate: false,
    share: 'disabled',
    // Turning off the workspace's configuration also drops its instructions, which start nothing.
    instructions: [join(cwd, 'AGENTS.md')],
    plugin: [pathToFileURL(folder.write('hide-password.js', PASSWORD_PLUGIN)).href],
    mcp: {
      drawbridge: {
        type: 'local',
        command: [command, ...args],
        environment: { [PASSWORD_VARIABLE]: '' },
        timeout: TOOL_TIMEOUT_MS,
      },
    },
  }
  return { OPENCODE_CONFIG: folder.write('opencode.json', JSON.stringify(config)) }
}

export async function importConversation(
  processes: Processes,
  { owner, confinement, cwd, env }: Omit<SpawnOrder, 'argv' | 'stdio'>,
  executable: string,
  file: string,
): Promise<void> {
  const { exit, stderr } = await capture(
    (order) => processes.spawn({ ...order, owner, confinement }),
    [executable, 'import', file],
    { cwd, env },
  )
  if (exit.code !== 0)
    throw new Failure(
      'unavailable',
      `opencode could not import the conversation: ${stderr.trim().slice(-500)}`,
    )
}
