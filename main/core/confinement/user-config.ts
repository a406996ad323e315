// Copies of the user's tool settings without their secrets. With them a commit has the user's name,
// and a private package is never looked up in the public registry.
import { createHash } from 'node:crypto'
import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname, isAbsolute, join, resolve } from 'node:path'
import { expandHome, type Paths } from '../host/paths.ts'
import { readSmallFile, stampOf } from './git-layout.ts'
import { mavenSettingsWithoutSecrets } from './toolchains/maven-settings.ts'

const GIT_CONFIGS = ['.config/git/config', '.gitconfig']
const OTHERS = [
  ...['.yarnrc', '.yarnrc.yml', '.cargo/config.toml', '.config/go/env'],
  ...['.config/pip/pip.conf', '.pip/pip.conf', '.config/uv/uv.toml', '.config/mise/config.toml'],
  ...['.config/pnpm/rc', '.config/pnpm/config.yaml', '.config/direnv/direnv.toml'],
]
/** Where pnpm 10, and pnpm from 11 on, are told their store. */
const PNPM_STORE_KEYS = { '.config/pnpm/rc': 'store-dir=', '.config/pnpm/config.yaml': 'storeDir: ' }
const MAVEN_SETTINGS = '.m2/settings.xml'
const MOST_INCLUDES = 20

const SECRET_NAME =
  /auth(?!or)|token|pass(word|wd|phrase)?\b|secret|credential|cookie|extraheader|api.?key|^key$/i
