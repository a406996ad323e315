// One user's machine: a scratch home with a project in it, and the real app on top.
import { execFile } from 'node:child_process'
import { once } from 'node:events'
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs'
import { createRequire } from 'node:module'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { _electron, type ElectronApplication, expect, type Page } from '@playwright/test'
import { clickArmed } from './click-armed.ts'
import { SYSTEM_PATH } from './desktop.ts'
import { evaluateInTurn } from './evaluate-in-turn.ts'
import { connectMcp } from './mcp.ts'

export const ROOT = join(import.meta.dirname, '../..')
export const CLI = join(ROOT, 'native/cli/drawbridge')
export const ELECTRON: string = createRequire(import.meta.url)('electron')

export class Drawbridge {
  home = realpathSync(mkdtempSync(join(tmpdir(), 'home-')))
  /** ~/shop, which `start` allows for writing. */
  project = join(this.home, 'shop')
  data = join(this.home, '.drawbridge')
  settingsPath = join(this.data, 'settings.json')
  /** All that the app and the CLI get. */
  env: Record<string, string>
  /** What `launch` starts: Electron, or a script that ends by running it. */
  executable = ELECTRON
  /** The self-test's result that `start` puts into a home that has none. */
  selfTest: string | null = null
  app: ElectronApplication
  page: Page
  /** What the app has printed. */
  log = ''
  #process
  #clients = []

  constructor(desktopEnv) {
    mkdirSync(this.project)
    const { ELECTRON_OVERRIDE_DIST_PATH } = process.env
    this.env = {
      HOME: this.home,
      PATH: `${dirname(process.execPath)}:${SYSTEM_PATH}`,
      SHELL: '/bin/sh',
      LANG: 'C.UTF-8',
      ...(ELECTRON_OVERRIDE_DIST_PATH && { ELECTRON_OVERRIDE_DIST_PATH }),
      ...desktopEnv,
    }
  }

  /** Writes settings.json with the project allowed and `settings` on top, launches, and gives a paired client. */
  async start({ allowlist = {}, ...settings } = {}) {
    this.writeSettings({
      ...settings,
      allowlist: { folders: [{ path: this.project, access: 'write' }], ...allowlist },
    })
    const result = join(this.data, 'self-test.json')
    if (this.selfTest && !existsSync(result)) this.write(result, this.selfTest, { mode: 0o600 })
    await this.launch()
    return this.pair()
  }

  /** Starts the app on whatever the home folder holds. A variable set to undefined is left out. */
  async launch({ env = {}, args = [] } = {}) {
    const given = Object.entries({ ...this.env, ...env }).filter(([, value]) => value !== undefined)
    this.app = await _electron.launch({
      executablePath: this.executable,
      args: [...(process.getuid() === 0 ? ['--no-sandbox'] : []), ROOT, ...args],
      env: Object.fromEntries(given),
      cwd: this.home,
      colorScheme: null,
    })
    evaluateInTurn(this.app)
    this.#process = this.app.process()
    for (const stream of [this.#process.stdout, this.#process.stderr])
      stream.on('data', (text) => (this.log += text))
    if (args.includes('--hidden')) return
    this.page = await this.app.firstWindow()
    await expect(this.page.getByRole('switch', { name: 'Strict approvals' })).toBeVisible()
  }

  /** Main's process id. */
  get pid(): number {
    return this.#process.pid
  }

  /** Quits as the user would, or with a signal. */
  async quit(signal?: NodeJS.Signals) {
    const child = this.#process
    if (!child || child.exitCode !== null || child.signalCode !== null) return
    const exited = once(child, 'exit')
    child.kill('SIGCONT')
    if (signal) child.kill(signal)
    else this.app.close().catch(() => {})
    await exited
  }

  async restart(options = {}) {
    await this.quit()
    await this.launch(options)
  }

  /** Closes the window and leaves the app running. */
  async closeWindow() {
    await Promise.all([
      this.page.waitForEvent('close'),
      this.app.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0].close()),
    ])
  }

  /** A client that nobody has paired yet. */
  async connect(name = 'Test client', { modern = false } = {}) {
    const mcp = await connectMcp({ cli: CLI, env: { HOME: this.home, PATH: SYSTEM_PATH }, name, modern })
    this.#clients.push(mcp.client)
    return mcp
  }

  async pair(name = 'Test client', options = {}) {
    const mcp = await this.connect(name, options)
    await this.answer('Pair', `${name} wants to connect`)
    return mcp
  }

  /** Gives every paired client the open network, as the user can on the Clients page. */
  async openNetwork() {
    for (const { id } of (await this.state()).clients) await this.send('client.update', { id, byHost: false })
  }

  /** The cards of the waiting requests. */
  requests(hasText?: string | RegExp) {
    return this.page.getByRole('article', { name: /^Request/ }).filter({ hasText })
  }

  /** Clicks a button of the first request that has it, and waits until that request is answered. */
  async answer(label: string, hasText?: string | RegExp) {
    const buttons = this.requests(hasText).getByRole('button', { name: label, exact: true })
    await (await clickArmed(buttons.first())).waitForElementState('hidden')
  }

  /** Goes to a page by its navigation link. */
  async open(name: string) {
    await this.page.getByRole('link', { name }).click()
  }

  /** Sends a command as the window does, for set-up that is not the test's subject. */
  async send(name: string, input?: unknown) {
    const reply = await this.page.evaluate(
      ([name, input]) => window.drawbridge.send(name, input),
      [name, input],
    )
    if (!reply.ok) throw new Error(`${reply.code}: ${reply.message}`)
    return reply.value
  }

  /** The state that the window is given. */
  async state() {
    return (await this.page.evaluate(() => window.drawbridge.snapshot())).state
  }

  /** Writes a file, with its folders. A relative path starts at the project. */
  write(path: string, content: string | Uint8Array, options = {}) {
    const file = path.startsWith('/') ? path : join(this.project, path)
    mkdirSync(dirname(file), { recursive: true })
    writeFileSync(file, content, options)
    return file
  }

  /** Saves settings.json as an editor would. */
  writeSettings(settings: object | string) {
    this.write(this.settingsPath, typeof settings === 'string' ? settings : JSON.stringify(settings, null, 2))
  }

  readSettings() {
    return JSON.parse(readFileSync(this.settingsPath, 'utf8'))
  }

  /** The rows of the audit log. Results are stored in batches, so poll for them. */
  events() {
    const database = new DatabaseSync(join(this.data, 'audit.db'), { readOnly: true, timeout: 5000 })
    try {
      return database.prepare('SELECT * FROM events ORDER BY id').all()
    } finally {
      database.close()
    }
  }

  cli(...args: string[]): Promise<{ code: number; stdout: string; stderr: string }> {
    return new Promise((resolve) => {
      execFile(CLI, args, { env: this.env, maxBuffer: 2 ** 28 }, (error, stdout, stderr) =>
        resolve({ code: error ? Number(error.code ?? -1) : 0, stdout, stderr }),
      )
    })
  }

  async dispose() {
    await Promise.allSettled(this.#clients.map((client) => client.close()))
    const giveUp = setTimeout(() => this.#process?.kill('SIGKILL'), 20_000)
    await this.quit()
    clearTimeout(giveUp)
    rmSync(this.home, { recursive: true, force: true, maxRetries: 5 })
  }
}
