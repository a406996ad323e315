import { readFileSync, renameSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { commandShownBy, doMainJob } from './main-job.ts'
import { test } from './ordinary-user.ts'
import { ELECTRON_VERSION, makePackage } from './packages.ts'

test('the app in the .deb does the main job for an ordinary user, and after an update', {
  tag: '@slow',
}, async ({ user }) => {
  test.slow()
  const deb = await makePackage(user, 'deb')
  const root = join(user.home, 'apps/1')
  await user.run('mkdir', ['apps'])
  await user.run('dpkg-deb', ['--extract', deb, root])
  const binary = join(root, 'opt/drawbridge/drawbridge')
  const unpacked = join(root, 'opt/drawbridge/resources/app.asar.unpacked')

  await test.step('it declares what it needs, and holds what it should', async () => {
    expect(await user.run('dpkg-deb', ['--field', deb, 'Depends'])).toMatch(/bubblewrap.*libsecret-1-0/)
    expect(await user.run('dpkg-deb', ['--field', deb, 'Electron-Version'])).toContain(ELECTRON_VERSION)
    const record = JSON.parse(readFileSync(join(unpacked, '../build.json'), 'utf8'))
    expect(record.electron.packed).toBe(ELECTRON_VERSION)
    const listing = await user.run('dpkg-deb', ['--contents', deb])
    expect(listing).toMatch(/^-rwsr-xr-x root\/root .*\/chrome-sandbox$/m)
    for (const file of ['native/keeper', 'native/relay', 'native/spot-document', 'cli/drawbridge', 'bin/rg'])
      expect(listing).toMatch(new RegExp(`^-rwxr-xr-x root/root .*/${file}$`, 'm'))
    for (const file of [
      'applications/app.drawbridge.Drawbridge.desktop',
      'apps/drawbridge.png',
      'dist/extension/manifest.json',
    ])
      expect(listing).toContain(file)
    expect(listing).not.toMatch(/darwin|win32|musl|default_app/)
    const licences = readFileSync(join(unpacked, '../THIRD-PARTY-LICENSES.txt'), 'utf8')
    for (const name of [
      'react',
      'zod',
      'dbus-native',
      'node-pty',
      '@embedpdf/pdfium',
      '@imagemagick/magick-wasm',
      '@fontsource-variable/inter',
    ])
      expect(licences).toMatch(new RegExp(`^${name} \\d`, 'm'))
  })

  await test.step('the binary runs no code but its own, and opens no debugging port', async () => {
    const script = user.write('intruder.cjs', 'console.log("intruded"); process.exit()')
    const start = (args, env = {}) =>
      user.attempt(binary, [...args, '--no-sandbox', '--ozone-platform=headless'], { env })
    const refusal = { code: 2, stdout: '', stderr: expect.stringContaining('takes no commands') }
    expect(await start([script], { ELECTRON_RUN_AS_NODE: '1' })).toMatchObject(refusal)
    const inspected = await start(['--inspect=0', 'connect'], { NODE_OPTIONS: `--require ${script}` })
    expect(inspected).toMatchObject(refusal)
    expect(inspected.stderr).not.toContain('Debugger listening')
    const debugged = await start(['--remote-debugging-port=0', 'cli', '--version'])
    expect(debugged).toMatchObject({ code: 2, stderr: expect.stringContaining('Start without it') })
    expect(debugged.stderr).not.toContain('DevTools listening')
  })

  const command = await doMainJob(user, join(root, 'usr/bin/drawbridge'), [
    join(root, 'opt/drawbridge/libffmpeg.so'),
    join(unpacked, '../app.asar'),
    join(unpacked, 'dist/native/keeper'),
  ])

  await test.step('in a new folder, the same command serves the same pairing', async () => {
    renameSync(root, join(user.home, 'apps/2 é'))
    const terminal = user.terminal(join(user.home, 'apps/2 é/usr/bin/drawbridge'))
    expect(await commandShownBy(terminal)).toBe(command)
    const mcp = await user.connect(command)
    expect((await mcp.ok('fs_read', { path: '~/shop/notes.txt' })).content).toContain('second draft')
    await terminal.interrupt()
  })

  await test.step('with a window, it loads the thread that speaks to the accessibility bus', async () => {
    // The GUI tools go by the session's type, and on Wayland even the list of windows needs that thread.
    const env = { DISPLAY: user.desktopEnv.DISPLAY, XDG_SESSION_TYPE: 'wayland' }
    const moved = join(user.home, 'apps/2 é/opt/drawbridge/drawbridge')
    const terminal = user.terminal(moved, ['--no-sandbox', '--ozone-platform=x11'], { env })
    await expect(async () => {
      const mcp = await user.connect(command)
      expect((await mcp.call('gui_windows')).text).toMatch(
        /^unavailable: The desktop's accessibility service/,
      )
    }).toPass({ timeout: 60_000 })
    await terminal.interrupt()
  })
})
