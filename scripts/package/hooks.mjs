// What electron-builder.yml calls. It is JavaScript because `npx electron-builder` may run on an old Node.
import { existsSync, mkdirSync, rmSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { writeLicences } from './licences.mjs'
import { copyUnbundled } from './unbundled.mjs'

/** @returns {Promise<false>} Leaves node_modules to the `files` list. The addons are N-API, and need no rebuild. */
export async function beforeBuild() {
  if (!existsSync('dist/main.cjs')) throw new Error('There is nothing to package yet. Run `npm run build`.')
  await writeLicences()
  copyUnbundled('.cache/unbundled')
  return false
}

/**
 * @param {import('electron-builder').AfterPackContext} context
 * @returns {void}
 */
export function afterPack({ appOutDir, electronPlatformName, packager }) {
  rmSync(join(packager.getResourcesDir(appOutDir), 'default_app.asar'), { force: true })
  if (electronPlatformName !== 'linux') return
  mkdirSync(join(appOutDir, 'bin'))
  symlinkSync('../resources/app.asar.unpacked/native/cli/drawbridge', join(appOutDir, 'bin/drawbridge'))
}
