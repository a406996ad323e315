import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { _electron, expect } from '@playwright/test'
import { CLI, ELECTRON, ROOT } from './support/drawbridge.ts'
import { connectMcp } from './support/mcp.ts'
import { test } from './support/test.ts'

test.skip(process.platform !== 'linux', 'Only Linux has inotify.')

/** A user namespace with a limit of watches of its own, so that the machine's limit stays as it is. */
function watchNamespace(env) {
  const script = 'while read most; do echo $most > /proc/sys/user/max_inotify_watches || exit; echo set; done'
  const holder = spawn('unshare', ['--map-current-user', '--keep-caps', 'sh', '-c', script], {
    env,
    stdio: ['pipe', 'pipe', 'inherit'],
  })
  return {
    enter: `nsenter --user --preserve-credentials --target ${holder.pid}`,
    async allow(most) {
      holder.stdin.write(`${most}\n`)
      await once(holder.stdout, 'data')
    },
    [Symbol.dispose]: () => holder.stdin.end(),
  }
}

test('with no file watch left, the app starts, guards hold, and the window says how to mend it', async ({
  drawbridge,
}, testInfo) => {
  const { home, project, env } = drawbridge
  using namespace = watchNamespace(env)
  await namespace.allow(0)
  const launcher = (name, command) =>
    drawbridge.write(join(home, name), `#!/bin/sh\nexec ${namespace.enter} ${command}\n`, { mode: 0o755 })
  const executablePath = launcher('app', `'${ELECTRON}' "$@"`)
  // The app can identify a client only if that program runs in the same namespace.
  const cli = launcher(
    'client',
    `node -e 'child_process.spawnSync("${CLI}", ["connect"], { stdio: "inherit" })'`,
  )
  const allowlist = { folders: [{ path: project, access: 'write', hide: ['.env'] }] }
  drawbridge.writeSettings({ strictApprovals: false, allowlist })
  drawbridge.write('a/b/c/d/readme', '')
  await using app = await _electron.launch({ executablePath, args: ['--no-sandbox', ROOT], env, cwd: home })
  const page = await app.firstWindow()
  drawbridge.page = page
  await expect(page.getByText(/no file watch left, so Drawbridge looks/).first()).toBeVisible()
  await expect(page.getByText(/fs\.inotify\.max_user_watches/).first()).toBeVisible()

  const mcp = await connectMcp({ cli, env: { HOME: home, PATH: env.PATH }, name: 'Test client' })
  await using _client = { [Symbol.asyncDispose]: () => mcp.client.close() }
  await drawbridge.answer('Pair')
  const shell = async (command) => (await mcp.call('shell_exec', { command })).text
  await shell('true')
  const warning = page.getByText(/some folders in ~\/shop are not watched/)
  await expect(warning.first()).toBeVisible()
  await page.screenshot({ path: testInfo.outputPath('no-watches.png') })

  await test.step('a new repository and a new secret far down are guarded', async () => {
    execFileSync('git', ['init', '-q', 'a/b/c/d/e'], { cwd: project, env })
    drawbridge.write('a/b/.env', 'TOKEN=private')
    expect(await shell('cat a/b/.env')).toContain('Permission denied')
    expect(await shell('readlink a/b/c/d/e/.git/config')).toContain('/run/sandbox/git/')
  })

  await test.step('a change of settings.json is noticed', async () => {
    drawbridge.writeSettings({ strictApprovals: true, allowlist })
    const strict = page.getByRole('switch', { name: 'Strict approvals' })
    await expect(strict).toBeChecked()
    drawbridge.writeSettings({ strictApprovals: false, allowlist })
    await expect(strict).not.toBeChecked()
  })

  await test.step('the warnings go when the limit is raised', async () => {
    await namespace.allow(1000)
    await shell('true')
    await expect(warning).toHaveCount(0)
    await expect(page.getByText(/no file watch left/)).toHaveCount(0)
  })
})
