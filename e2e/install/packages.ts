import { execFile } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { promisify } from 'node:util'
import { ELECTRON, ROOT } from '../support/drawbridge.ts'

/** The Electron that the tests run on, which is not the pinned one where that cannot be downloaded. */
export const ELECTRON_VERSION = readFileSync(join(dirname(ELECTRON), 'version'), 'utf8').trim()

/** Packages the checkout's build as a `deb` or an `archive`, into the user's home, and gives the file. */
export async function makePackage(user, kind) {
  const args = ['scripts/package.ts', '--quick', '--only', kind, '--out', join(user.home, 'release')]
  args.push('--electron', ELECTRON_VERSION)
  const { ELECTRON_OVERRIDE_DIST_PATH } = process.env
  const env = { PATH: user.env.PATH, HOME: join(user.home, 'release'), ELECTRON_OVERRIDE_DIST_PATH }
  const { stdout } = await promisify(execFile)(process.execPath, args, { cwd: ROOT, env })
  return stdout.trim().split('\n').at(-1)
}
