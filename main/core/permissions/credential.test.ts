import { expect, test } from 'vitest'
import { decideCredential, matchesWrite } from './credential.ts'

const repository = 'forge.example/acme/shop'
const USES = {
  read: { kind: 'read' },
  fetch: { kind: 'fetch', repository },
  push: { kind: 'push', repository, concerns: [] },
  force: { kind: 'push', repository, concerns: ['It forces.'] },
  pull: { kind: 'write', method: 'POST', path: '/repos/shop/pulls' },
  key: { kind: 'write', method: 'POST', path: '/user/keys' },
  delete: { kind: 'write', method: 'DELETE', path: '/repos/shop/pulls' },
}

function decide(use, { rule = {}, scope, git = [], host = 'forge.example', port = 443 } = {}) {
  const credentials = { forge: { hosts: ['forge.example'], ...rule } }
  const policy = { strict: false, network: true, allowlist: { git }, credentials }
  return decideCredential(
    { kind: 'credential', name: 'forge', host, port, use },
    policy,
    scope ? [{ id: 'g', scope }] : [],
  )
}

const allowed = (given) =>
  Object.keys(USES)
    .filter((name) => decide(USES[name], given).verdict === 'allow')
    .join(' ')
const granted = (right, more = {}) => ({ scope: { kind: 'credential', name: 'forge', right, ...more } })

test.for([
  [{}, ''],
  [{ rule: { allow: 'read' } }, 'read fetch'],
  [{ rule: { allow: 'push' } }, 'read fetch push'],
  [{ rule: { allow: 'write' } }, 'read fetch push pull key'],
  [{ rule: { allow: 'write', writes: ['* /repos/*/pulls'] } }, 'read fetch push pull'],
  [{ rule: { allow: 'write', writes: [] } }, 'read fetch push'],
  [{ rule: { writes: ['POST /**'] } }, ''],
  [granted('read'), 'read fetch'],
  [granted('write'), 'read fetch push pull key'],
  [granted('write', { writes: ['POST /user/keys'] }), 'read fetch key'],
  [granted('write', { name: 'other' }), ''],
  [{ scope: { kind: 'repositories', repositories: [repository], right: 'push' } }, 'fetch push'],
  [{ scope: { kind: 'repositories', repositories: [`${repository}2`], right: 'push' } }, ''],
  [{ git: [`fetch ${repository}`] }, 'fetch'],
])('with %j, what runs unasked is "%s"', ([given, expected]) => {
  expect(allowed(given)).toBe(expected)
})

test('a forced push and a DELETE can be allowed only once', () => {
  for (const use of [USES.force, USES.delete])
    expect(decide(use).offers).toEqual([expect.objectContaining({ choice: 'once' })])
})

test.for([{ host: 'other.example' }, { host: 'a.forge.example' }, { port: 8443 }, { port: 22 }])(
  'it is never used for %j',
  (target) => {
    expect(decide(USES.read, { rule: { allow: 'write' }, ...target }).verdict).toBe('deny')
  },
)

test.for([
  ['POST /a/*/c', '/a/b/c', true],
  ['POST /a/*/c', '/a/b/x/c', false],
  ['POST /a/*/c', '/a/b%2Fx/c', false],
  ['POST /a/*/c', '/a//c', false],
  ['POST /a/**', '/a/b/c', true],
  ['POST /a/**', '/a', false],
  ['PUT /a', '/a', false],
])('the pattern %s covers a POST to %s: %s', ([pattern, path, expected]) => {
  expect(matchesWrite(pattern, { method: 'POST', path })).toBe(expected)
})

test("a write's request warns of the API, and a star in its path does not widen its grant", () => {
  const use = { kind: 'write', method: 'POST', path: '/**' }
  const { warning, offers } = decide(use)
  expect(warning).toContain('merge')
  expect([use, USES.key].map((each) => decide(each, offers[1].grant).verdict)).toEqual(['allow', 'ask'])
})

test('a lent credential offers no standing rule', () => {
  expect(decide(USES.read, { rule: { isLent: true } }).offers.map(({ choice }) => choice)).toEqual([
    'once',
    'minutes',
  ])
})
