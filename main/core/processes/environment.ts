// What a child finds in its environment: a small base, the login shell's PATH, and the names in
// `allowlist.env`. Nothing else of the app's own environment is passed on.

import { userInfo } from 'node:os'
import { isAbsolute } from 'node:path'
import type { EnvironmentNames } from '../../../preload/contract/confinement.ts'
import { isCompanyVariable, PROXY_ADDRESS, withoutSignIn } from '../../lib/company-network.ts'
import type { Platform } from '../../model/platform.ts'

export type Variables = Readonly<Record<string, string>>

const LOCALE = /^(LANG|LANGUAGE|LC_(ALL|COLLATE|CTYPE|MESSAGES|MONETARY|NUMERIC|TIME)|TZ)$/
/** Where toolchains are. They are passed when the user's profile sets them. */
export const TOOLCHAIN_HOMES =
  /^((NVM|FNM|ASDF|ASDF_DATA|SDKMAN)_DIR|(PYENV_|RBENV_|DOTNET_|GO)ROOT|(CARGO|RUSTUP|JAVA|VOLTA|PNPM|ANDROID)_HOME)$/
/** The ways to the user's display and session bus. */
export const DESKTOP_VARIABLES = [
  'DISPLAY',
  'XAUTHORITY',
  'WAYLAND_DISPLAY',
  'DBUS_SESSION_BUS_ADDRESS',
  'XDG_RUNTIME_DIR',
]
/** The ways to ssh-agent and the desktop, which an unconfined process could find anyway. */
const UNCONFINED_ONLY = ['SSH_AUTH_SOCK', ...DESKTOP_VARIABLES, 'XDG_SESSION_TYPE', 'XDG_CURRENT_DESKTOP']
const SYSTEM_PATH = ['/usr/local/bin', '/usr/bin', '/bin', '/usr/local/sbin', '/usr/sbin', '/sbin']

export interface EnvironmentOptions {
  platform: Platform
  home: string
  /** The app's own. */
  own: NodeJS.ProcessEnv
  allowedNames(): readonly string[]
  /** Whether that folder lies in a writable allowed one. */
  isAgentsToWrite(folder: string): boolean
  /** Gives what the login shell makes of `start`, or null to be asked again next time. */
  readLogin(start: Variables): Promise<Variables | null>
}

export class Environment {
  readonly #options: EnvironmentOptions
  #resolving: Promise<Variables> | null = null
  #login: Variables = {}

  constructor(options: EnvironmentOptions) {
    this.#options = options
  }

  base(): Promise<Variables> {
    this.#resolving ??= this.#options.readLogin(this.#build()).then((login) => {
      if (login) this.#login = login
      else this.#resolving = null
      return this.#build()
    })
    return this.#resolving
  }

  /** Helpers run unconfined and unasked, so they must never find a program that an agent has left. */
  async forHelper(): Promise<Variables> {
    const base = await this.base()
    const entries = (base.PATH ?? '').split(':').filter((entry) => !this.#options.isAgentsToWrite(entry))
    return { ...base, PATH: entries.join(':') || '/usr/bin:/bin' }
  }

  async forChild(isConfined: boolean): Promise<Variables> {
    const base = await this.base()
    const allowed = this.#pick(this.#options.allowedNames())
    if (!isConfined)
      return { ...allowed, ...this.#pick([...UNCONFINED_ONLY, ...this.#companyNames()]), ...base }
    const safe = Object.entries(allowed).map(([name, value]) => [
      name,
      PROXY_ADDRESS.test(name) ? withoutSignIn(value) : value,
    ])
    return { ...Object.fromEntries(safe), ...base }
  }

  /** The user's variables for a proxy and for certificate authorities, with any password that they hold. */
  async companyNetwork(): Promise<Variables> {
    await this.base()
    return this.#pick(this.#companyNames())
  }

  /** The user's values of these variables, whether or not a child is given them. */
  async valuesOf(names: readonly string[]): Promise<Variables> {
    await this.base()
    return this.#pick(names)
  }

  names(): EnvironmentNames {
    const passed = Object.keys({
      ...this.#build(),
      ...this.#pick([...this.#options.allowedNames(), ...this.#companyNames()]),
    })
    const others = Object.keys({ ...this.#options.own, ...this.#login }).filter(
      (name) => !passed.includes(name),
    )
    return {
      passed: passed.sort(),
      unconfinedOnly: others.filter((name) => UNCONFINED_ONLY.includes(name)),
      withheld: others.filter((name) => !UNCONFINED_ONLY.includes(name)).sort(),
    }
  }

  #companyNames(): string[] {
    return Object.keys({ ...this.#options.own, ...this.#login }).filter(isCompanyVariable)
  }

  #pick(names: readonly string[]): Variables {
    const values = names.map((name) => [name, this.#login[name] ?? this.#options.own[name]])
    return Object.fromEntries(values.filter(([, value]) => typeof value === 'string'))
  }

  #build(): Variables {
    const { platform, home, own } = this.#options
    const { username, shell } = account()
    return {
      LANG: platform === 'darwin' ? 'en_US.UTF-8' : 'C.UTF-8',
      ...this.#pick(Object.keys({ ...own, ...this.#login }).filter((name) => LOCALE.test(name))),
      ...this.#pick(Object.keys(this.#login).filter((name) => TOOLCHAIN_HOMES.test(name))),
      HOME: home,
      USER: username,
      LOGNAME: username,
      SHELL: own.SHELL || shell || '/bin/sh',
      PATH: mergePaths(this.#login.PATH ?? '', own.PATH ?? ''),
    }
  }
}

/**
 * The login shell's PATH. What the app was started with besides, such as a toolchain chosen in that
 * terminal, goes before the system's folders, since some profiles start PATH afresh.
 */
export function mergePaths(login: string, own: string): string {
  // Relative entries and npm's would find programs in a project, which an agent can write.
  const usable = (path: string): string[] =>
    path
      .split(':')
      .filter((entry) => isAbsolute(entry) && !/\/(node_modules\/\.bin|node-gyp-bin)\/?$/.test(entry))
  const entries = [...usable(login), ...SYSTEM_PATH]
  const firstOfSystem = entries.findIndex((entry) => SYSTEM_PATH.includes(entry))
  const extras = usable(own).filter((entry) => !entries.includes(entry))
  return [...new Set(entries.toSpliced(firstOfSystem, 0, ...extras))].join(':')
}

/** A container may run the app under a number that has no account. */
export function account(): { username: string; shell: string | null } {
  try {
    return userInfo()
  } catch {
    return { username: String(process.getuid?.()), shell: null }
  }
}
