// `drawbridge doctor --self-test`. It needs no running app, and one that runs takes up its result.
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { makePrivateFolder, type Paths } from '../../core/host/paths.ts'
import type { ForkUtility } from '../../core/network/proxy-process.ts'
import { reportOf } from '../../features/self-test/report.ts'
import { hasFailed, identifyInstallation, SelfTestResults } from '../../features/self-test/results.ts'
import { runSelfTest } from '../../features/self-test/run.ts'

const EXIT_INTERRUPTED = 3

export async function selfTest(paths: Paths, version: string, forkUtility: ForkUtility): Promise<number> {
  makePrivateFolder(paths.data)
  // Like `doctor`, it works while Drawbridge is disabled. Its keepers then watch for a file that never appears.
  const latch = existsSync(paths.latch) ? join(paths.data, 'never-disabled') : paths.latch
  const installation = await identifyInstallation(paths)
  const steps = await runSelfTest({ ...paths, latch }, { forkUtility })
  if (!steps) {
    process.stderr.write(`drawbridge: the kill switch interrupted the self-test, so it has no result.\n`)
    return EXIT_INTERRUPTED
  }
  const results = new SelfTestResults(paths)
  try {
    results.record(steps, installation, version)
  } finally {
    if (results.last) console.log(reportOf(results.last))
  }
  return steps.some(hasFailed) ? 1 : 0
}
