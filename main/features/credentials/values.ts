// Where credentials' values come from: the keychain, or a command that prints one.
import { isAbsolute } from 'node:path'
import type { Loan } from '../../core/clients/lent-credentials.ts'
import { realOrSame } from '../../core/confinement/places.ts'
import { expandHome, folderOf } from '../../core/host/paths.ts'
import type { Needs } from '../../core/needs.ts'
import type { Captured } from '../../core/processes/capture.ts'
import { DESKTOP_VARIABLES } from '../../core/processes/environment.ts'
import { findProgram } from '../../core/programs/files.ts'
import type { Credential } from '../../model/credential.ts'
import { Failure } from '../../model/failure.ts'

const COMMAND_PATIENCE_MS = 60_000
/** A command's value is used for this long, unless its host rejects it sooner. */
const KEPT_MS = 5 * 60_000
/** A failed or rejected command is not run again sooner, so that a client cannot flood the user with its prompts. */
const RERUN_AFTER_MS = 5000
const MOST_VALUE_BYTES = 16_384
const MOST_REMEMBERED = 8
/** By these, `gh`, `pass` and git's helpers find the user's keychain and settings, and can ask for a passphrase. */
const SESSION = [...DESKTOP_VARIABLES, 'XDG_CONFIG_HOME', 'GH_CONFIG_DIR', 'GNUPGHOME', 'PASSWORD_STORE_DIR']

export class NoValue extends Failure {
  /** With what the command complained of, which may hold anything, and so is not for a client. */
  readonly forUser: string

  constructor(cause: string, complaint = '') {
    super('unavailable', `${cause} The user can mend that on the Credentials page.`)
    this.forUser = `${cause}\n${complaint.slice(0, 2000)}`.trim()
  }
}

interface Printed {
  command: string
  value: Promise<string>
  until: number
}

type Core = Needs<'paths' | 'keychain' | 'processes' | 'settings'>

export class Values {
  readonly #core: Core
  readonly #printed = new Map<string, Printed>()
  readonly #used = new Map<string, string[]>()
  readonly #usedOfLoans = new WeakMap<Loan, string[]>()

  constructor(core: Core) {
    this.#core = core
  }

