import { z } from 'zod'
import { query } from './command.ts'

export interface BrowserFolder {
  name: string
  /** Its user data folder. */
  folder: string
  /** Whether it has the host's manifest, and that names this Drawbridge. */
  hasHost: boolean
}

export interface BrowserGuide {
  extensionFolder: string
  hostManifest: string
  browsers: BrowserFolder[]
}

export const browserCommands = {
  'browser.guide': query<BrowserGuide>()('reads', z.undefined()),
  /** Writes or removes the host's manifest in a user data folder, and gives the manifest's path. */
  'browser.setHost': query<string>()(
    'loosens',
    z.strictObject({ folder: z.string().max(4096), isInstalled: z.boolean() }),
    { whileDisabled: true },
  ),
}
