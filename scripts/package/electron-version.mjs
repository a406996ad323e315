// Which Electron goes into a package. It must be the one that package.json pins, unless the packer is told otherwise.
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'

/** Holds the version that `--electron` names, since electron-builder passes its hooks no options. */
export const ACCEPTED_VARIABLE = 'DRAWBRIDGE_PACK_ELECTRON'

/**
 * @param {Readonly<Record<string, string | undefined>>} env
 * @returns {{ pinned: string, packed: string }}
 * @throws If the Electron at hand is neither the pinned nor the accepted one.
 */
export function electronToPack(env) {
  const pinned = JSON.parse(readFileSync('package.json', 'utf8')).devDependencies.electron
  const folder = env.ELECTRON_OVERRIDE_DIST_PATH ?? 'node_modules/electron/dist'
  const file = join(folder, 'version')
  if (!existsSync(file))
    throw new Error(`${folder} has no \`version\` file, so it is not an unpacked Electron.`)
  const packed = readFileSync(file, 'utf8').trim().replace(/^v/, '')
  const accepted = env[ACCEPTED_VARIABLE]
  if (packed === (accepted ?? pinned)) return { pinned, packed }
  const expectation = accepted ? `--electron names ${accepted}` : `package.json pins ${pinned}`
  throw new Error(
    `${folder} holds Electron ${packed}, but ${expectation}. To pack it anyway, run \`npm run package -- --electron ${packed}\`.`,
  )
}
