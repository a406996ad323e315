// The phone's calls on the real gate, signed by a passkey in software.
import { createHash, generateKeyPairSync, sign } from 'node:crypto'
import { join } from 'node:path'
import { isoCBOR } from '@simplewebauthn/server/helpers'
import { expect, test } from 'vitest'
import { startGate } from '../../core/gate/gate.fixture.ts'
import { createApi } from './api.ts'
import { PairingCode } from './pairing-code.ts'
import { Passkeys } from './passkeys.ts'
import * as libraries from './phone-libraries.entry.ts'
import { Phones } from './phones.ts'
import { createServer } from './server.ts'

const ORIGIN = 'https://desk.example'
const [PRESENT, UNLOCKED, HAS_KEY] = [1, 4, 64]
const sha256 = (data) => createHash('sha256').update(data).digest()

/** Its counter stays at zero, as a synced passkey's does, so that the counter cannot be what stops a replay. */
function makePasskey() {
  const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' })
  const { x, y } = publicKey.export({ format: 'jwk' })
  const cose = new Map([
    [1, 2],
    [3, -7],
    [-1, 1],
  ])
  cose
    .set(-2, new Uint8Array(Buffer.from(x, 'base64url')))
    .set(-3, new Uint8Array(Buffer.from(y, 'base64url')))
  const stored = {
    id: 'a2V5',
    publicKey: Buffer.from(isoCBOR.encode(cose)).toString('base64url'),
    counter: 0,
  }
  function signChallenge(challenge, { origin = ORIGIN, flags = PRESENT | UNLOCKED } = {}) {
    const client = Buffer.from(JSON.stringify({ type: 'webauthn.get', challenge, origin }))
    const data = Buffer.concat([sha256('desk.example'), Buffer.from([flags, 0, 0, 0, 0])])
    const response = {
      clientDataJSON: client.toString('base64url'),
      authenticatorData: data.toString('base64url'),
      signature: sign('sha256', Buffer.concat([data, sha256(client)]), privateKey).toString('base64url'),
    }
    return { id: stored.id, rawId: stored.id, type: 'public-key', response }
  }
  function create(challenge, fmt = 'none', statement = []) {
    const client = Buffer.from(JSON.stringify({ type: 'webauthn.create', challenge, origin: ORIGIN }))
    const head = [sha256('desk.example'), Buffer.from([PRESENT | UNLOCKED | HAS_KEY]), Buffer.alloc(20)]
    const authData = new Uint8Array(Buffer.concat([...head, Buffer.from('\0\x03key'), isoCBOR.encode(cose)]))
    const attestation = new Map(Object.entries({ fmt, attStmt: new Map(statement), authData }))
    const response = {
      clientDataJSON: client.toString('base64url'),
      attestationObject: Buffer.from(isoCBOR.encode(attestation)).toString('base64url'),
    }
    return { id: stored.id, rawId: stored.id, type: 'public-key', response }
  }
  return { stored, signChallenge, create }
}

function startPaired() {
  const core = startGate()
  core.view.handle('request.answer', (answer, by) => core.requests.answer(answer, by))
  const [phones, passkey] = [new Phones(core), makePasskey()]
  const phone = { id: 'phone_1', name: 'Pixel', origin: ORIGIN, pairedAt: 0, mayAllow: true }
  phones.add({ ...phone, passkey: passkey.stored, sessions: [], subscription: null })
  const headers = { authorization: `Bearer ${phones.signIn(phone.id)}` }
  const parts = { phones, pairingCode: new PairingCode(), passkeys: new Passkeys(libraries), pusher: {} }
  const serve = createServer('', createApi(core, parts), phones)
  const client = core.clients.add({ ...core.pair('a'), id: 'Editor', byHost: true }, 'the test')

  async function post(name, input = {}) {
    const request = {
      method: 'POST',
      url: `${ORIGIN}/phone/api/${name}`,
      headers,
      body: JSON.stringify(input),
    }
    return JSON.parse((await serve(request, new AbortController().signal)).body)
  }
  /** Gives the call, and the answer that would allow it. */
  async function ask(action) {
    const { text } = core.call(client.id, 'act', action)
    await core.settle()
    const { id, hash } = core.requests.list().at(-1)
    return { text, answer: { id, hash, choice: 'once' } }
  }
  async function signed(answer, { by = passkey, ...terms } = {}) {
    const { challenge, message } = await post('allow/options', answer)
    expect(message).toBeUndefined()
    return { ...answer, credential: by.signChallenge(challenge, terms) }
  }
  const write = (name) => ({
    kind: 'files',
    touches: [{ path: join(core.shop, name), access: 'write', nature: 'plain' }],
  })
  return { ...core, ...parts, post, ask, signed, write }
}

