// What the browser sees: the waiting page, and the way back to the client.

import type { Needs } from '../../../core/needs.ts'
import type { PlainResponse } from '../../../model/bridge.ts'
import { type ReturnAddress, readAuthorization, readReturn, returnAddress } from './authorization.ts'
import type { Consents } from './consents.ts'
import { type Documents, isDocumentId } from './documents.ts'
import { errorPage, redirect, waitingPage } from './pages.ts'
import { json, OAuthError, required } from './protocol.ts'
import type { Registrations } from './registrations.ts'

/** Below the idle limits of proxies. */
const STATUS_HELD_MS = 20_000

interface Parts extends Needs<'settings' | 'killSwitch'> {
  registrations: Registrations
  documents: Documents
  consents: Consents
}

export async function authorize(parts: Parts, url: URL, source: string): Promise<PlainResponse> {
  const { settings, killSwitch, registrations, documents, consents } = parts
  const assertEnabled = (): void => {
    if (killSwitch.state)
      throw new OAuthError(
        'temporarily_unavailable',
        'Drawbridge is disabled. Enable it, then reload this page.',
      )
  }
  let back: ReturnAddress | undefined
  try {
    assertEnabled()
    const id = required(url.searchParams, 'client_id')
    const registration = isDocumentId(id) ? await documents.read(id, source) : registrations.read(id)
    assertEnabled()
    back = readReturn(url, registration, settings.current.allowlist.redirectUris)
    const consent = consents.open(readAuthorization(url, registration, back), source)
    const { stage } = consent
    if (stage.kind === 'authorized') return redirect(returnAddress(back, { code: stage.code }))
    if (stage.kind !== 'denied') return waitingPage(consent, url)
    consents.forget(consent)
    if (!stage.byUser) throw new OAuthError('access_denied', `The sign-in ended: ${stage.why}.`)
    return redirect(returnAddress(back, new OAuthError('access_denied', 'The user denied it.').fields))
  } catch (error) {
    if (!(error instanceof OAuthError)) throw error
    if (!back) return errorPage(error.status === 401 ? 400 : error.status, error.message)
    const address = returnAddress(back, error.fields)
    // Anyone can register any target, so redirecting there unasked would make this an open redirector.
    if (back.target.standing === 'unknown')
      return errorPage(400, error.message, { host: back.target.host, address })
    return redirect(address)
  }
}

/** Tells the waiting page when to load itself again. Only one that has a card is kept waiting. */
export async function authorizeStatus(
  consents: Consents,
  url: URL,
  gone: AbortSignal,
): Promise<PlainResponse> {
  const consent = consents.get(required(url.searchParams, 'id'))
  if (consent?.stage.kind === 'asking' && url.searchParams.get('stage') === 'asking' && !gone.aborted) {
    const { promise, resolve } = Promise.withResolvers<unknown>()
    const timer = setTimeout(resolve, STATUS_HELD_MS)
    const stopListening = consent.changed.on(resolve)
    gone.addEventListener('abort', resolve)
    await promise
    clearTimeout(timer)
    stopListening()
  }
  return json(200, { stage: consent?.stage.kind ?? 'gone' })
}
