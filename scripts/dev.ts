// `npm run dev`: the window reloads as its source changes, and the app restarts as main's does.
import { type ChildProcess, spawn } from 'node:child_process'
import { once } from 'node:events'
import { context } from 'esbuild'
import { createServer } from 'vite'
import { bundleOptions } from './build/bundles.ts'
import { buildNative } from './build/native.ts'

await buildNative()
const server = await (await createServer()).listen()
let app: ChildProcess | undefined

async function restart(): Promise<void> {
  if (app) {
    app.removeAllListeners('exit').kill()
    await once(app, 'exit')
  }
  app = spawn('native/cli/drawbridge', { stdio: 'inherit' }).on('exit', (code) => process.exit(code ?? 1))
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
