// The paired phones: their passkeys, their sessions and where their push messages go.
import { z } from 'zod'
import type { PhoneView } from '../../../preload/contract/phones.ts'
import type { SealedFile } from '../../core/keychain/seals.ts'
import type { Needs } from '../../core/needs.ts'
import { hashOf, newSecret } from '../../lib/secrets.ts'
import { Signal } from '../../lib/signal.ts'
import { Failure } from '../../model/failure.ts'

export const MOST_PHONES = 10
export const SESSION_MS = 30 * 24 * 3_600_000
/** A phone's browser and the page on its home screen each sign in for themselves. */
const MOST_SESSIONS = 4

const base64url = (bytes: number): z.ZodType<string> =>
  z.base64url().refine((text) => Buffer.from(text, 'base64url').length === bytes, `must be ${bytes} bytes`)

export const subscriptionSchema = z.object({
  endpoint: z.url({ protocol: /^https$/ }).max(2048),
  keys: z.object({ p256dh: base64url(65), auth: base64url(16) }),
})
export type Subscription = z.infer<typeof subscriptionSchema>

const phoneSchema = z.object({
  id: z.string(),
  name: z.string(),
  origin: z.string(),
  pairedAt: z.number(),
  mayAllow: z.boolean(),
  passkey: z.object({ id: z.string(), publicKey: z.base64url(), counter: z.number() }),
  sessions: z.array(z.object({ hash: z.string(), expiresAt: z.number() })),
  subscription: subscriptionSchema.nullable(),
})
export type Phone = z.infer<typeof phoneSchema>

export class Phones {
  readonly changed = new Signal()
  readonly #file: SealedFile<Phone[]>
  readonly #pushProblems = new Map<string, string | null>()
  #phones: Phone[]

  constructor({ seals }: Needs<'seals'>) {
    this.#file = seals.open({ file: 'phones.json', version: 1, schema: z.array(phoneSchema), needsKey: true })
    this.#phones = this.#file.load().value ?? []
  }

  list(): readonly Phone[] {
    return this.#phones
  }

  views(): PhoneView[] {
    return this.#phones.map(({ id, name, origin, pairedAt, mayAllow, subscription }) => ({
      ...{ id, name, origin, pairedAt, mayAllow },
      hasPush: subscription !== null,
      pushProblem: this.pushProblemOf(id),
    }))
  }

  get(id: string): Phone {
    const phone = this.#phones.find((each) => each.id === id)
    if (!phone) throw new Failure('not_found', 'That phone is no longer paired.')
    return phone
  }

  /** A session is good only at the address at which its phone was paired. */
  withSession(token: string, origin: string): Phone | undefined {
    const hash = hashOf(token)
    return this.#phones.find(
      (phone) =>
        phone.origin === origin &&
        phone.sessions.some((session) => session.hash === hash && session.expiresAt > Date.now()),
    )
  }

  add(phone: Phone): void {
    this.#store([...this.#phones, phone])
  }

  /** Gives the token of a new session. */
  signIn(id: string): string {
    const token = newSecret('dbp_')
    const session = { hash: hashOf(token), expiresAt: Date.now() + SESSION_MS }
    this.update(id, { sessions: [...this.get(id).sessions, session].slice(-MOST_SESSIONS) })
    return token
  }

  /** Throws, and changes nothing, if it cannot be stored. */
  update(id: string, change: Partial<Phone>): void {
    this.#store(this.#with(id, change))
  }

  /** For a change that only takes away, and so holds also on a full disk. */
  tighten(id: string, change: Partial<Phone>): void {
    this.#storeOrWarn(this.#with(id, change))
  }

  remove(id: string): void {
    this.#pushProblems.delete(id)
    this.#storeOrWarn(this.#phones.filter((phone) => phone.id !== id))
  }

  pushProblemOf(id: string): string | null {
    return this.#pushProblems.get(id) ?? null
  }

  notePushProblem(id: string, problem: string | null): void {
    if (problem === this.pushProblemOf(id)) return
    this.#pushProblems.set(id, problem)
    this.changed.emit()
  }

  #with(id: string, change: Partial<Phone>): Phone[] {
    return this.#phones.map((phone) => (phone.id === id ? { ...phone, ...change } : phone))
  }

  #store(phones: Phone[]): void {
    this.#file.save(phones)
    this.#phones = phones
    this.changed.emit()
  }

  #storeOrWarn(phones: Phone[]): void {
    this.#phones = phones
    this.#file.saveOrWarn(phones)
    this.changed.emit()
  }
}
