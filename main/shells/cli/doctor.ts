import { systemBackend } from '../../core/confinement/sandboxes.ts'
import { checkDiagnosticLog } from '../../core/diagnostics/log.ts'
import { checkText } from '../../core/health/check-text.ts'
import { Health } from '../../core/health/health.ts'
import type { Paths } from '../../core/host/paths.ts'
import { SystemKeychain } from '../../core/keychain/system-keychain.ts'
import { checkSandbox } from '../../core/sandboxes/check.ts'
import { checkSettings } from '../../core/settings/check.ts'
import { readSettingsFile } from '../../core/settings/settings-file.ts'
import { checkGui } from '../../features/gui/check.ts'
import { restrictBackend } from '../../features/self-test/restriction.ts'
import { SelfTestResults } from '../../features/self-test/results.ts'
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
  health.report(checkDiagnosticLog(paths.data))
  console.log(health.list().map(checkText).join('\n'))
  return health.list().some(({ state }) => state === 'failed') ? 1 : 0
}
