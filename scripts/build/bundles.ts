// Bundles what runs in Node: main, the preload, and every *.entry.ts under main/ (the bridge child,
// workers, the CLI), each to dist/NAME.cjs.
import { copyFileSync, globSync } from 'node:fs'
import { basename, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import type { BuildOptions, Plugin } from 'esbuild'

/** zod's messages in other languages would be a sixth of main, and are never shown. */
const englishOnly: Plugin = {
  name: 'english-only',
  setup(build) {
    build.onLoad({ filter: /\/zod\/v4\/locales\/index\.js$/ }, () => ({
      contents: "export { default as en } from './en.js'",
    }))
  },
}

/** The document reader loads these from beside its bundle. */
const webAssembly: Plugin = {
  name: 'web-assembly',
  setup(build) {
    build.onEnd(() => {
      for (const name of ['@embedpdf/pdfium/pdfium.wasm', '@imagemagick/magick-wasm/magick.wasm'])
        copyFileSync(fileURLToPath(import.meta.resolve(name)), join('dist', basename(name)))
    })
  },
}

export function bundleOptions(devPage: string | null = null): BuildOptions {
  const entries = globSync('main/**/*.entry.ts').map((file) => ({
    in: file,
    out: basename(file, '.entry.ts'),
  }))
  const fixed = [
    ...globSync('main/index.ts').map((file) => ({ in: file, out: 'main' })),
    ...globSync('preload/index.ts').map((file) => ({ in: file, out: 'preload' })),
  ]
  return {
    entryPoints: [...fixed, ...entries],
    outdir: 'dist',
    outExtension: { '.js': '.cjs' },
    bundle: true,
    platform: 'node',
    format: 'cjs',
    target: 'node24',
    // jsonc-parser's "main" is a UMD file whose requires a bundler cannot follow.
    mainFields: ['module', 'main'],
    alias: {
      '@xterm/headless': '@xterm/headless/lib-headless/xterm-headless.js',
      // Its ES module needs `import.meta`, which a CommonJS bundle lacks.
      '@embedpdf/pdfium': './node_modules/@embedpdf/pdfium/dist/index.cjs',
    },
    external: ['electron', 'keytar', 'node-pty', '@vscode/ripgrep'],
    define: { DEV_PAGE: JSON.stringify(devPage) },
    // V8 keeps the source in memory, once for each thread that runs it. Names stay, for stack traces.
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
    plugins: [englishOnly, webAssembly],
    logLevel: 'warning',
  }
}
