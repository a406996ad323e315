import { spawnSync } from 'node:child_process'
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  realpathSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'

const AS_ROOT = process.getuid() === 0 ? ['--no-sandbox'] : []
const HEADLESS = '--ozone-platform=headless'

/** A copy of the launcher and relay, reached through two links, with a script in Electron's place. */
function install() {
  const home = realpathSync(mkdtempSync(join(tmpdir(), 'launcher é ')))
  onTestFinished(() => rmSync(home, { recursive: true }))
  const app = join(home, 'lib/node_modules/drawbridge')
  const put = (path, text) => {
    mkdirSync(dirname(path), { recursive: true })
    writeFileSync(path, text, { mode: 0o755 })
  }
  for (const file of ['native/cli/drawbridge', 'dist/native/relay']) cpSync(file, join(app, file))
  put(join(app, 'dist/main.cjs'), '')
  put(join(app, 'node_modules/electron/path.txt'), 'named')
  put(
    join(app, 'node_modules/electron/dist/named'),
    '#!/bin/sh\n[ "$1" = --log-level=3 ] && shift\nprintf "%s\\n" "$@" ${ELECTRON_RUN_AS_NODE:+as-node}',
  )
  mkdirSync(join(home, 'bin'))
  symlinkSync('../lib/node_modules/drawbridge/native/cli/drawbridge', join(home, 'bin/relative'))
  symlinkSync(join(home, 'bin/relative'), join(home, 'drawbridge'))
  const run = (args, env = {}) => {
    const options = { cwd: '/', env: { HOME: home, PATH: '/nowhere', ...env }, encoding: 'utf8' }
    const { status, stdout, stderr } = spawnSync(join(home, 'drawbridge'), args, options)
    return { status, lines: stdout.split('\n').slice(0, -1), stderr }
  }
  return { home, app, put, run }
}

test('the launcher finds the app through links and with no PATH, and starts Electron to suit', () => {
  const { app, run, put, home } = install()
  expect(run([], { DISPLAY: ':9', ELECTRON_RUN_AS_NODE: '1' }).lines).toEqual([...AS_ROOT, app])
  expect(run([]).lines).toEqual([...AS_ROOT, ...(process.platform === 'linux' ? [HEADLESS] : []), app])
  expect(run(['audit', 'a b'], { DISPLAY: ':9' }).lines).toEqual([
    '--no-sandbox',
    HEADLESS,
    app,
    'cli',
    'audit',
    'a b',
  ])
  expect(run(['--hidden'], { DISPLAY: ':9' }).lines).toEqual([...AS_ROOT, app, '--hidden'])
  put(join(home, 'other/named'), '#!/bin/sh\necho other')
  expect(run([], { ELECTRON_OVERRIDE_DIST_PATH: join(home, 'other') }).lines).toEqual(['other'])
})

test('the launcher says what is missing', () => {
  const { app, run } = install()
  rmSync(join(app, 'node_modules/electron/dist'), { recursive: true })
  expect(run(['status'])).toMatchObject({ status: 1, stderr: expect.stringContaining('Electron is not at') })
  expect(run(['connect', '--typo'])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('no arguments'),
  })
  rmSync(join(app, 'dist'), { recursive: true })
  expect(run(['connect'])).toMatchObject({ status: 1, stderr: expect.stringContaining('npm run build') })
})

test('disable makes the latch with no app, and says so when it cannot', () => {
  const { home, run } = install()
  const data = join(home, '.drawbridge')
  expect([run(['disable']).status, run(['disable']).status]).toEqual([0, 0])
  expect(existsSync(join(data, 'disabled'))).toBe(true)
  expect(statSync(data).mode & 0o777).toBe(0o700)
  rmSync(data, { recursive: true })
  writeFileSync(data, '')
  expect(run(['disable'])).toMatchObject({
    status: 1,
    lines: [],
    stderr: expect.stringContaining('NOT disabled'),
  })
})

test.runIf(process.platform === 'linux')('disable works on a disk with no block and no inode left', () => {
  const { home } = install()
  const script = `
    mkdir "$HOME/.drawbridge" && mount -t tmpfs -o size=16k,nr_inodes=8 none "$HOME/.drawbridge" && cd "$HOME/.drawbridge" || exit 1
    mkdir run && touch run/spare-latch
    cat /dev/zero > filler; touch 1 2 3 4 5 6 7 8
    touch one-more || { "$HOME/drawbridge" disable && ls disabled; }`
  const env = { HOME: home, PATH: '/usr/bin:/bin' }
  const { stdout, stderr } = spawnSync('unshare', ['-rm', 'sh', '-c', script], { env, encoding: 'utf8' })
  expect(stdout, stderr).toMatch(/is disabled.*\ndisabled\n$/)
})
