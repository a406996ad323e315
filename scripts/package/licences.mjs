// Gathers the licence of every package whose code or fonts are shipped, by following the app's imports.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { build } from 'esbuild'

/** @returns {Promise<void>} */
export async function writeLicences() {
  const { metafile } = await build({
    // The window finds its pages by a glob that only Vite follows.
    entryPoints: ['main/index.ts', 'main/**/*.entry.ts', 'preload/index.ts', ...windowSources()],
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    mainFields: ['module', 'main'],
    alias: { '@xterm/headless': '@xterm/headless/lib-headless/xterm-headless.js' },
    external: ['electron'],
    loader: { '.woff2': 'empty', '.svg': 'empty', '.png': 'empty', '.node': 'empty' },
    outdir: 'dist',
    write: false,
    metafile: true,
    logLevel: 'error',
  })
  const folders = Object.keys(metafile.inputs).flatMap(
    (file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? [],
  )
  const notices = [...new Set(folders)].sort().map(noticeOf)
  writeFileSync('dist/THIRD-PARTY-LICENSES.txt', notices.join(`\n\n${'-'.repeat(80)}\n\n`))
}

/** @returns {string[]} */
function windowSources() {
  return readdirSync('renderer', { recursive: true, encoding: 'utf8' })
    .filter((file) => /(?<!\.test|\.fixture)\.tsx$/.test(file))
    .map((file) => join('renderer', file))
}

/**
 * @param {string} folder
 * @returns {string}
 */
function noticeOf(folder) {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'))
  const texts = readdirSync(folder)
    .filter((file) => /^(licen[cs]e|copying|notice)/i.test(file))
    .map((file) => readFileSync(join(folder, file), 'utf8').trim())
  return [`${name} ${version}${license ? ` (${license})` : ''}`, ...texts].join('\n\n')
}
