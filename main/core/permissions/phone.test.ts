import { join } from 'node:path'
import { expect, test } from 'vitest'
import { SHOP, startGate } from '../gate/gate.fixture.ts'
import { decide, mayPhoneAllow } from './permissions.ts'

const POLICY = {
  strict: true,
  network: true,
  home: '/h',
  tmp: '/t',
  folders: [
    { path: '/h/shop', access: 'write' },
    { path: '/h/docs', access: 'read' },
  ],
}
const command = (terms) => ({ kind: 'command', as: 'command', confined: true, cwd: '/h/shop', ...terms })
const files = (...touches) => ({
  kind: 'files',
  touches: touches.map((terms) => ({ path: '/h/shop/a', access: 'write', nature: 'plain', ...terms })),
})
const connection = (host, kind) => ({
  kind: 'connection',
  host,
  port: 443,
  resolved: kind ? { kind, addresses: [] } : null,
})
const push = ({ ref = 'refs/heads/topic', effect = 'adds', concerns = [], updateCount = 1 } = {}) => ({
  kind: 'push',
  concerns,
  contents: { updateCount, updates: [{ ref, effect }] },
})

test.each([
  ['a confined command', command(), true],
  ['a confined job', command({ as: 'job' }), true],
  ['an unconfined command', command({ confined: false }), false],
  ['a terminal', command({ as: 'terminal' }), false],
  ['a run', command({ as: 'run' }), false],
  ['a command that changes protected files', command({ protectedFiles: ['/h/shop/.envrc'] }), false],
  ['a command outside the allowed folders', command({ cwd: '/h/taxes' }), false],
  ['an ordinary write', files({}, { path: '/h/docs/b', access: 'read' }), true],
  ['a write with one file that executes later', files({}, { nature: 'executes-later' }), false],
  ['a write in a read-only folder', files({ path: '/h/docs/b' }), false],
  ['a read outside', files({ path: '/h/taxes/a', access: 'read' }), false],
  ['a read of credentials', files({ path: '/h/.ssh/id', access: 'read', nature: 'credentials' }), false],
  ['a name that is not looked up yet', connection('a.example'), true],
  ['a public address', connection('a.example', 'public'), true],
  ['a name that leads to a private address', connection('a.example', 'private'), false],
  ['this machine', connection('localhost', 'machine'), false],
  ['an address that is not classified', connection('10.0.0.1'), false],
  ['a push that adds commits', { kind: 'git', use: push() }, true],
  ['a new branch over HTTPS', { kind: 'credential', use: push({ effect: 'creates' }) }, true],
  ['a push to the default branch', { kind: 'git', use: push({ concerns: ['It changes main.'] }) }, false],
  ['a forced push over HTTPS', { kind: 'credential', use: push({ effect: 'forces' }) }, false],
  ['a new tag', { kind: 'git', use: push({ ref: 'refs/tags/v1', effect: 'creates' }) }, false],
  ['a push with more refs than are listed', { kind: 'git', use: push({ updateCount: 101 }) }, false],
  ['a fetch', { kind: 'git', use: { kind: 'fetch' } }, false],
  ['the start of a push', { kind: 'git', use: { kind: 'fetch', isForPush: true } }, true],
  ['a fetch over HTTPS', { kind: 'credential', use: { kind: 'fetch' } }, false],
  ['a signature', { kind: 'git', use: { kind: 'sign' } }, false],
  ['a write through an API', { kind: 'credential', use: { kind: 'write' } }, false],
  ...['site', 'app', 'typing', 'server-tool'].map((kind) => [`the kind ${kind}`, { kind }, false]),
])('whether a phone may allow %s', (_, action, expected) => {
  expect(mayPhoneAllow(action, POLICY)).toBe(expected)
})

test('a request that a phone could allow is withdrawn when its folder leaves the allowlist', async () => {
  const { pair, call, settle, requests, settings, world, shop } = startGate()
  world.cwd = join(shop, 'web')
  call(pair('a').id, 'exec', { command: 'npm test' })
  await settle()
  expect(requests.list()).toMatchObject([{ mayPhoneAllow: true }])
  settings.set(['allowlist', 'folders'], [], 'the test')
  await expect.poll(() => requests.list()).toMatchObject([{ mayPhoneAllow: false }])
})

test.each([
  [{ publicUrl: 'https://desk.example' }, 'desk.example', 443, 'deny'],
  [{ publicUrl: 'https://desk.example:8443' }, 'desk.example', 8443, 'deny'],
  [{ publicUrl: 'https://desk.example' }, 'desk.example', 22, 'allow'],
  [{ tunnel: 'quick' }, 'a-b.trycloudflare.com', 443, 'deny'],
])('with %o, a rule for %s:%i gives a sandbox the verdict %s', (http, host, port, verdict) => {
  const allowlist = { ...SHOP.allowlist, hosts: [`${host}:${port}`] }
  const { pair, policies } = startGate({ file: { allowlist, http: { enabled: true, ...http } } })
  expect(decide({ ...connection(host), port }, policies.of(pair('a')), []).verdict).toBe(verdict)
})
