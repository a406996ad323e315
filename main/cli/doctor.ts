import { checkSandbox } from '../confinement/check.ts'
import { systemBackend } from '../confinement/sandboxes.ts'
import { checkGui } from '../gui/check.ts'
import { checkText } from '../health/check-text.ts'
import { Health } from '../health/health.ts'
import { SystemKeychain } from '../keychain/system-keychain.ts'
import type { Paths } from '../paths.ts'
import { restrictBackend } from '../self-test/restriction.ts'
import { SelfTestResults } from '../self-test/results.ts'
import { checkSettings } from '../settings/check.ts'
import { readSettingsFile } from '../settings/settings-file.ts'
import { checkAuditStore, checkSocket } from './checks.ts'

/** Needs no running app. Exits with 1 if a check failed. */
export async function doctor(paths: Paths): Promise<number> {
  const health = new Health()
  health.report(checkSettings(readSettingsFile(paths.settings)))
  health.report(checkAuditStore(paths))
  health.report(await checkSocket(paths))
  await SystemKeychain.open(paths, (check) => health.report(check))
  const backend = restrictBackend(systemBackend(paths.platform), new SelfTestResults(paths))
  for (const check of await checkSandbox(paths, { backend })) health.report(check)
  health.report(checkGui(paths.platform, process.env))
  console.log(health.list().map(checkText).join('\n'))
  return health.list().some(({ state }) => state === 'failed') ? 1 : 0
}
