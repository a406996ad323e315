// What the phone's page can ask of main. A session lets a phone look, deny and disable. Only a fresh
// signature of its passkey, over one request, that request's hash and the choice, lets it allow.
import { z } from 'zod'
import type { PhonePageState, RequestBody, RequestOnPhone } from '../../../preload/contract/phones.ts'
import type { Needs } from '../../core/needs.ts'
import { digest } from '../../lib/digest.ts'
import { newId } from '../../lib/ids.ts'
import { Signal } from '../../lib/signal.ts'
import { waitFor } from '../../lib/waiting.ts'
import { ON_PHONE } from '../../model/away.ts'
import { Failure, messageOf } from '../../model/failure.ts'
import { type Request, sentenceOf } from '../../model/request.ts'
import type { PairingCode } from './pairing-code.ts'
import { credentialSchema, type Passkeys } from './passkeys.ts'
import { type Phone, type Phones, subscriptionSchema } from './phones.ts'
import type { Pusher } from './pusher.ts'

export type ApiCore = Needs<'audit' | 'requests' | 'killSwitch' | 'gate' | 'userCommands'>

export interface ApiCall {
  origin: string
  input: unknown
  /** Throws unless the call has a live session. Ask again after any wait, since the phone may be revoked by then. */
  phone(): Phone
  gone: AbortSignal
}

export type Api = Map<string, (call: ApiCall) => unknown>

/** Shorter than proxies wait for an answer. */
const HOLD_MS = 25_000

const codeSchema = z.object({ code: z.string() })
const pairingSchema = codeSchema.extend({
  name: z.string().trim().min(1).max(60),
  credential: credentialSchema,
})
const requestSchema = z.object({ id: z.string(), hash: z.string() })
/** Both allow one action, once. No answer of a phone adds a rule. */
const choiceSchema = z.enum(['once', 'job'])
const answerSchema = requestSchema.extend({ choice: choiceSchema })
type PhoneAnswer = z.infer<typeof answerSchema>

/** A body can hold megabytes of diffs, and the state is worked out at every change. */
const bodyDigests = new WeakMap<RequestBody, string>()

interface Parts {
  phones: Phones
  pairingCode: PairingCode
  passkeys: Passkeys
  pusher: Pusher
}

