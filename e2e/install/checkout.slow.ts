import { appendFileSync, existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { ACCEPTED_VARIABLE } from '../../scripts/package/electron-version.mjs'
import { makeClone } from './clone.ts'
import { commandShownBy, doMainJob } from './main-job.ts'
import { test } from './ordinary-user.ts'
import { ELECTRON_VERSION } from './packages.ts'

const SET_UP = { timeout: 900_000 }

test('a clean clone sets itself up, starts, and reloads as it is edited', async ({ user }) => {
  const cwd = await makeClone(user)
  const launcher = join(cwd, 'native/cli/drawbridge')

  await test.step('npm start', async () => {
    const terminal = user.terminal('npm', ['start'], { cwd })
    expect(await commandShownBy(terminal, SET_UP)).toBe(launcher)
    await terminal.interrupt()
    await expect.poll(async () => (await user.attempt(launcher, ['status'])).stdout).toContain('not running')
    await doMainJob(user, launcher)
    expect(await user.run('git', ['status', '--porcelain'], { cwd })).toBe('')
  })

  await test.step('npm run dev', async () => {
    const terminal = user.terminal('npm', ['run', 'dev'], { cwd, env: user.desktopEnv })
    const geometry = () =>
      user.run('xdotool', ['search', '--onlyvisible', '--name', 'Drawbridge', 'getwindowgeometry'], {
        env: user.desktopEnv,
      })
    await expect(geometry).toPass(SET_UP)
    const entry = /src="\.?\/?([^"]+\.tsx)"/.exec(readFileSync(join(cwd, 'renderer/index.html'), 'utf8'))[1]
    appendFileSync(join(cwd, 'renderer', entry), '\nsetInterval(() => resizeTo(901, 601), 100)\n')
    await expect.poll(geometry, { timeout: 120_000 }).toContain('901x601')

    appendFileSync(
      join(cwd, 'main/index.ts'),
      "\nvoid app.whenReady().then(() => console.log('main was edited'))\n",
    )
    await terminal.sees('main was edited', { timeout: 120_000 })
    await terminal.interrupt()
    await expect.poll(() => existsSync(join(cwd, 'dist/main.cjs'))).toBe(false)
  })

  await test.step('npm run build, then electron and electron-builder by hand', async () => {
    await user.run('git', ['checkout', '.'], { cwd })
    await user.run('npm', ['run', 'build'], { cwd })
    const terminal = user.terminal('npx', ['electron', '.', '--ozone-platform=headless'], { cwd })
    await commandShownBy(terminal)
    await terminal.interrupt()
    // The packer refuses an Electron that is not the pinned one, unless it is named.
    await user.run(
      'npx',
      ['electron-builder', '--linux', 'dir', '-c.electronDist=node_modules/electron/dist'],
      { cwd, env: { [ACCEPTED_VARIABLE]: ELECTRON_VERSION } },
    )
    const { version } = JSON.parse(readFileSync(join(cwd, 'package.json'), 'utf8'))
    expect(await user.run(join(cwd, 'release/linux-unpacked/bin/drawbridge'), ['--version'])).toBe(version)
  })
})
