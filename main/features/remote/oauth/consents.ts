// The sign-ins that wait for the user's answer, and the answers that wait for the browser.
import type { ConsentForm } from '../../../../preload/contract/remote.ts'
import type { Needs } from '../../../core/needs.ts'
import { type OpenedRequest, REQUEST_LAPSES_MS } from '../../../core/requests/requests.ts'
import { newId } from '../../../lib/ids.ts'
import { type Derive, hashOf } from '../../../lib/secrets.ts'
import { Signal } from '../../../lib/signal.ts'
import { Failure } from '../../../model/failure.ts'
import type { Answer } from '../../../model/request.ts'
import type { Authorization } from './authorization.ts'
import { CODE_LASTS_MS, type Codes } from './codes.ts'
import { consentForm, consentRequest, readConsentAnswer } from './consent-request.ts'
import { type PendingConsent, PendingConsents } from './pending-consents.ts'

/** Without the characters that are read as one another. */
const CODE_LETTERS = 'ACDEFGHJKMNPQRTUVWXY34679'
/** For a page to hear it. An unanswered end costs a stranger nothing, so it is not kept long. */
const OUTCOME_KEPT_MS = { authorized: CODE_LASTS_MS, denied: CODE_LASTS_MS, unanswered: 90_000 }

export type Stage =
  | { kind: 'held' | 'gone' }
  | { kind: 'asking'; opened: OpenedRequest }
  | { kind: 'authorized'; code: string }
  | { kind: 'denied'; byUser: boolean; why: string }

export interface Consent {
  /** The same whenever the same request is made, so that reloading its page asks nothing new. */
  readonly id: string
  readonly authorization: Authorization
  readonly form: ConsentForm
  readonly changed: Signal
  stage: Stage
}

type Parts = Needs<'requests' | 'settings' | 'paths' | 'killSwitch'>

export class Consents {
  readonly pending = new PendingConsents()
  readonly #parts: Parts
  readonly #codes: Codes
  readonly #derive: Derive
  readonly #byId = new Map<string, Consent>()
  readonly #timers = new Map<Consent, NodeJS.Timeout>()

  constructor(parts: Parts, codes: Codes, derive: Derive) {
    this.#parts = parts
    this.#codes = codes
    this.#derive = derive
  }

  get(id: string): Consent | undefined {
    return this.#byId.get(id)
  }

  /** Joins the same request if it is waiting, or if its code can still be used. */
  open(authorization: Authorization, source: string): Consent {
    const { registration, redirectUri, state, challenge, resource } = authorization
    const id = this.#derive(
      'consent',
      JSON.stringify([registration.id, redirectUri, state, challenge, resource]),
    )
    const known = this.#byId.get(id)
    if (known && (known.stage.kind !== 'authorized' || this.#codes.isRedeemable(known.stage.code)))
      return known
    if (known) this.forget(known)

    const form = consentForm(authorization, shortCode(this.#derive('short code', id)), source)
    const consent: Consent = { id, authorization, form, changed: new Signal(), stage: { kind: 'held' } }
    const entry: PendingConsent = {
      code: form.code,
      source,
      registration: registration.id,
      show: () => this.#ask(consent, entry),
      hide: () => this.#move(consent, { kind: 'held' }),
      drop: () => this.forget(consent),
    }
    this.#byId.set(id, consent)
    this.#after(REQUEST_LAPSES_MS, consent, () =>
      this.#settle(consent, entry, {
        kind: 'denied',
        byUser: false,
        why: 'nobody answered within 10 minutes',
      }),
    )
    this.pending.enter(entry)
    return consent
  }

  call(typed: string): void {
    const letters = typed.toUpperCase().replace(/[\s-]/g, '')
    if (!new RegExp(`^[${CODE_LETTERS}]{6}$`).test(letters))
      throw new Failure('invalid_input', 'That is not a sign-in code. It has six characters, as in K7M-4QX.')
    this.pending.call(`${letters.slice(0, 3)}-${letters.slice(3)}`)
  }

  forget(consent: Consent): void {
    clearTimeout(this.#timers.get(consent))
    this.#timers.delete(consent)
    this.#byId.delete(consent.id)
    this.#move(consent, { kind: 'gone' })
  }

  endAll(why: string): void {
    this.pending.clear()
    for (const consent of this.#byId.values()) {
      if (consent.stage.kind === 'asking') consent.stage.opened.withdraw(why)
      this.forget(consent)
    }
  }

  #ask(consent: Consent, entry: PendingConsent): void {
    const clientId = newId('client')
    const accept = ({ form, by }: Answer): void => {
      this.#parts.killSwitch.assertEnabled()
      const terms = readConsentAnswer(form, this.#parts)
      const code = this.#codes.issue({ authorization: consent.authorization, clientId, terms, by })
      this.#settle(consent, entry, { kind: 'authorized', code })
    }
    const opened = this.#parts.requests.open({
      ...consentRequest(consent.form, clientId, hashOf(consent.id)),
      accept,
    })
    const asking: Stage = { kind: 'asking', opened }
    this.#move(consent, asking)
    void opened.answer.then(({ byUser, by }) => {
      if (consent.stage === asking) this.#settle(consent, entry, { kind: 'denied', byUser, why: by })
    })
  }

  #settle(consent: Consent, entry: PendingConsent, stage: Stage): void {
    this.#move(consent, stage)
    const how = stage.kind !== 'denied' ? 'authorized' : stage.byUser ? 'denied' : 'unanswered'
    this.#after(OUTCOME_KEPT_MS[how], consent, () => this.forget(consent))
    this.pending.leave(entry, how)
  }

  #move(consent: Consent, stage: Stage): void {
    const before = consent.stage
    consent.stage = stage
    if (before.kind === 'asking')
      before.opened.withdraw(stage.kind === 'denied' ? stage.why : 'another sign-in took its place')
    consent.changed.emit()
  }

  #after(ms: number, consent: Consent, then: () => void): void {
    clearTimeout(this.#timers.get(consent))
    this.#timers.set(consent, setTimeout(then, ms).unref())
  }
}

function shortCode(digest: string): string {
  const bytes = Buffer.from(digest, 'base64url')
  const letters = [0, 2, 4, 6, 8, 10].map((at) => CODE_LETTERS[bytes.readUInt16BE(at) % CODE_LETTERS.length])
  return letters.toSpliced(3, 0, '-').join('')
}
