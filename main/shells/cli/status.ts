import { existsSync } from 'node:fs'
import type { Paths } from '../../core/host/paths.ts'
import { readSettingsFile } from '../../core/settings/settings-file.ts'
import { checkSocket } from './checks.ts'

/** The settings are the file's. A loosening that waits for confirmation is not yet in force. */
export async function status(paths: Paths, version: string, asJson: boolean): Promise<number> {
  const { settings, problem } = readSettingsFile(paths.settings)
  const state = {
    version,
    running: (await checkSocket(paths)).state === 'ok',
    disabled: existsSync(paths.latch),
    strict: settings?.strictApprovals ?? true,
    folders: settings?.allowlist.folders.map(({ path, access }) => ({ path, access })) ?? [],
    settingsProblem: problem,
  }
  const lines = [
    `Drawbridge ${version} is ${state.running ? 'running' : 'not running'}${state.disabled ? ', and disabled' : ''}.`,
    problem
      ? `settings.json cannot be read (${problem}), so Strict is on.`
      : `In settings.json, Strict approvals are ${state.strict ? 'on' : 'off'}.`,
    ...state.folders.map(({ path, access }) => `Folder: ${path} (${access})`),
  ]
  console.log(asJson ? JSON.stringify(state) : lines.join('\n'))
  return 0
}
