// A user without privileges, with a scratch home and a desktop, who installs Drawbridge and runs it in a terminal.
import { execFile, execFileSync } from 'node:child_process'
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { test as base, expect } from '@playwright/test'
import { spawn as spawnInTerminal } from 'node-pty'
import { SYSTEM_PATH, startDesktop } from '../support/desktop.ts'
import { connectMcp } from '../support/mcp.ts'

const NOBODY = 65534
export const IS_ROOT = process.getuid() === 0
const IDS = IS_ROOT ? { uid: NOBODY, gid: NOBODY } : {}
const BECOME = IS_ROOT ? `setpriv --reuid=${NOBODY} --regid=${NOBODY} --clear-groups` : ''

export class OrdinaryUser {
  home = realpathSync(mkdtempSync(join(tmpdir(), 'user-')))
  /** The system's own Node comes first, as it would for a user. */
  env: Record<string, string> = {
    HOME: this.home,
    PATH: `${SYSTEM_PATH}:${dirname(process.execPath)}`,
    SHELL: '/bin/sh',
    LANG: 'C.UTF-8',
  }
  desktopEnv
  #endings = []

  constructor(desktopEnv) {
    this.desktopEnv = desktopEnv
    this.env.DBUS_SESSION_BUS_ADDRESS = desktopEnv.DBUS_SESSION_BUS_ADDRESS
    // The app looks at the relay's parent, which therefore has to be this user's too.
    this.write('client', '#!/bin/sh\n"$COMMAND" "$@"\nexit\n')
    this.write('start-client', `#!/bin/sh\nexec ${BECOME} "$HOME/client" "$@"\n`)
    this.own(this.home)
  }

  own(path) {
    if (IS_ROOT) execFileSync('chown', ['-hR', `${NOBODY}:${NOBODY}`, path])
  }

  write(name, text) {
    const file = join(this.home, name)
    const made = mkdirSync(dirname(file), { recursive: true })
    writeFileSync(file, text, { mode: 0o755 })
    this.own(made ?? file)
    return file
  }

  attempt(program, args, { env = {}, cwd = this.home } = {}) {
    const options = { ...IDS, cwd, env: { ...this.env, ...env }, maxBuffer: 2 ** 26 }
    return new Promise((resolve) => {
      execFile(program, args, options, (error, stdout, stderr) =>
        resolve({ code: error ? error.code : 0, stdout, stderr }),
      )
    })
  }

  /** What a program that must succeed has printed. */
  async run(program, args, options = {}) {
    const { code, stdout, stderr } = await this.attempt(program, args, options)
    expect(code, `${program} ${args.join(' ')}\n${stdout}\n${stderr}`).toBe(0)
    return stdout.trim()
  }

  terminal(program, args = [], { env = {}, cwd = this.home } = {}) {
    const pty = spawnInTerminal(program, args, { ...IDS, cwd, env: { ...this.env, ...env }, cols: 400 })
    let isRunning = true
    const exited = new Promise((resolve) => pty.onExit(resolve)).finally(() => (isRunning = false))
    this.#endings.push(() => isRunning && process.kill(-pty.pid, 'SIGKILL') && exited)
    let screen = ''
    pty.onData((text) => (screen += text))
    const sees = async (text, options = {}) => {
      await expect
        .poll(() => !isRunning || screen.includes(text), options)
        .toBe(true)
        .catch(() => {})
      expect(screen).toContain(text)
      return screen
    }
    const type = (line) => {
      screen = ''
      pty.write(`${line}\r`)
    }
    return {
      sees,
      type,
      /** Allows the request that shows `text`. An answer is not taken until that has been on screen for a moment. */
      async allow(text) {
        await sees(text)
        await expect(async () => {
          type('y')
          await expect.poll(() => screen).toMatch(/only just appeared|Nothing is waiting/)
          expect(screen).toContain('Nothing is waiting')
        }).toPass({ intervals: [300] })
      },
      interrupt() {
        pty.write('\x03')
        return exited
      },
    }
  }

  /** An MCP client whose config names `command`. */
  async connect(command) {
    const env = { HOME: this.home, PATH: SYSTEM_PATH, COMMAND: command }
    const mcp = await connectMcp({ cli: join(this.home, 'start-client'), env, name: 'Editor' })
    this.#endings.push(() => mcp.client.close())
    return mcp
  }

  async dispose() {
    for (const end of this.#endings.reverse()) await end()
    rmSync(this.home, { recursive: true, force: true, maxRetries: 5 })
  }
}

export const test = base.extend<{ user: OrdinaryUser }>({
  user: async ({}, use) => {
    base.skip(process.platform !== 'linux', 'Installing is tested on Linux only.')
    const desktop = await startDesktop(IDS)
    const user = new OrdinaryUser(desktop.env)
    await use(user)
    await user.dispose()
    await desktop.stop()
  },
})
