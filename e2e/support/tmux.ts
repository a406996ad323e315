// A user's terminal: bash in a tmux server of the test's own, with `drawbridge` on its PATH.
import { execFileSync } from 'node:child_process'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { expect } from '@playwright/test'
import { CLI, type Drawbridge } from './drawbridge.ts'

export class Tmux {
  #folder = mkdtempSync(join(tmpdir(), 'tmux-'))
  #env
  #commands = 0

  constructor(drawbridge: Drawbridge, { env = {}, cwd = drawbridge.project, cols = 120, rows = 30 } = {}) {
    const given = { ...drawbridge.env, ...env }
    this.#env = { ...given, PATH: `${dirname(CLI)}:${given.PATH}` }
    const shell = ['env', 'PS1=$ ', 'HISTFILE=', 'bash', '--norc', '--noprofile']
    this.tmux('new-session', '-d', '-x', `${cols}`, '-y', `${rows}`, '-c', cwd, ...shell)
  }

  tmux(...args: string[]): string {
    const options = { env: this.#env, encoding: 'utf8', stdio: 'pipe' } as const
    return execFileSync('tmux', ['-u', '-f', '/dev/null', '-S', join(this.#folder, 's'), ...args], options)
  }

  /** What it shows, with wrapped lines joined. With `-e`, colours too. */
  screen(...flags: string[]): string {
    return this.tmux('capture-pane', '-p', '-J', ...flags).replace(/ +$/gm, '')
  }

  async shows(text: string | RegExp, { timeout = 20_000 } = {}) {
    await expect.poll(() => this.screen(), { timeout, intervals: [20, 50, 100] }).toMatch(toPattern(text))
  }

  /** Keys by tmux's names, as in `C-c`. */
  press(...keys: string[]) {
    this.tmux('send-keys', ...keys)
  }

  /** Types a line, and Enter. */
  type(line: string) {
    this.tmux('send-keys', '-l', '--', `${line}\r`)
  }

  /** Clears the screen and types a command at the prompt. `ended` gives its exit code. */
  start(command: string): { ended(): Promise<number> } {
    const mark = new RegExp(`\\[${++this.#commands} ended with (\\d+)\\]`)
    this.type(`clear; ${command}; echo "[${this.#commands} ended with $?]"`)
    return { ended: () => this.shows(mark).then(() => Number(mark.exec(this.screen())[1])) }
  }

  run(command: string): Promise<number> {
    return this.start(command).ended()
  }

  /** As closing the terminal's window does. */
  close() {
    try {
      this.tmux('kill-server')
    } catch {
      // Its shell has exited already.
    }
    rmSync(this.#folder, { recursive: true, force: true })
  }

  [Symbol.dispose]() {
    this.close()
  }
}

const toPattern = (text) =>
  typeof text === 'string' ? new RegExp(text.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&')) : text
