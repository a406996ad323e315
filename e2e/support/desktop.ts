// A desktop of the tests' own: a display, a session bus and a real, unlocked keychain.
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { chownSync, copyFileSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { expect } from '@playwright/test'

export const SYSTEM_PATH = '/usr/local/bin:/usr/bin:/bin'

export type Desktop = Awaited<ReturnType<typeof startDesktop>>

/** @param user The `uid` and `gid` of the user whose desktop it is, if not the tests' own. */
export async function startDesktop(user = {}) {
  if (process.platform !== 'linux') return { env: {}, async stop() {} }
  const home = mkdtempSync(join(tmpdir(), 'desktop-'))
  chownSync(home, user.uid ?? -1, user.gid ?? -1)
  copyFileSync(join(import.meta.dirname, 'session-bus.conf'), join(home, 'bus.conf'))
  const base = { PATH: SYSTEM_PATH, HOME: home, XDG_RUNTIME_DIR: home }
  const children = []
  const start = (program, args, env = base) => {
    const child = spawn(program, args, { ...user, env, stdio: ['pipe', 'pipe', 'ignore'] })
    children.push(child)
    return child
  }
  const firstLine = async (child) => (await once(createInterface({ input: child.stdout }), 'line'))[0]

  const [display, bus] = await Promise.all([
    firstLine(
      start('Xvfb', ['-displayfd', '1', '-screen', '0', '1440x900x24', '-nolisten', 'tcp', '-noreset']),
    ),
    firstLine(
      start('dbus-daemon', [
        `--config-file=${home}/bus.conf`,
        `--address=unix:path=${home}/bus`,
        '--nofork',
        '--print-address',
      ]),
    ),
  ])
  const env = { DISPLAY: `:${display}`, DBUS_SESSION_BUS_ADDRESS: bus }
  const send = (...args) =>
    execFileSync('dbus-send', ['--session', '--print-reply', ...args], {
      ...user,
      env: { ...base, ...env },
      encoding: 'utf8',
      stdio: 'pipe',
    })
  const secrets = (...args) => send('--dest=org.freedesktop.secrets', '/org/freedesktop/secrets', ...args)
  const end = (child) =>
    child.exitCode === null && child.signalCode === null && child.kill() && once(child, 'exit')
  let keyring
  const unlockKeychain = async () => {
    if (keyring) await end(keyring)
    keyring = start('gnome-keyring-daemon', ['--foreground', '--unlock', '--components=secrets'], {
      ...base,
      ...env,
    })
    keyring.stdin.end('test')
    const isReady = () =>
      expect(secrets('org.freedesktop.Secret.Service.ReadAlias', 'string:default')).toContain('login')
    await expect(isReady).toPass({ intervals: [30], timeout: 60_000 })
  }
  await unlockKeychain()

  return {
    env,
    keyrings: join(home, '.local/share/keyrings'),
    /** For a desktop that the test has started for itself. */
    lockKeychain: () =>
      secrets(
        'org.freedesktop.Secret.Service.Lock',
        'array:objpath:/org/freedesktop/secrets/collection/login',
      ),
    unlockKeychain,
    async stop() {
      await Promise.all(children.map(end))
      rmSync(home, { recursive: true, force: true })
    },
  }
}
