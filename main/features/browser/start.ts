// The browser tools, with the socket and the window's guide for the personal browser.
import { join } from 'node:path'
import type { NewFiles } from '../../core/files/new-files.ts'
import type { Needs } from '../../core/needs.ts'
import type { Bridge } from '../../model/bridge.ts'
import type { Client } from '../../model/client.ts'
import { messageOf } from '../../model/failure.ts'
import { findBrowsers, hostManifest, installHost, manifestFor, removeHost } from './host-manifest.ts'
import { PageReplies } from './page-reply.ts'
import { Profiles } from './profiles.ts'
import { SeparateBrowsers, type SeparateParts } from './separate/separate-browsers.ts'
import { Sites } from './sites.ts'
import { actTool } from './tools/act.ts'
import { fileTool } from './tools/file.ts'
import { logsTool } from './tools/logs.ts'
import { screenshotTool, snapshotTool } from './tools/look.ts'
import { closeTool, openTool, tabsTool } from './tools/tabs.ts'

type Parts = SeparateParts & Needs<'view' | 'health' | 'notices' | 'tools'>

const TOOLS = [openTool, tabsTool, snapshotTool, actTool, logsTool, fileTool, screenshotTool, closeTool]

export function startBrowser(core: Parts, bridge: Bridge, files: NewFiles): void {
  const { paths, tools, health } = core
  const sites = new Sites(core)
  const profiles = new Profiles(core, sites)
  const separate = new SeparateBrowsers(core, bridge, sites)
  const pages = new PageReplies()
  const offeredTo = (client: Client): boolean => profiles.paired.length > 0 || separate.isAvailableTo(client)
  tools.set(
    'browser',
    TOOLS.map((tool) => ({
      ...tool({ profiles, sites, separate, files, pages }),
      offeredTo,
      get whyNotOffered(): string {
        return profiles.whyNone().message
      },
    })),
  )
  profiles.changed.on(() => tools.changed.emit())
  serveGuide(core)

  bridge
    .serveLines(join(paths.run, 'browser.sock'), async (peer, link) => profiles.accept(peer, link))
    .catch((error: unknown) =>
      health.report({
        id: 'browser',
        title: 'Personal browser',
        state: 'failed',
        detail: messageOf(error),
        mend: 'Remove the cause, then restart Drawbridge.',
      }),
    )
}

function serveGuide({ view, paths }: Needs<'view' | 'paths'>): void {
  view.handle('browser.guide', () => ({
    extensionFolder: paths.extension,
    hostManifest: hostManifest(paths),
    browsers: findBrowsers(paths),
  }))
  view.plan('browser.setHost', ({ folder, isInstalled }) => {
    const file = manifestFor(paths, folder)
    return {
      kind: 'system',
      summary: `${isInstalled ? 'Installed' : 'Removed'} the browser's host manifest ${file}`,
      onlyTightens: !isInstalled,
      run: () => (isInstalled ? installHost : removeHost)(paths, folder),
    }
  })
}
