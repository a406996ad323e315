// Signs a commit or tag with the program and the key of the user's own git config, and verifies OpenPGP signatures
// against the user's keyring. A sandbox names neither the program nor the key.
import { createHash } from 'node:crypto'
import { readFile, writeFile } from 'node:fs/promises'
import { isAbsolute, join } from 'node:path'
import type { Captured } from '../../core/processes/capture.ts'
import type { Processes } from '../../core/processes/processes.ts'
import { Failure } from '../../model/failure.ts'
import type { Block } from '../../model/request.ts'
import type { Printed, Signable, SignatureFormat, SignRequest } from './messages.ts'
import type { Session } from './session.ts'
import type { GitSettings, UserSetup } from './user-setup.ts'

/** Long enough to type a passphrase or to touch a security key. */
const PATIENCE_MS = 120_000
const MOST_PRINTED_BYTES = 256 << 10
const SHORT_ID_LENGTH = 8
const LITERAL_KEY = /^key::|^(?=ssh-)/
const NO_TERMINAL = ['--batch', '--no-tty']
/** A signature can name a key server, and looking there would carry data out of the sandbox. */
const NO_NETWORK = ['--disable-dirmngr', '--no-auto-key-retrieve', '--no-auto-check-trustdb']

const TROUBLES: [when: RegExp, advice: string][] = [
  [
    /passphrase|pinentry|Inappropriate ioctl|Operation cancelled|agent refused/i,
    'The signing key is locked. The user must unlock it: with `ssh-add` for an SSH key, or by signing once with gpg.',
  ],
  [
    /No secret key|No private key|Couldn't (load|find|get agent)|No such file|invalid format/i,
    "The signing key in the user's git config was not found. The user must check `user.signingKey`, and that their agent holds the key.",
  ],
]

interface SigningKey {
  program: string
  /** An OpenPGP key's name, the path of an SSH key, or an SSH public key itself. */
  key: string
}

export class Signer {
  readonly #processes: Processes
  readonly #setup: UserSetup

  constructor(processes: Processes, setup: UserSetup) {
    this.#processes = processes
    this.#setup = setup
  }

