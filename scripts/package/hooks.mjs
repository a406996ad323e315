// What electron-builder.yml calls. It is JavaScript because `npx electron-builder` may run on an old Node.
import { existsSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { electronToPack } from './electron-version.mjs'
import { writeLicences } from './licences.mjs'
import { copyUnbundled } from './unbundled.mjs'

/** @returns {Promise<false>} Leaves node_modules to the `files` list. The addons are N-API, and need no rebuild. */
export async function beforeBuild() {
  if (!existsSync('dist/main.cjs')) throw new Error('There is nothing to package yet. Run `npm run build`.')
  // Checked here too, for those who run electron-builder directly.
  electronToPack(process.env)
  await writeLicences()
  copyUnbundled('.cache/unbundled')
  return false
}

/**
 * @param {import('electron-builder').AfterPackContext} context
 * @returns {void}
 */
export function afterPack({ appOutDir, electronPlatformName, packager }) {
  const resources = packager.getResourcesDir(appOutDir)
  rmSync(join(resources, 'default_app.asar'), { force: true })
  const record = { version: 1, electron: electronToPack(process.env) }
  writeFileSync(join(resources, 'build.json'), `${JSON.stringify(record, null, 2)}\n`)
  if (electronPlatformName !== 'linux') return
  mkdirSync(join(appOutDir, 'bin'))
  symlinkSync('../resources/app.asar.unpacked/native/cli/drawbridge', join(appOutDir, 'bin/drawbridge'))
}
