// Builds the browser extension into dist/extension. The key in its manifest fixes its id.
import { copyFile, writeFile } from 'node:fs/promises'
import { build } from 'esbuild'
import manifest from '../native/extension/manifest.json' with { type: 'json' }
import project from '../package.json' with { type: 'json' }

export async function buildExtension(): Promise<void> {
  await build({
    entryPoints: ['native/extension/worker.ts'],
    outdir: 'dist/extension',
    bundle: true,
    format: 'esm',
    target: `chrome${manifest.minimum_chrome_version}`,
    logLevel: 'warning',
  })
  await copyFile('assets/icon.png', 'dist/extension/icon.png')
  await writeFile(
    'dist/extension/manifest.json',
    JSON.stringify({ ...manifest, version: project.version }, null, 2),
  )
}