  async sign(session: Session, { folder, format, bytes, signable }: SignRequest): Promise<Printed> {
    const settings = this.#setup.gitSettings({ folder, policy: session.policy })
    assertInUsersName(signable, settings)
    const key = this.#keyFor(format, settings, signable.signer)
    const digest = createHash('sha256').update(bytes).digest('hex')
    await session.permit({
      name: 'git sign',
      action: { kind: 'git', use: { kind: 'sign', digest } },
      summary: summaryOf(signable),
      preview: previewOf(signable, key.key),
    })
    const printed = await (format === 'ssh'
      ? this.#signWithSsh(session, key, bytes)
      : this.#run(session, [key.program, ...NO_TERMINAL, '--status-fd=2', '-bsau', key.key], bytes))
    if (printed.code === 0) return printed
    const said = printed.stderr.replace(/^\[GNUPG:\].*\n/gm, '').trim()
    const advice = TROUBLES.find(([when]) => when.test(said))?.[1] ?? 'Signing failed.'
    throw new Failure('unavailable', `${advice} The signer said: ${said}`)
  }

  /** An SSH signature needs no secret and no keyring, so the sandbox verifies it by itself. */
  verify(session: Session, signature: string, bytes: Uint8Array): Promise<Printed> {
    const program = this.#gpgProgram(this.#setup.gitSettings())
    return this.#setup.inScratchFolder(async (folder) => {
      const file = join(folder, 'signature')
      await writeFile(file, signature)
      const options = [...NO_TERMINAL, ...NO_NETWORK, '--keyid-format=long', '--status-fd=1']
      return this.#run(session, [program, ...options, '--verify', file, '-'], bytes)
    })
  }

  #gpgProgram(settings: GitSettings): string {
    return this.#setup.trusted(settings.get('gpg.openpgp.program') ?? settings.get('gpg.program') ?? 'gpg')
  }

  #keyFor(format: SignatureFormat, settings: GitSettings, user: string): SigningKey {
    const chosen = settings.get('gpg.format') ?? 'openpgp'
    if (chosen !== format)
      throw new Failure('denied', `The user's git config signs with ${chosen}, and not with ${format}.`)
    const named = settings.get('user.signingkey')
    if (format === 'openpgp') return { program: this.#gpgProgram(settings), key: named || user }
    const key = this.#setup.trusted(named ?? '')
    if (!LITERAL_KEY.test(key) && !isAbsolute(key))
      throw new Failure(
        'unavailable',
        "The user's global git config names no SSH key to sign with. The user must set `user.signingKey` there to a key's full path.",
      )
    return { program: this.#setup.trusted(settings.get('gpg.ssh.program') ?? 'ssh-keygen'), key }
  }

  /** By way of files, as git does it, since that is all that a password manager's signer takes. */
  #signWithSsh(session: Session, { program, key }: SigningKey, bytes: Uint8Array): Promise<Printed> {
    return this.#setup.inScratchFolder(async (folder) => {
      const object = join(folder, 'object')
      const keyFile = isAbsolute(key) ? key : join(folder, 'key.pub')
      await writeFile(object, bytes)
      if (keyFile !== key) await writeFile(keyFile, key.replace(LITERAL_KEY, ''), { mode: 0o600 })
      const printed = await this.#run(session, [program, '-Y', 'sign', '-n', 'git', '-f', keyFile, object])
      return printed.code === 0
        ? { code: 0, stdout: await readFile(`${object}.sig`, 'utf8'), stderr: '' }
        : printed
    })
  }

  async #run(session: Session, argv: string[], input?: Uint8Array): Promise<Printed> {
    const timeout = AbortSignal.timeout(PATIENCE_MS)
    const signal = AbortSignal.any([session.signal, timeout])
    const options = { cwd: '/', env: await this.#setup.environment(), maxBytes: MOST_PRINTED_BYTES }
    const { exit, stdout, stderr }: Captured = await this.#processes
      .capture(argv, { ...options, input, signal })
      .catch((error: unknown) => {
        if (!timeout.aborted) throw error
        throw new Failure('unavailable', `${argv[0]} gave no answer in two minutes. The key may be locked.`)
      })
    return { code: exit.code ?? 1, stdout: stdout.toString(), stderr }
  }
}

function assertInUsersName({ kind, signer }: Signable, settings: GitSettings): void {
  const [name, email] = ['name', 'email'].map(
    (part) => settings.get(`committer.${part}`) || settings.get(`user.${part}`),
  )
  if (!name || !email)
    throw new Failure(
      'unavailable',
      "Nothing can be signed until the user's global git config has `user.name` and `user.email`.",
    )
  const [, givenName = '', givenEmail = ''] = /^(.*) <(.*)>$/s.exec(signer) ?? []
  // Git drops these characters from both ends of a name, and its versions differ about the full stop.
  const trimmed = (text: string): string => text.replace(/^[\s.,:;"'\\]+|[\s.,:;"'\\]+$/g, '')
  if (trimmed(givenName) !== trimmed(name) || givenEmail !== email.trim())
    throw new Failure(
      'denied',
      `The ${kind === 'tag' ? 'tagger' : 'committer'} is ${signer}, but the user's key signs only as ${name} <${email}>, whom their global git config names.`,
    )
}

function summaryOf(signable: Signable): string {
  if (signable.kind === 'tag') return `sign the tag ${signable.name.slice(0, 80)} in your name`
  return `sign the commit "${signable.message.split('\n', 1)[0]?.slice(0, 80)}" in your name`
}

function previewOf(signable: Signable, key: string): Block[] {
  const short = (id: string): string => id.slice(0, SHORT_ID_LENGTH)
  const rows: [string, string][] = [
    ['As', signable.signer],
    ['Key', key],
    ['Dated', new Date(signable.signedAt).toLocaleString()],
  ]
  if (signable.kind === 'tag') rows.push(['Tags', short(signable.object)])
  else {
    if (signable.author !== signable.signer) rows.push(['Author', signable.author])
    rows.push(['Parents', signable.parents.map(short).join(', ') || 'None'], ['Tree', short(signable.tree)])
  }
  return [
    { kind: 'code', label: 'Message', text: signable.message.trimEnd() },
    { kind: 'facts', rows },
  ]
}
