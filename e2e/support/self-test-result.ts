// A new installation runs its self-test 20 s after its start, which would land in the middle of every longer test.
import { existsSync, mkdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import writeFileAtomic from 'write-file-atomic'
import { identifyInstallation, RESULT_FILE } from '../../main/features/self-test/results.ts'
import { Drawbridge, ROOT } from './drawbridge.ts'

const KEPT = join(ROOT, '.cache', RESULT_FILE)

/** What a real self-test of this build stored, or null if it did not pass. It runs once for each build. */
export async function passedSelfTest(desktopEnv) {
  const installation = await identifyInstallation({
    dist: join(ROOT, 'dist'),
    native: join(ROOT, 'dist/native'),
  })
  const kept = existsSync(KEPT) ? readFileSync(KEPT, 'utf8') : ''
  if (kept.includes(installation)) return kept

  const drawbridge = new Drawbridge(desktopEnv)
  try {
    if ((await drawbridge.cli('doctor', '--self-test')).code !== 0) return null
    const result = readFileSync(join(drawbridge.data, RESULT_FILE), 'utf8')
    mkdirSync(join(ROOT, '.cache'), { recursive: true })
    writeFileAtomic.sync(KEPT, result)
    return result
  } finally {
    await drawbridge.dispose()
  }
}