  async of(name: string, { from }: Credential): Promise<string> {
    const value = await (from ? this.#printedBy(name, from.command) : this.#core.keychain.get(itemOf(name)))
    if (value === null) {
      const isLocked = this.#core.keychain.state.kind !== 'ready'
      const cause = isLocked ? 'is in the keychain, which is unavailable' : 'has no value yet'
      throw new NoValue(`The credential ${name} ${cause}.`)
    }
    this.#used.set(name, withLatest(value, this.usedBy(name)))
    return value
  }

  async ofLoan(loan: Loan): Promise<string> {
    const value = await loan.value()
    if (!isValue(value)) throw new Failure('unavailable', `The credential ${loan.name} has no usable value.`)
    if (!this.usedBy(loan).includes(value)) this.#core.keychain.conceal(value)
    this.#usedOfLoans.set(loan, withLatest(value, this.usedBy(loan)))
    return value
  }

  /** The latest values that were handed out, which a host may still repeat. */
  usedBy(source: string | Loan): readonly string[] {
    return (typeof source === 'string' ? this.#used.get(source) : this.#usedOfLoans.get(source)) ?? []
  }

  async isStored(name: string): Promise<boolean> {
    return (await this.#core.keychain.get(itemOf(name))) !== null
  }

  store(name: string, value: string): Promise<void> {
    return this.#core.keychain.set(itemOf(name), checkedValue(value))
  }

  async delete(name: string): Promise<void> {
    this.#printed.delete(name)
    await this.#core.keychain.delete(itemOf(name))
  }

  /** Has its command run again, at the latest after `withinMs`. */
  expire(name: string, withinMs = RERUN_AFTER_MS): void {
    const printed = this.#printed.get(name)
    if (printed) printed.until = Math.min(printed.until, Date.now() + withinMs)
  }

  /** Asks git's credential helper for the user's name there. */
  async gitUserAt(url: string): Promise<string | undefined> {
    const argv = ['git', 'credential', 'fill']
    const writable = await this.#writableFileIn(argv)
    if (writable)
      throw new Failure('denied', `Git's helper was not asked, because clients can change ${writable}.`)
    const signal = AbortSignal.timeout(COMMAND_PATIENCE_MS)
    const { stdout } = await this.#capture(argv, { signal, input: `url=${url}\n` })
    const read = (key: string): string => new RegExp(`^${key}=(.*)$`, 'm').exec(stdout.toString())?.[1] ?? ''
    if (!read('password'))
      throw new Failure('not_found', `Git's credential helper has no sign-in for ${url}.`)
    // The name goes into settings.json and into sandboxes.
    if (read('password') === 'x-oauth-basic')
      throw new Failure(
        'invalid_input',
        "Git's helper keeps this token as the user's name. Add it by hand instead.",
      )
    return read('username') || undefined
  }

  /** From the root folder, no workspace's settings or programs are found. */
  async #capture(
    argv: readonly string[],
    options: { signal: AbortSignal; input?: string },
  ): Promise<Captured> {
    const { processes } = this.#core
    const [company, session] = await Promise.all([
      processes.companyNetwork(),
      processes.userVariables(SESSION),
    ])
    const env = { ...company, ...session, GIT_TERMINAL_PROMPT: '0' }
    return processes.capture(argv, { ...options, cwd: '/', env, maxBytes: MOST_VALUE_BYTES })
  }

  #printedBy(name: string, argv: readonly string[]): Promise<string> {
    const command = JSON.stringify(argv)
    const kept = this.#printed.get(name)
    if (kept?.command === command && kept.until > Date.now()) return kept.value
    const value = this.#run(name, argv)
    this.#printed.set(name, { command, value, until: Date.now() + KEPT_MS })
    value.catch(() => this.expire(name))
    return value
  }

  async #run(name: string, typed: readonly string[]): Promise<string> {
    const { keychain, paths } = this.#core
    const failed = (what: string, detail?: string): NoValue =>
      new NoValue(`The command of the credential ${name} ${what}.`, detail)
    const argv = typed.map((word) => expandHome(word, paths.home))
    const writable = await this.#writableFileIn(argv)
    if (writable) throw failed(`was not run, because clients can change ${writable}`)
    const signal = AbortSignal.timeout(COMMAND_PATIENCE_MS)
    const { exit, stdout, stderr } = await this.#capture(argv, { signal }).catch((error) => {
      throw signal.aborted
        ? failed(`took over ${COMMAND_PATIENCE_MS / 1000} s`)
        : failed('failed', error.message)
    })
    if (exit.code !== 0) throw failed(`ended with ${exit.signal ?? `exit code ${exit.code}`}`, stderr.trim())
    const value = stdout.toString().trim()
    if (!isValue(value))
      throw failed(value ? 'printed more than one line of ASCII' : 'printed nothing', stderr.trim())
    keychain.conceal(value)
    return value
  }

  /** The command runs unconfined and unasked, so it must not be a client's to rewrite, nor to point elsewhere. */
  async #writableFileIn([program = '', ...args]: readonly string[]): Promise<string | undefined> {
    const { processes, settings, paths } = this.#core
    const isWritable = (path: string): boolean => folderOf(path, settings.guardedFolders)?.access === 'write'
    // Shells and git run what their files in home say, and one that does not exist yet cannot be protected.
    if (isWritable(realOrSame(paths.home))) return 'the home folder, where programs find their settings'
    // As for every helper, the folders on PATH that clients can write are left out.
    const folders = ((await processes.environment()).PATH ?? '').split(':')
    const path = folders.filter((folder) => !isWritable(folder) && !isWritable(realOrSame(folder))).join(':')
    const words = args.flatMap((arg) => [arg, ...arg.split(/[\s"'=;|&<>()]+/)])
    return [findProgram(program, '/', path) ?? program, ...words]
      .map((word) => expandHome(word.replace(/^\$(HOME|\{HOME\})\//, '~/'), paths.home))
      .find((word) => isAbsolute(word) && (isWritable(word) || isWritable(realOrSame(word))))
  }
}

function withLatest(value: string, earlier: readonly string[]): string[] {
  return [...new Set([value, ...earlier])].slice(0, MOST_REMEMBERED)
}

function itemOf(name: string): string {
  return `credential/${name}`
}

/** Anything else could end its header, or would be spelled otherwise in a reply and so escape the mask. */
function isValue(text: string): boolean {
  return /^[ -~]+$/.test(text) && text.length <= MOST_VALUE_BYTES
}

export function checkedValue(typed: string): string {
  if (isValue(typed.trim())) return typed.trim()
  throw new Failure(
    'invalid_input',
    `A value is one line of up to ${MOST_VALUE_BYTES} ASCII characters. Paste the token alone.`,
  )
}
