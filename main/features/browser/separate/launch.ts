// Starts the machine's Chromium with no window and an empty profile, in a sandbox of the client's that holds no
// allowed folder and shares nothing with its commands. The sandbox is the guard. The flags only keep it quiet.
import { copyFileSync, cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { makePrivateFolder, type Paths } from '../../../core/host/paths.ts'
import type { SpawnOrder } from '../../../core/processes/processes.ts'
import { hostManifest } from '../host-manifest.ts'
import { HOST_NAME, SEPARATE_COPY } from '../protocol.ts'

/** What connections and the kill switch's report call it. */
export const BROWSER_LABEL = 'the separate browser'

/** Never from PATH, where a folder may be an agent's to write. Ubuntu's chromium-browser is a snap, which cannot start in a sandbox. */
const PROGRAMS = [
  '/usr/bin/chromium',
  '/usr/lib64/chromium-browser/chromium-browser.sh',
  '/opt/google/chrome/google-chrome',
  '/opt/brave.com/brave/brave-browser',
  '/opt/microsoft/msedge/microsoft-edge',
]
const LINK_INSIDE = '/run/browser'
const EXTENSION_INSIDE = '/run/browser-extension'
const EXTENSION_COPY = 'extension'
const MANIFEST = 'manifest.json'
/** In the sandbox's /tmp, which is in memory and ends with it. */
const PROFILE = '/tmp/profile'
/** Where the relay looks for the app, below its HOME. */
const SOCKET_FOLDER = '.drawbridge/run'

/** What the browser contacts by itself in spite of its flags. With Strict off, the network would let that pass. */
const MAKERS_HOSTS = [
  'accounts.google.com',
  'clients2.google.com',
  '*.clients.google.com',
  'update.googleapis.com',
  'content-autofill.googleapis.com',
  'optimizationguide-pa.googleapis.com',
  '*.gvt1.com',
]

const FLAGS = [
  '--headless',
  `--user-data-dir=${PROFILE}`,
  // Chromium's own sandbox needs namespaces, which no process in ours can make.
  '--no-sandbox',
  // Chrome ignores --load-extension, so the extension is loaded through descriptors 3 and 4.
  ...['--remote-debugging-pipe', '--enable-unsafe-extension-debugging'],
  ...['--disable-gpu', '--disable-quic', '--no-proxy-server', '--password-store=basic', '--no-first-run'],
  ...[
    '--disable-background-networking',
    '--disable-component-update',
    '--disable-sync',
    '--disable-breakpad',
  ],
  '--disable-component-extensions-with-background-pages',
  '--disable-features=AutofillServerCommunication,NetworkTimeServiceQuerying,OptimizationHints,PreconnectToSearch,AimServerEligibilityEnabled,PreloadTopChromeWebUI,WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,SpareRendererForSitePerProcess',
  `--host-resolver-rules=${MAKERS_HOSTS.map((host) => `MAP ${host} ~NOTFOUND`).join(', ')}`,
  '--window-size=1280,900',
  'about:blank',
]

const START = `hosts=${PROFILE}/NativeMessagingHosts
mkdir -p $hosts && cp ${LINK_INSIDE}/${HOST_NAME}.json $hosts && exec "$@"`

/** The DevTools message that loads the extension. Nothing else is said on that pipe, and nothing is read from it. */
export const LOAD_EXTENSION = `${JSON.stringify({ id: 1, method: 'Extensions.loadUnpacked', params: { path: EXTENSION_INSIDE } })}\0`

export function findProgram({ platform }: Pick<Paths, 'platform'>): string | undefined {
  return platform === 'linux' ? PROGRAMS.find((path) => existsSync(path)) : undefined
}

/** Fills the folder through which the extension reaches main, and gives the socket to serve there. */
export function furnishLink(folder: string, paths: Pick<Paths, 'native' | 'extension'>): string {
  makePrivateFolder(join(folder, SOCKET_FOLDER))
  copyExtension(paths.extension, join(folder, EXTENSION_COPY))
  copyFileSync(join(paths.native, 'relay'), join(folder, 'relay'))
  const host = `#!/bin/sh\nHOME=${LINK_INSIDE} exec ${LINK_INSIDE}/relay browser\n`
  writeFileSync(join(folder, 'host'), host, { mode: 0o700 })
  writeFileSync(join(folder, `${HOST_NAME}.json`), hostManifest({ cli: `${LINK_INSIDE}/host` }))
  return join(folder, SOCKET_FOLDER, 'browser.sock')
}

/** The copy's manifest tells the extension that it is not in the user's browser. */
function copyExtension(from: string, to: string): void {
  // The folder is made first, or it would get the mode of an installed one, which may be read-only.
  makePrivateFolder(to)
  cpSync(from, to, { recursive: true, filter: (path) => path !== join(from, MANIFEST) })
  const manifest: object = JSON.parse(readFileSync(join(from, MANIFEST), 'utf8'))
  writeFileSync(join(to, MANIFEST), JSON.stringify({ ...manifest, version_name: SEPARATE_COPY }))
}

export function spawnOrderFor(owner: string, program: string, link: string): SpawnOrder {
  return {
    owner,
    confinement: {
      folders: [],
      network: 'hosts',
      privatePorts: true,
      seesOwnersPorts: true,
      privateTmp: true,
      bare: true,
      endsWithCommand: true,
      mounts: [
        { source: link, target: LINK_INSIDE, access: 'read' },
        { source: join(link, EXTENSION_COPY), target: EXTENSION_INSIDE, access: 'read' },
      ],
    },
    argv: ['/bin/sh', '-c', START, 'sh', program, ...FLAGS],
    cwd: '/',
    env: {
      HOME: '/tmp',
      XDG_CONFIG_HOME: '/tmp/config',
      XDG_CACHE_HOME: '/tmp/cache',
      PATH: '/usr/bin:/bin',
    },
    stdio: ['ignore', 'ignore', 'pipe', 'pipe', 'pipe'],
    label: BROWSER_LABEL,
  }
}
