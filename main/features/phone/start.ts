import { randomBytes } from 'node:crypto'
import { createRequire } from 'node:module'
import { isIP } from 'node:net'
import { join } from 'node:path'
import type { Needs } from '../../core/needs.ts'
import { logged } from '../../lib/diagnostics.ts'
import type { Absence } from '../../model/away.ts'
import type { PlainRequest, PlainResponse, PublicSite } from '../../model/bridge.ts'
import { Failure } from '../../model/failure.ts'
import { startAlerts } from './alerts.ts'
import { type ApiCore, createApi } from './api.ts'
import { PairingCode } from './pairing-code.ts'
import { Passkeys } from './passkeys.ts'
import { MOST_PHONES, type Phone, Phones } from './phones.ts'
import { Pusher } from './pusher.ts'
import { createServer, type Serve } from './server.ts'

type Parts = ApiCore &
  Needs<'paths' | 'view' | 'notices' | 'keychain' | 'seals' | 'settings' | 'processes' | 'onQuit'>

const NOT_PAIRED = 'No phone is paired at this address. Add one in Drawbridge, on the Clients page.'

export function startPhone(core: Parts, site: PublicSite, absence: Absence): void {
  const { view } = core
  const phones = new Phones(core)
  const pairingCode = new PairingCode()
  let loading: Promise<{ serve: Serve; pusher: Pusher }> | undefined

  /** Most users pair no phone, and should not pay for the libraries at every start. */
  async function load(): Promise<{ serve: Serve; pusher: Pusher }> {
    const [company, key] = await Promise.all([core.processes.companyNetwork(), core.keychain.key('web-push')])
    const bundle = join(core.paths.dist, 'phone-libraries.cjs')
    const libraries: typeof import('./phone-libraries.entry.ts') = createRequire(bundle)(bundle)
    const pusher = new Pusher(core, libraries, phones, key?.bytes ?? randomBytes(32), company)
    const api = createApi(core, { phones, pairingCode, passkeys: new Passkeys(libraries), pusher })
    return { serve: createServer(join(core.paths.dist, 'phone'), api, phones), pusher }
  }

  function push(title: string, to: readonly Phone[] = phones.list()): void {
    for (const phone of to.filter(({ subscription }) => subscription)) {
      loading ??= load()
      loading.then(({ pusher }) => pusher.send(phone, title)).catch(logged('Sending a push message'))
    }
  }

  function endLostPairings(): void {
    const lost = phones.list().filter(({ origin }) => site.isGoneForGood(origin))
    if (lost.length === 0) return
    const disabled = core.killSwitch.state ? 'Drawbridge is disabled. ' : ''
    push(`${disabled}The quick tunnel has closed, which ends this phone’s pairing`, lost)
    for (const { id, name } of lost) {
      phones.remove(id)
      core.audit.note({
        kind: 'pairing',
        summary: `Unpaired the phone ${name}`,
        decidedBy: 'the end of its quick tunnel',
      })
    }
    core.notices.show({
      tone: 'warning',
      title: 'A phone’s pairing ended with the quick tunnel’s address',
      lines: [
        `Pair ${lost.map(({ name }) => name).join(' and ')} again on the Clients page. A named tunnel keeps its address.`,
      ],
    })
  }

  site.serve('/phone', async (request, gone) => {
    const { origin } = new URL(request.url)
    const isExpected = pairingCode.isOpen || phones.list().some((phone) => phone.origin === origin)
    if (origin !== site.origin() || !isExpected) return notServed(request)
    loading ??= load()
    return (await loading).serve(request, gone)
  })
  site.onChange(endLostPairings)
  endLostPairings()
  startAlerts(core, absence, push)

  view.slice('phones', () => phones.views(), [phones.changed])
  view.detached.on(() => pairingCode.close())
  view.plan('phone.beginPairing', () => {
    const origin = site.origin()
    if (!origin)
      throw new Failure('unavailable', 'A phone needs a public address. Set one up under Remote access.')
    if (isIP(new URL(origin).hostname.replace(/^\[|\]$/g, '')))
      throw new Failure(
        'unavailable',
        'A passkey needs a host name, and the public address is an IP address.',
      )
    if (phones.list().length >= MOST_PHONES)
      throw new Failure(
        'too_large',
        `${MOST_PHONES} phones are paired, which is the limit. Revoke one first.`,
      )
    return { kind: 'pairing', summary: 'Showed a QR code for a phone', run: () => pairingCode.open(origin) }
  })
  view.plan('phone.cancelPairing', () =>
    pairingCode.isOpen
      ? { kind: 'pairing', summary: 'Withdrew the QR code', run: () => pairingCode.close() }
      : null,
  )
  view.plan('phone.setMayAllow', ({ id, on }) => ({
    kind: 'pairing',
    summary: `Turned allowing ${on ? 'on' : 'off'} for the phone ${phones.get(id).name}`,
    onlyTightens: !on,
    run: () => (on ? phones.update(id, { mayAllow: true }) : phones.tighten(id, { mayAllow: false })),
  }))
  view.plan('phone.revoke', ({ id }) => ({
    kind: 'pairing',
    summary: `Revoked the phone ${phones.get(id).name}`,
    run: () => phones.remove(id),
  }))
}

/** A POST comes from a page that is still open, and anything else from a person. */
function notServed({ method }: PlainRequest): PlainResponse {
  const [type, body] =
    method === 'POST'
      ? ['application/json', JSON.stringify({ message: NOT_PAIRED })]
      : ['text/plain', NOT_PAIRED]
  return { status: 404, headers: { 'content-type': type }, body }
}