const SECRET_SECTION =
  /^\s*\[\s*(credential|sendemail|imap|env\b|url\s+"[^"]*:\/\/[^"/]*(:[^"/]*|[^"/]{20})@)/i
const SIGN_IN_IN_URL = /(\bhttps?:\/\/)[^\s/"']*@/gi
/** Settings that name a file which the tool then needs. */
const NAMES_A_FILE =
  /^(excludesfile|attributesfile|template|templatedir|hookspath|revocationfile|sslcainfo|cafile|cainfo|cert|httpsCaFilePath)$/i
const NAMES_AUTHORITIES = /^(sslcainfo|cafile|cainfo|cert|httpsCaFilePath)$/i
/** A folder of the user's choosing would be read-only or missing inside. */
const NAMES_A_CACHE = /^(cache|cache-dir|cache-folder|store-dir|cacheDir|storeDir)$/i
const SIGNER_LINE = /^[^#\n]{1,2000} (?:ssh|ecdsa|sk)-[\w@.-]+ +AAAA[\w+/=]+/gm

type Rewrite = (name: string, value: string) => string | undefined

/** For the INI, TOML and YAML that these files hold: one setting to a line. Comments go too, since old tokens stay in them. */
export function withoutSecrets(text: string, rewrite: Rewrite = () => undefined): string {
  let isInSecretSection = false
  const lines = text
    .replace(/^\uFEFF/, '')
    .replace(/\\\r?\n/g, '')
    .split(/\r?\n/)
  return lines
    .flatMap((line) => line.split(/(?<=^\s*\[[^\]]*\])\s*(?=\w)/))
    .flatMap((line) => {
      if (/^\s*\[/.test(line)) isInSecretSection = SECRET_SECTION.test(line)
      if (isInSecretSection || /^\s*([#;]|$)/.test(line)) return []
      const [, key = '', value = ''] = /^\s*([^\s=[]+?):?(?:\s*=\s*|\s+)(.*)$/.exec(line) ?? []
      const name = key.replaceAll('"', '').split(':').at(-1) ?? ''
      if (SECRET_NAME.test(name) || NAMES_A_CACHE.test(name)) return []
      const rewritten = rewrite(
        name,
        value
          .replace(/\s+[#;].*/, '')
          .replaceAll('"', '')
          .trim(),
      )
      return `${rewritten === undefined ? line.replace(SIGN_IN_IN_URL, '$1') : `${key} = ${rewritten}`}\n`
    })
    .join('')
}

export class UserConfig {
  /** Holds the copies. Sandboxes see it at this path too. */
  readonly folder: string
  /** Each copy, by the name that it has under home. */
  copies = new Map<string, string>()
  /** Files and folders that the settings refer to. */
  needs: string[] = []
  /** The files of certificate authorities among them. */
  authorityFiles: string[] = []
  readonly #home: string
  readonly #shownAt: string
  #stamp: string | null = null
  #ignoreFile = ''
  #signersFiles: string[] = []

  /** @param shownAt Where a sandbox finds `folder`, if not at its own path. */
  constructor(paths: Paths, shownAt?: string) {
    this.#home = paths.home
    this.folder = join(paths.cache, 'config')
    this.#shownAt = shownAt ?? this.folder
  }

  /** Cheap enough for every command. */
  refreshIfChanged(): void {
    if (this.#stamp !== this.#readStamp()) this.refresh()
  }

  refresh(): void {
    this.#signersFiles = []
    this.#stamp = this.#readStamp()
    this.copies = new Map()
    this.authorityFiles = []
    this.needs = ['ignore', 'attributes'].map((name) => join(this.#home, '.config/git', name))
    this.#ignoreFile = join(this.#home, '.config/git/ignore')
    mkdirSync(this.folder, { recursive: true, mode: 0o700 })

    const included: string[] = []
    const clean = (file: string): string =>
      withoutSecrets(readSmallFile(file), (name, value) => {
        const path = expandHome(value, this.#home)
        if (NAMES_A_FILE.test(name) && isAbsolute(path)) this.needs.push(path)
        if (NAMES_AUTHORITIES.test(name)) this.authorityFiles.push(path)
        if (name.toLowerCase() === 'excludesfile' && isAbsolute(path)) this.#ignoreFile = path
        if (name.toLowerCase() === 'allowedsignersfile' && isAbsolute(path))
          return JSON.stringify(this.#publishSigners(path))
        if (name.toLowerCase() !== 'path' || OTHERS.some((other) => file.endsWith(other))) return undefined
        const index = included.push(resolve(dirname(file), path)) - 1
        return JSON.stringify(join(this.#shownAt, `included-${index}`))
      })
    const keep = (name: string, text: string): void => void this.copies.set(name, this.#write(name, text))
    keep('.gitconfig', GIT_CONFIGS.map((name) => clean(join(this.#home, name))).join(''))
    keep('.npmrc', clean(join(this.#home, '.npmrc')))
    for (const name of OTHERS)
      if (!(name in PNPM_STORE_KEYS) && stampOf(join(this.#home, name)))
        keep(name, clean(join(this.#home, name)))
    // Unless its store is named, pnpm leaves one that it cannot hard-link from, and then refuses the user's node_modules.
    const pnpmStore = `\${PNPM_HOME:-${join(this.#home, '.local/share/pnpm')}}/store`
    for (const [name, key] of Object.entries(PNPM_STORE_KEYS))
      keep(name, `${clean(join(this.#home, name))}${key}${JSON.stringify(pnpmStore)}\n`)
    const maven = readSmallFile(join(this.#home, MAVEN_SETTINGS))
    if (maven) keep(MAVEN_SETTINGS, mavenSettingsWithoutSecrets(maven))
    for (const [index, file] of included.entries())
      if (index < MOST_INCLUDES) this.#write(`included-${index}`, clean(file))
  }

  /** The patterns that the user's git ignores in every repository. */
  get ignorePatterns(): string {
    return readSmallFile(this.#ignoreFile)
  }

  /** Makes a file that never changes, and gives the path by which sandboxes find it. */
  publish(name: string, text: string): string {
    const unique = `${createHash('sha256').update(text).digest('hex').slice(0, 16)}-${name}`
    this.#write(unique, text)
    return join(this.#shownAt, unique)
  }

  /** Stands in for ~/.profile. Debian's /etc/profile resets PATH, so `bash -lc` would lose the user's toolchains. */
  profileWith(path: string): string {
    return this.#write('.profile', `PATH='${path.replaceAll("'", "'\\''")}'\n`)
  }

  /** Git needs it to verify a signature. It is usually in ~/.ssh, so only its lines with a public key are copied. */
  #publishSigners(file: string): string {
    this.#signersFiles.push(file)
    this.#stamp += `,${stampOf(file)}`
    return this.publish('signers', (readSmallFile(file).match(SIGNER_LINE) ?? []).join('\n'))
  }

  #readStamp(): string {
    const files = [...GIT_CONFIGS, '.npmrc'].map((name) => `${this.#home}/${name}`)
    return [...files, ...this.#signersFiles].map(stampOf).join()
  }

  /** In place, because running sandboxes have the file mounted. */
  #write(name: string, text: string): string {
    const copy = join(this.folder, name.replaceAll('/', '-'))
    if (!stampOf(copy) || readSmallFile(copy) !== text) writeFileSync(copy, text, { mode: 0o600 })
    return copy
  }
}
