import { execFileSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { commandShownBy, doMainJob } from './main-job.ts'
import { IS_ROOT, test } from './ordinary-user.ts'
import { makePackage } from './packages.ts'

test('the archive does the main job where it is unpacked', async ({ user }) => {
  await user.run('mkdir', ['apps'])
  await user.run('tar', ['-xf', await makePackage(user, 'archive'), '-C', 'apps'])
  const folder = join(user.home, 'apps/drawbridge')
  await doMainJob(user, join(folder, 'bin/drawbridge'), [join(folder, 'drawbridge')])
})

test('the .deb installs with its dependencies, is updated under a client, and is removed', async ({
  user,
}) => {
  test.skip(!IS_ROOT, 'Installing a .deb needs root.')
  test.skip(existsSync('/opt/drawbridge'), 'Drawbridge is installed here, and the test would remove it.')
  const deb = await makePackage(user, 'deb')
  const env = { PATH: '/usr/sbin:/usr/bin:/sbin:/bin', DEBIAN_FRONTEND: 'noninteractive' }
  const asRoot = (program, ...args) => execFileSync(program, args, { env, stdio: 'pipe' })
  try {
    asRoot('apt-get', 'install', '-y', '--no-install-recommends', '-o', 'DPkg::Lock::Timeout=300', deb)
    expect(await doMainJob(user, 'drawbridge')).toBe('/usr/bin/drawbridge')

    const mcp = await user.connect('/usr/bin/drawbridge')
    asRoot('dpkg', '--install', deb)
    const terminal = user.terminal('drawbridge')
    await commandShownBy(terminal)
    await expect(() => mcp.ok('fs_read', { path: '~/shop/notes.txt' })).toPass({ timeout: 30_000 })
    await terminal.interrupt()
  } finally {
    asRoot('dpkg', '--purge', 'drawbridge')
  }
  const installed = ['/opt/drawbridge', '/usr/bin/drawbridge', '/etc/apparmor.d/drawbridge']
  expect(installed.filter((path) => existsSync(path))).toEqual([])
  expect(existsSync(join(user.home, '.drawbridge/audit.db'))).toBe(true)
})
