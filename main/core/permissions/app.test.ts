import { expect, test } from 'vitest'
import { appPermission, decideApp, SINGLE_USE_MS } from './app.ts'

const GIMP = '/usr/bin/gimp'
const action = (changes = {}) => ({ kind: 'app', executable: GIMP, role: 'app', call: 'steps', ...changes })
const policy = (strict, apps = []) => ({ strict, home: '/home/me', allowlist: { apps } })
const offersOf = (strict, changes?) => decideApp(action(changes), policy(strict), []).offers
const granted = (offer) => [{ id: 'grant_1', ...offer.grant }]

test('Strict offers one use within 5 minutes, even for an app on the allowlist', () => {
  expect(decideApp(action(), policy(true, [GIMP]), [])).toMatchObject({
    verdict: 'ask',
    offers: [{ choice: 'once', grant: { singleUse: true, durationMs: SINGLE_USE_MS } }],
  })
  expect(SINGLE_USE_MS).toBe(300_000)
})

test('a single-use grant fits only the app and the steps that were shown', () => {
  const grants = granted(offersOf(true)[0])
  const verdict = (changes) => decideApp(action(changes), policy(true), grants).verdict
  expect([{}, { call: 'other' }, { executable: '/tmp/gimp' }].map(verdict)).toEqual(['allow', 'ask', 'ask'])
})

test('a lasting grant covers any steps in its app, and only with Strict off', () => {
  const grants = granted(offersOf(false).find(({ choice }) => choice === 'minutes'))
  expect(grants[0].lenient).toBe(true)
  expect(decideApp(action({ call: 'other' }), policy(false), grants).grantId).toBe('grant_1')
  expect(decideApp(action({ executable: '/tmp/gimp' }), policy(false), grants).verdict).toBe('ask')
  expect(decideApp(action(), policy(true), grants).verdict).toBe('ask')
})

test.each([
  [GIMP, GIMP, 'allow'],
  ['~/bin/gimp', '/home/me/bin/gimp', 'allow'],
  ['gimp', GIMP, 'ask'],
  ['/usr/bin', GIMP, 'ask'],
  ['/usr/bin/python3', '/usr/bin/python3 /usr/bin/meld', 'ask'],
])('with Strict off, the entry %s and the app %s give %s', (entry, executable, verdict) => {
  expect(decideApp(action({ executable }), policy(false, [entry]), []).verdict).toBe(verdict)
})

test.each(['drawbridge', 'desktop'])('no rule or grant makes %s a target', (role) => {
  const grants = granted(offersOf(false)[1])
  expect(decideApp(action({ role }), policy(false, [GIMP]), grants).verdict).toBe('deny')
})

test('a request warns of full access for a terminal or a browser', () => {
  const warns = (role) => /full access/.test(decideApp(action({ role }), policy(true), []).warning ?? '')
  expect(['terminal', 'browser', 'app'].map(warns)).toEqual([true, true, false])
})

test('no answer to a request to look allows input or a launch', () => {
  const offers = offersOf(false, { looksOnly: true })
  expect(offers.map(({ choice }) => choice)).toEqual(['once', 'minutes'])
  for (const grants of offers.map(granted)) {
    const verdict = (changes) => decideApp(action(changes), policy(false), grants).verdict
    expect([{ looksOnly: true }, {}, { launches: 'itself' }].map(verdict)).toEqual(['allow', 'ask', 'ask'])
  }
})

test('no rule, grant or kept task that only says "control" starts an app', () => {
  const lasting = granted(offersOf(false)[1])
  const inTask = [{ ...lasting[0], task: { id: 'task_1' } }]
  for (const [apps, grants] of [
    [[GIMP], []],
    [[], lasting],
    [[], inTask],
  ]) {
    const verdict = (changes) => decideApp(action(changes), policy(false, apps), grants).verdict
    expect([{}, { launches: 'itself' }].map(verdict)).toEqual(['allow', 'ask'])
  }
})

test('a grant to start an app covers its control, and never a terminal or a command that does more', () => {
  const offers = offersOf(false, { launches: 'itself' })
  expect(offers.map(({ choice }) => choice)).toEqual(['once', 'minutes'])
  const lasting = granted(offers[1])
  expect(appPermission.describeGrant.app(lasting[0].scope)).toBe(`Start and control ${GIMP}`)
  for (const grants of [lasting, [{ ...lasting[0], task: { id: 'task_1' } }]]) {
    const decision = (changes) => decideApp(action(changes), policy(false), grants)
    for (const changes of [{}, { launches: 'itself' }]) expect(decision(changes).verdict).toBe('allow')
    for (const changes of [{ launches: 'more' }, { launches: 'itself', role: 'terminal' }])
      expect(decision(changes)).toMatchObject({ verdict: 'ask', offers: [{ choice: 'once' }] })
  }
})
