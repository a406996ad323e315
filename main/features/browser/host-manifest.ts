// The file that lets a browser start `drawbridge` as the extension's native messaging host.
import { existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs'
import { dirname, isAbsolute, join, resolve } from 'node:path'
import type { BrowserFolder } from '../../../preload/contract/browser.ts'
import { expandHome, isInside, type Paths } from '../../core/host/paths.ts'
import { realFolder } from '../../core/settings/folders.ts'
import { writeWhole } from '../../lib/storage/write-whole.ts'
import { Failure } from '../../model/failure.ts'
import { EXTENSION_ID, HOST_NAME } from './protocol.ts'

type Where = Pick<Paths, 'home' | 'cli' | 'platform'>

const BROWSERS = [
  { name: 'Chrome', linux: 'google-chrome', darwin: 'Google/Chrome' },
  { name: 'Chromium', linux: 'chromium', darwin: 'Chromium' },
  { name: 'Brave', linux: 'BraveSoftware/Brave-Browser', darwin: 'BraveSoftware/Brave-Browser' },
  { name: 'Edge', linux: 'microsoft-edge', darwin: 'Microsoft Edge' },
  { name: 'Vivaldi', linux: 'vivaldi', darwin: 'Vivaldi' },
]

export function hostManifest({ cli }: Pick<Where, 'cli'>): string {
  const manifest = {
    name: HOST_NAME,
    description: 'Connects the Drawbridge extension to the Drawbridge app',
    path: cli,
    type: 'stdio',
    allowed_origins: [`chrome-extension://${EXTENSION_ID}/`],
  }
  return `${JSON.stringify(manifest, null, 2)}\n`
}

/** The browsers that this user has run. */
export function findBrowsers(where: Where): BrowserFolder[] {
  return BROWSERS.flatMap(({ name, linux, darwin }) => {
    const below = where.platform === 'darwin' ? `Library/Application Support/${darwin}` : `.config/${linux}`
    const folder = join(where.home, below)
    if (!existsSync(folder)) return []
    const file = manifestIn(where, folder)
    return [{ name, folder, hasHost: existsSync(file) && readFileSync(file, 'utf8') === hostManifest(where) }]
  })
}

/** Where the manifest goes for a browser's folder as the user typed it. */
export function manifestFor(where: Where, given: string): string {
  return manifestIn(where, dataFolder(where, given))
}

/** Gives the file that it wrote. */
export function installHost(where: Where, given: string): string {
  const file = manifestFor(where, given)
  mkdirSync(dirname(file), { recursive: true })
  writeWhole(file, hostManifest(where))
  return file
}

export function removeHost(where: Where, given: string): string {
  const file = manifestFor(where, given)
  rmSync(file, { force: true })
  return file
}

function dataFolder({ home }: Where, given: string): string {
  const path = expandHome(given.trim(), home)
  if (!isAbsolute(path)) throw new Failure('invalid_input', `${given} must start with / or ~/.`)
  if (!realFolder(path))
    throw new Failure('not_found', `There is no folder ${given}. Start the browser once first.`)
  // chrome://version shows the profile's folder, and the browser looks in the one above it.
  const above = dirname(path)
  return resolve(
    existsSync(join(path, 'Preferences')) && existsSync(join(above, 'Local State')) ? above : path,
  )
}

function manifestIn({ home, platform }: Where, folder: string): string {
  // On macOS, Brave looks in Chrome's folder whatever its own is (see its app/brave_main_delegate.cc).
  const support = join(home, 'Library/Application Support')
  const isBraveOnMac = platform === 'darwin' && isInside(folder, join(support, 'BraveSoftware'))
  return join(
    isBraveOnMac ? join(support, 'Google/Chrome') : folder,
    'NativeMessagingHosts',
    `${HOST_NAME}.json`,
  )
}
