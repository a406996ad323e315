import { execFile } from 'node:child_process'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { ROOT } from '../support/drawbridge.ts'

/** Packages the checkout's build as a `deb` or an `archive`, into the user's home, and gives the file. */
export async function makePackage(user, kind) {
  const args = ['scripts/package.ts', '--quick', '--only', kind, '--out', join(user.home, 'release')]
  const { ELECTRON_OVERRIDE_DIST_PATH } = process.env
  const env = { PATH: user.env.PATH, HOME: join(user.home, 'release'), ELECTRON_OVERRIDE_DIST_PATH }
  const { stdout } = await promisify(execFile)(process.execPath, args, { cwd: ROOT, env })
  return stdout.trim().split('\n').at(-1)
}
