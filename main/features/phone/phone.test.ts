// What needs no passkey. e2e/away.spec.ts has the rest, in a real browser.
import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { scratchPaths, startGate } from '../../core/gate/gate.fixture.ts'
import { Signal } from '../../lib/signal.ts'
import { DESK_FIRST_MS, PAUSE_MS, startAlerts } from './alerts.ts'
import { CHALLENGE_MS, Challenges } from './challenges.ts'
import { PAIRING_MS, PairingCode } from './pairing-code.ts'
import { Phones, SESSION_MS } from './phones.ts'
import { objectionTo, targetOf } from './push-target.ts'
import { startPhone } from './start.ts'

beforeEach(() => void vi.useFakeTimers())
afterEach(() => void vi.useRealTimers())

const ORIGIN = 'https://desk.example'
const PHONE = {
  id: 'phone_1',
  name: 'Pixel',
  origin: ORIGIN,
  pairedAt: 0,
  mayAllow: true,
  passkey: { id: 'a', publicKey: 'AAAA', counter: 0 },
  sessions: [],
  subscription: null,
}

test('a challenge counts once, for its own subject, until it expires, and not after a restart', () => {
  const challenges = new Challenges()
  const [first, second] = [1, 2].map(() => challenges.issue(['answer', 'a']))
  expect(challenges.take(first, ['answer', 'b'])).toBe(false)
  expect(challenges.take(`9${first}`, ['answer', 'a'])).toBe(false)
  expect(new Challenges().take(first, ['answer', 'a'])).toBe(false)
  expect(challenges.take(first, ['answer', 'a'])).toBe(true)
  expect(challenges.take(first, ['answer', 'a'])).toBe(false)
  vi.advanceTimersByTime(CHALLENGE_MS)
  expect(challenges.take(second, ['answer', 'a'])).toBe(false)
})

test('a QR code works only at its address, until it expires or another is shown', () => {
  const pairing = new PairingCode()
  const [earlier, code] = [1, 2].map(() => new URL(pairing.open(ORIGIN).url).hash.slice(1))
  pairing.assertValid(code, ORIGIN)
  expect(() => pairing.assertValid(earlier, ORIGIN)).toThrow()
  expect(() => pairing.assertValid(code, 'https://other.example')).toThrow()
  vi.advanceTimersByTime(PAIRING_MS)
  expect(() => pairing.assertValid(code, ORIGIN)).toThrow('expired')
})

test('a session survives a restart, holds at its own address only, and expires', () => {
  const paths = scratchPaths()
  const first = new Phones(startGate({ paths }))
  first.add(PHONE)
  const token = first.signIn(PHONE.id)
  const phones = new Phones(startGate({ paths }))
  expect(phones.withSession(token, ORIGIN)).toMatchObject({ name: 'Pixel', mayAllow: true })
  expect(phones.withSession(token, 'https://other.example')).toBeUndefined()
  vi.setSystemTime(Date.now() + SESSION_MS)
  expect(phones.withSession(token, ORIGIN)).toBeUndefined()
})

test('a pairing ends, with a notice, when its address is gone for good', () => {
  const core = startGate()
  new Phones(core).add(PHONE)
  const changed = new Signal()
  let isGone = false
  const site = { serve() {}, isGoneForGood: () => isGone, onChange: (hear) => changed.on(hear) }
  startPhone(core, site, { onMissed() {} })
  expect(new Phones(core).list()).toHaveLength(1)
  isGone = true
  changed.emit()
  expect(new Phones(core).list()).toEqual([])
  expect(core.notices.list()[0].lines[0]).toContain('Pair Pixel again')
})

test('phones hear of a request that the desk leaves waiting, of a burst once, and of what the user missed', async () => {
  const core = startGate()
  const [pushed, missed] = [[], new Signal()]
  startAlerts(core, { isAway: () => false, onMissed: (hear) => missed.on(hear) }, (title) =>
    pushed.push(title),
  )
  const { id } = core.pair('Editor')
  core.call(id, 'exec', { command: 'answered at the desk' })
  await core.answer('deny')
  await vi.advanceTimersByTimeAsync(DESK_FIRST_MS)
  expect(pushed).toEqual([])

  for (const command of ['a', 'b', 'c']) core.call(id, 'exec', { command })
  await vi.advanceTimersByTimeAsync(DESK_FIRST_MS + 3 * PAUSE_MS)
  missed.emit({ title: 'A job has failed', detail: 'npm test' })
  expect(pushed).toEqual(['3 requests are waiting', 'A job has failed'])
})

test.each([
  ...['127.0.0.1', '127.1', '2130706433', '0x7f000001', '0', '[::1]', '[::]', '[::ffff:127.0.0.1]'],
  ...['10.0.0.1', '192.168.1.1', '100.64.0.1', '[fd00::1]', 'push.example@127.0.0.1'],
])('no push message goes to the local address %s, unless it is named as a push service', (typed) => {
  const target = targetOf(new URL(`https://${typed}:8443/to/phone`))
  expect(objectionTo(target, [target.host], ['127.0.0.1:3000'])).toContain('private network')
})

test.each(['169.254.169.254', '[fe80::1]', '[::ffff:a9fe:a9fe]', '[fd00:ec2::254]', '[64:ff9b::7f00:1]'])(
  'no push message goes to %s, even if it is named',
  (typed) => {
    const target = targetOf(new URL(`https://${typed}/`))
    expect(objectionTo(target, [target.host], [typed])).toContain('reserved')
  },
)

test.each([
  [['8.8.8.8'], [], true],
  [[], [], false],
  [['8.8.8.8', '10.0.0.1'], [], false],
  [['127.0.0.1'], ['*.example'], false],
  [['10.0.0.1'], ['push.example'], true],
  [['10.0.0.1', '169.254.169.254'], ['push.example'], false],
])('whether a push message may go to a name that leads to %j, with %j named', (addresses, named, may) => {
  expect(objectionTo({ host: 'push.example', port: 443 }, addresses, named) === null).toBe(may)
})
