// Builds the page that a phone opens into dist/phone.
import { copyFile } from 'node:fs/promises'
import { basename } from 'node:path'
import { build } from 'esbuild'

const SOURCE = 'renderer/phone-page'
const COPIED = [`${SOURCE}/index.html`, `${SOURCE}/manifest.json`, `${SOURCE}/worker.js`, 'assets/icon.svg']

export async function buildPhonePage(): Promise<void> {
  await build({
    entryPoints: [{ in: `${SOURCE}/main.tsx`, out: 'page' }],
    outdir: 'dist/phone',
    bundle: true,
    minify: true,
    // The page uses the phone's own fonts.
    external: ['*.woff2'],
    logLevel: 'warning',
  })
  await Promise.all(COPIED.map((file) => copyFile(file, `dist/phone/${basename(file)}`)))
}
