import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { ELECTRON } from './support/drawbridge.ts'
import { test } from './support/test.ts'

test.skip(process.platform !== 'linux', 'Only Linux has inotify.')

/** A user namespace with a limit of watches of its own, so that the machine's limit stays as it is. */
function watchNamespace(env) {
  const script = 'while read most; do echo $most > /proc/sys/user/max_inotify_watches || exit; echo set; done'
  const holder = spawn('unshare', ['-Ur', 'sh', '-c', script], { env, stdio: ['pipe', 'pipe', 'inherit'] })
  // The keychain must see the user's own id, and the namespace has turned that into root's.
  const asUser = process.getuid()
    ? `unshare --map-user=${process.getuid()} --map-group=${process.getgid()}`
    : ''
  return {
    enter: `nsenter --user --preserve-credentials --target ${holder.pid} ${asUser}`,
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
  const launcher = `#!/bin/sh\nexec ${namespace.enter} '${ELECTRON}' "$@"\n`
  const executablePath = drawbridge.write(join(home, 'launch'), launcher, { mode: 0o755 })
  const allowlist = { folders: [{ path: project, access: 'write', hide: ['.env'] }] }
  drawbridge.writeSettings({ strictApprovals: false, allowlist })
  drawbridge.write('a/b/c/d/readme', '')
  await drawbridge.launch({ executablePath })
  const { page } = drawbridge
  await expect(page.getByText(/no file watch left, so Drawbridge looks/).first()).toBeVisible()
  await expect(page.getByText(/fs\.inotify\.max_user_watches/).first()).toBeVisible()

  const mcp = await drawbridge.pair()
  const shell = async (command) => (await mcp.call('shell_exec', { command })).text
  await shell('true')
  const warning = page.getByText(/some folders in ~\/shop are not watched/)
  await expect(warning.first()).toBeVisible()
  await page.screenshot({ path: testInfo.outputPath('no-watches.png') })

  await test.step('a new repository and a new secret far down are guarded', async () => {
    execFileSync('git', ['init', '-q', 'a/b/c/d/e'], { cwd: project, env })
    drawbridge.write('a/b/.env', 'TOKEN=private')
    expect(await shell('cat a/b/.env')).toContain('Permission denied')
    expect(await shell('echo x > a/b/c/d/e/.git/hooks/pre-commit')).toContain('Read-only')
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