export function createApi(core: ApiCore, { phones, pairingCode, passkeys, pusher }: Parts): Api {
  const { requests, killSwitch, userCommands, gate } = core
  const changed = new Signal()
  for (const signal of [requests.changed, killSwitch.changed, phones.changed]) signal.on(() => changed.emit())

  async function pair({ origin, input }: ApiCall): Promise<{ token: string }> {
    const { code, name, credential } = pairingSchema.parse(input)
    pairingCode.assertValid(code, origin)
    const passkey = await passkeys.checkCreated(origin, ['pair', code], credential)
    pairingCode.assertValid(code, origin)
    pairingCode.close()
    const id = newId('phone')
    const token = await gate.perform({
      event: { kind: 'pairing', summary: `Paired the phone ${name}`, decidedBy: 'the user, by QR code' },
      effect: 'loosens',
      run() {
        const pairedAt = Date.now()
        phones.add({ id, name, origin, pairedAt, mayAllow: false, passkey, sessions: [], subscription: null })
        return phones.signIn(id)
      },
    })
    return { token }
  }

  async function signIn({ origin, input }: ApiCall): Promise<{ token: string }> {
    const { credential } = z.object({ credential: credentialSchema }).parse(input)
    const phone = phones.list().find((each) => each.origin === origin && each.passkey.id === credential.id)
    if (!phone) throw new Failure('denied', 'This passkey is not paired. Pair the phone again at your desk.')
    const passkey = await passkeys.checkSigned(phone, ['sign in'], credential)
    const token = await gate.perform({
      event: { kind: 'pairing', summary: `The phone ${phone.name} signed in`, decidedBy: 'its passkey' },
      effect: 'loosens',
      whileDisabled: true,
      run() {
        phones.update(phone.id, { passkey })
        return phones.signIn(phone.id)
      },
    })
    return { token }
  }

  function stateOf({ id, name, mayAllow, subscription }: Phone): PhonePageState {
    const state = {
      name,
      mayAllow,
      pushEndpoint: subscription?.endpoint ?? null,
      pushProblem: phones.pushProblemOf(id),
      pushKey: pusher.publicKey,
      isDisabled: killSwitch.state !== null,
      requests: requests.list().map(present),
    }
    return { ...state, revision: digest(state) }
  }

  async function nextState({ input, phone, gone }: ApiCall): Promise<PhonePageState> {
    const { id } = phone()
    const { revision } = z.object({ revision: z.string().optional() }).parse(input)
    const hasChanged = (): boolean => {
      const current = phones.list().find((each) => each.id === id)
      return !current || stateOf(current).revision !== revision
    }
    await waitFor(changed, hasChanged, { until: Date.now() + HOLD_MS, signal: gone })
    return stateOf(phone())
  }

  function waiting({ id, hash }: z.infer<typeof requestSchema>): Request {
    requests.sweep()
    const request = requests.list().find((each) => each.id === id && each.hash === hash)
    if (!request) throw new Failure('not_found', 'That request is no longer waiting.')
    return request
  }

  function assertMayAllow(phone: Phone, answer: PhoneAnswer): void {
    if (!phone.mayAllow)
      throw new Failure('denied', 'Allowing is off for this phone. Turn it on at your desk.')
    if (!present(waiting(answer)).choices.some(({ id }) => id === answer.choice))
      throw new Failure('denied', 'Only the desk can allow this request.')
  }

  async function allow({ input, phone }: ApiCall): Promise<unknown> {
    const signer = phone()
    const { credential, ...answer } = answerSchema.extend({ credential: credentialSchema }).parse(input)
    try {
      const passkey = await passkeys.checkSigned(signer, subjectOf(signer, answer), credential)
      // Nothing is awaited from here to the answer, so a revocation cannot slip in between.
      assertMayAllow(phone(), answer)
      if (passkey.counter !== signer.passkey.counter) phones.tighten(signer.id, { passkey })
      return await userCommands.send('request.answer', answer, byOf(signer))
    } catch (error) {
      core.audit.note({
        kind: 'refusal',
        summary: `Refused an answer from the phone ${signer.name}`,
        decision: 'deny',
        decidedBy: messageOf(error),
        detail: { request_id: answer.id },
      })
      throw error
    }
  }

  async function subscribe({ input, phone }: ApiCall): Promise<void> {
    const { id, name } = phone()
    const subscription = subscriptionSchema.parse(input)
    const summary = `The phone ${name} gets push messages through ${new URL(subscription.endpoint).host}`
    await gate.perform({
      event: { kind: 'pairing', summary, decidedBy: byOf(phone()) },
      effect: 'loosens',
      run: () => phones.update(id, { subscription }),
    })
    await pusher.send(phone(), 'Notifications are on')
  }

  return new Map(
    Object.entries<(call: ApiCall) => unknown>({
      'pair/options'({ origin, input }) {
        const { code } = codeSchema.parse(input)
        pairingCode.assertValid(code, origin)
        return passkeys.optionsToCreate(origin, ['pair', code])
      },
      pair,
      'sign-in/options': ({ origin }) => passkeys.optionsToSign(origin, ['sign in']),
      'sign-in': signIn,
      state: nextState,
      request({ input, phone }): RequestBody {
        phone()
        return waiting(requestSchema.parse(input)).blocks
      },
      'allow/options'({ origin, input, phone }) {
        const [signer, answer] = [phone(), answerSchema.parse(input)]
        assertMayAllow(signer, answer)
        return passkeys.optionsToSign(origin, subjectOf(signer, answer), signer)
      },
      allow,
      deny({ input, phone }) {
        const by = byOf(phone())
        return userCommands.send('request.answer', { ...requestSchema.parse(input), choice: 'deny' }, by)
      },
      disable: ({ phone }) => userCommands.send('killSwitch.disable', undefined, byOf(phone())),
      subscribe,
    }),
  )
}

function present(request: Request): RequestOnPhone {
  const { id, hash, reason, lapsesAt, blocks, mayPhoneAllow } = request
  const choices = request.choices
    .filter((choice) => mayPhoneAllow && choiceSchema.safeParse(choice.id).success)
    .map(({ id, label, hint, warning }) => ({ id, label, hint, warning }))
  const bodyDigest = bodyDigests.get(blocks) ?? digest(blocks)
  bodyDigests.set(blocks, bodyDigest)
  return { id, hash, sentence: sentenceOf(request), reason, lapsesAt, bodyDigest, choices }
}

function subjectOf(phone: Phone, { id, hash, choice }: PhoneAnswer): string[] {
  return ['answer', phone.id, id, hash, choice]
}

function byOf({ name }: Phone): string {
  return `${ON_PHONE} ${name}`
}
