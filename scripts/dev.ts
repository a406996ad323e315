// `npm run dev`: the window reloads as its source changes, and the app restarts as main's does.
import { type ChildProcess, spawn } from 'node:child_process'
import { once } from 'node:events'
import { rmSync } from 'node:fs'
import { context } from 'esbuild'
import { createServer } from 'vite'
import { bundleOptions } from './build/bundles.ts'
import { buildNative } from './build/native.ts'
import { buildPhonePage } from './build/phone-page.ts'
import { buildExtension } from './extension.ts'

await Promise.all([buildNative(), buildExtension(), buildPhonePage()])
const server = await (await createServer()).listen()
let app: ChildProcess | undefined

// This bundle trusts whatever answers at Vite's address, so it must not outlive Vite.
process.on('exit', () => {
  app?.kill()
  rmSync('dist/main.cjs', { force: true })
})
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit())

async function restart(): Promise<void> {
  if (app && app.exitCode === null && app.signalCode === null) {
    app.removeAllListeners('exit').kill()
    await once(app, 'exit')
  }
  app = spawn('native/cli/drawbridge', { stdio: 'inherit' }).on('exit', (code) => {
    if (code === 0) process.exit()
    console.error('The app has failed. It starts again at the next change to main.')
  })
}

const bundler = await context({
  ...bundleOptions(server.resolvedUrls?.local[0]),
  plugins: [
    {
      name: 'restart',
      setup: (build) => build.onEnd(({ errors }) => (errors.length === 0 ? restart() : undefined)),
    },
  ],
})
await bundler.watch()
