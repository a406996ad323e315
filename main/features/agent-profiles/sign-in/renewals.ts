// Renews agents' OAuth tokens outside every sandbox. A provider may void a refresh token at its first use, so
// renewals go one at a time, and each new pair is saved in the user's own file, where their agent finds it too.
import { mkdirSync, rmdirSync, utimesSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import pLimit from 'p-limit'
import type { Loan } from '../../../core/clients/lent-credentials.ts'
import { lstatOf } from '../../../core/confinement/guards.ts'
import { abbreviateHome } from '../../../core/host/paths.ts'
import type { Needs } from '../../../core/needs.ts'
import { logged } from '../../../lib/diagnostics.ts'
import { writeWhole } from '../../../lib/storage/write-whole.ts'
import type { OAuthRenewal } from '../../../model/agent-profile.ts'
import { errnoOf, Failure, messageOf } from '../../../model/failure.ts'
import { type Document, parseLine, printDocument, textAt, valueAt, withValue } from '../documents.ts'
import { readDocument } from '../user-files.ts'
import { type Granted, requestTokens } from './token-request.ts'

/** The agents renew five minutes ahead, so one that runs outside goes first. */
const AHEAD_MS = 60_000
/** A run could otherwise have the token renewed at each request, by asking for a page that answers 401. */
const BETWEEN_TRIES_MS = 30_000
const LOCK_STALE_MS = 20_000
const LOCK_TOUCH_MS = 2000

export interface TokenPlace {
  /** A real path. */
  file: string
  /** The keys of the access token. */
  path: readonly string[]
  oauth: OAuthRenewal
  executable: string
}

export type RenewalsCore = Needs<'paths' | 'gate' | 'processes' | 'keychain' | 'notices'>

export class Renewals {
  readonly #core: RenewalsCore
  readonly #queue = pLimit(1)
  /** By file, the latest try. */
  readonly #tries = new Map<string, { at: number; refreshToken: string; failure?: unknown }>()
  /** By file, tokens that could not be saved yet, and the refresh token that was spent on them. */
  readonly #unsaved = new Map<string, { place: TokenPlace; spent: string; granted: Granted }>()

  constructor(core: RenewalsCore) {
    this.#core = core
  }

  token(place: TokenPlace): Pick<Loan, 'value' | 'onRejected'> {
    let [latest, rejected] = ['', '']
    const isDue = (document: Document): boolean =>
      accessTokenOf(place, document) === rejected || expiryOf(place, document) < Date.now() + AHEAD_MS
    return {
      value: async () => {
        if (isDue(this.#read(place))) await this.#queue(() => this.#renew(place, isDue))
        latest = accessTokenOf(place, this.#read(place))
        return latest
      },
      onRejected() {
        rejected = latest
      },
    }
  }

  /** Resolves once no renewal is under way, whose tokens Quit would lose. */
  settled(): Promise<void> {
    return this.#queue(() => this.saveAgain())
  }

  /** For when no further request may come to try it. */
  saveAgain(): void {
    for (const { place } of [...this.#unsaved.values()]) {
      try {
        this.#read(place)
      } catch (error) {
        logged("Saving an agent's sign-in")(error)
      }
    }
  }

  /** The user's file, with any tokens that are still to be saved in it. */
  #read(place: TokenPlace): Document {
    const { home } = this.#core.paths
    const { file, oauth } = place
    const stored = readDocument(file, home) ?? {}
    const unsaved = this.#unsaved.get(file)
    // A sign-in that the user has made or ended meanwhile stands.
    if (unsaved?.spent !== textAt(stored, oauth.refreshToken)) this.#unsaved.delete(file)
    else if (unsaved) return this.#save(file, withGranted(place, stored, unsaved.granted))
    if (accessTokenOf(place, stored)) return stored
    throw new Failure(
      'unavailable',
      `${abbreviateHome(file, home)} holds no sign-in. Sign in outside the run.`,
    )
  }

  #save(file: string, document: Document): Document {
    try {
      writeWhole(file, printDocument(file, document))
      this.#unsaved.delete(file)
    } catch (error) {
      const title = "An agent's renewed sign-in was not saved"
      const lines = [
        `${file}: ${messageOf(error)}`,
        'Its runs go on. Drawbridge tries again at each of their requests, at their end and at Quit.',
      ]
      this.#core.notices.show({ id: title, tone: 'warning', title, lines })
    }
    return document
  }

  async #renew(place: TokenPlace, isDue: (document: Document) => boolean): Promise<void> {
    const { file, oauth } = place
    using _lock = await takeLock(oauth.lock && join(dirname(file), oauth.lock))
    const document = this.#read(place)
    const refreshToken = textAt(document, oauth.refreshToken)
    if (!isDue(document) || !refreshToken) return
    const last = this.#tries.get(file)
    const attempt =
      last && Date.now() - last.at < BETWEEN_TRIES_MS && (!last.failure || last.refreshToken === refreshToken)
        ? last
        : await this.#try(place, refreshToken)
    // A token that is still good is used, and so is one that the user's own agent has renewed meanwhile.
    if (attempt.failure && expiryOf(place, this.#read(place)) < Date.now())
      throw new Failure('unavailable', `The sign-in could not be renewed: ${messageOf(attempt.failure)}`)
  }

  async #try(place: TokenPlace, refreshToken: string): Promise<{ failure?: unknown }> {
    const { gate, processes, keychain, paths } = this.#core
    const { file, oauth, executable } = place
    const summary = `Renew the sign-in in ${abbreviateHome(file, paths.home)} at ${new URL(oauth.tokenUrl).host}`
    const run = async (): Promise<void> => {
      const granted = await requestTokens(oauth, refreshToken, executable, await processes.companyNetwork())
      for (const token of [granted.access_token, granted.refresh_token]) if (token) keychain.conceal(token)
      this.#unsaved.set(file, { place, spent: this.#unsaved.get(file)?.spent ?? refreshToken, granted })
      this.#read(place)
    }
    const event = { kind: 'system', summary, decision: 'allow', decidedBy: "the agent's profile" } as const
    const failure = await gate.perform({ event, effect: 'loosens', run }).catch((error: unknown) => error)
    const attempt = { at: Date.now(), refreshToken, failure }
    this.#tries.set(file, attempt)
    return attempt
  }
}

function accessTokenOf({ path }: TokenPlace, document: Document): string {
  const token = valueAt(document, path)
  return typeof token === 'string' ? token : ''
}

/** A token of unknown life is used until its host rejects it. */
function expiryOf(place: TokenPlace, document: Document): number {
  const { expiresAt } = place.oauth
  if (expiresAt) return Number(valueAt(document, expiresAt.split('/'))) || Number.POSITIVE_INFINITY
  const claims = Buffer.from(accessTokenOf(place, document).split('.')[1] ?? '', 'base64url').toString()
  return Number(valueAt(parseLine(claims), ['exp'])) * 1000 || Number.POSITIVE_INFINITY
}

function withGranted({ path, oauth }: TokenPlace, stored: Document, granted: Granted): Document {
  const values = [
    [oauth.refreshToken, granted.refresh_token],
    [oauth.idToken, granted.id_token],
    [oauth.expiresAt, granted.at + granted.expires_in * 1000],
    [oauth.renewedAt, new Date(granted.at).toISOString()],
  ] as const
  return values.reduce(
    (document, [pointer, value]) =>
      pointer && value ? withValue(document, pointer.split('/'), value) : document,
    withValue(stored, path, granted.access_token),
  )
}

/** The agent's own lock is a folder. One that a crash has left is passed over, and stays for the agent to clear. */
async function takeLock(folder: string | undefined): Promise<Disposable | null> {
  while (folder) {
    try {
      mkdirSync(folder)
      return holdLock(folder)
    } catch (error) {
      const age = Math.abs(Date.now() - (lstatOf(folder)?.mtimeMs ?? Date.now()))
      if (errnoOf(error) !== 'EEXIST' || age > LOCK_STALE_MS) break
      await sleep(100)
    }
  }
  return null
}

/** It keeps the folder's time fresh, or during a slow renewal the agent would take it for one that a crash has left. */
function holdLock(folder: string): Disposable {
  const attempt = (change: () => void): void => {
    try {
      change()
    } catch (error) {
      logged("Keeping an agent's lock")(error)
    }
  }
  const timer = setInterval(attempt, LOCK_TOUCH_MS, () => utimesSync(folder, new Date(), new Date()))
  return {
    [Symbol.dispose]() {
      clearInterval(timer)
      attempt(() => rmdirSync(folder))
    },
  }
}