const repository = 'forge.example/shop'
const push = (effect, concerns = []) => ({
  kind: 'git',
  use: {
    ...{ kind: 'push', repository, concerns, digest: effect },
    contents: { updateCount: 1, updates: [{ ref: 'refs/heads/topic', effect }] },
  },
})

test('a phone allows a write, a host and both steps of a push, and leaves a fetch and a forced push to the desk', async () => {
  const { post, ask, signed, write, world, audit } = startPaired()
  const mild = [
    write('a'),
    { kind: 'connection', host: 'a.example', port: 443, command: 'npm ci', resolved: null },
    { kind: 'git', use: { kind: 'fetch', repository, isForPush: true } },
    push('adds'),
  ]
  for (const action of mild) {
    const { text, answer } = await ask(action)
    expect(await post('allow', await signed(answer))).toEqual({})
    expect(await text).toMatch(/^run/)
  }
  for (const action of [{ kind: 'git', use: { kind: 'fetch', repository } }, push('forces', ['It forces.'])])
    expect((await post('allow/options', (await ask(action)).answer)).message).toContain('Only the desk')
  expect(world.ran.map(({ plan }) => plan)).toEqual(mild)
  expect(audit.events.find(({ kind }) => kind === 'answer').decidedBy).toContain('on the phone Pixel')
})

test('an answer does nothing if it is for another request, key or site, or the phone was not unlocked', async () => {
  const { post, ask, signed, write, requests } = startPaired()
  const [{ answer }, other] = [await ask(write('a')), await ask(write('b'))]
  for (const wrong of [
    { ...(await signed(answer)), id: other.answer.id },
    { ...(await signed(answer)), hash: other.answer.hash },
    { ...(await signed(answer)), choice: 'job' },
    await signed(answer, { by: makePasskey() }),
    await signed(answer, { origin: 'https://desk.example:8443' }),
    await signed(answer, { flags: PRESENT }),
  ])
    expect((await post('allow', wrong)).message).toContain('answer was refused')
  expect(requests.count).toBe(2)
})

test('an answer that was refused once cannot be sent again when allowing is back on', async () => {
  const { post, ask, signed, write, phones } = startPaired()
  const held = await signed((await ask(write('a'))).answer)
  phones.tighten('phone_1', { mayAllow: false })
  expect((await post('allow', held)).message).toContain('Allowing is off')
  phones.update('phone_1', { mayAllow: true })
  expect((await post('allow', held)).message).toContain('was used before')
})

test('a phone that is revoked while its signature is being checked allows nothing', async () => {
  const { post, ask, signed, write, phones, requests } = startPaired()
  const sent = post('allow', await signed((await ask(write('a'))).answer))
  phones.remove('phone_1')
  expect((await sent).message).toContain('signed out')
  expect(requests.count).toBe(1)
})

test('a QR code pairs one phone, which cannot allow yet, and no passkey that comes with a certificate', async () => {
  const { post, pairingCode, phones } = startPaired()
  const code = new URL(pairingCode.open(ORIGIN).url).hash.slice(1)
  const pairing = async (...attestation) => {
    const { challenge } = await post('pair/options', { code })
    return { code, name: 'New', credential: makePasskey().create(challenge, ...attestation) }
  }
  const certified = await pairing('packed', [['x5c', [new Uint8Array(1)]]])
  expect((await post('pair', certified)).message).toContain('comes with a certificate')
  await Promise.all([await pairing(), await pairing()].map((input) => post('pair', input)))
  expect(phones.list()).toMatchObject([{ name: 'Pixel' }, { name: 'New', mayAllow: false }])
})

test('a write whose folder has become read-only is left to the desk', async () => {
  const { post, ask, signed, write, settings, settle, world } = startPaired()
  const held = await signed((await ask(write('a'))).answer)
  settings.set(['allowlist', 'folders'], [{ path: '~/shop', access: 'read' }], 'the test')
  await settle()
  expect((await post('allow', held)).message).toContain('no longer waiting')
  expect((await post('state')).requests).toMatchObject([{ choices: [] }])
  expect(world.ran).toEqual([])
})
