import { expect, test } from 'vitest'
import { decideConnection } from './connection.ts'

const PUBLIC = { kind: 'public', addresses: ['203.0.113.7'] }
const PRIVATE = { kind: 'private', addresses: ['10.0.0.7'] }
const MACHINE = { kind: 'machine', addresses: ['127.0.0.1'] }
const FORBIDDEN = { kind: 'forbidden', addresses: ['169.254.1.1'] }

function decide({ strict = true, connections = 'hosts', hosts = [], scope = undefined, ...given }) {
  const action = {
    kind: 'connection',
    host: 'a.example',
    port: 443,
    command: 'curl',
    resolved: null,
    ...given,
  }
  const grants = scope ? [{ id: 'grant', scope: { kind: 'hosts', ...scope } }] : []
  return decideConnection(action, { strict, connections, allowlist: { hosts } }, grants)
}

const granted = { patterns: ['a.example'] }
const database = { host: 'localhost', port: 5432, resolved: MACHINE }

test.for([
  ['a listed host', { hosts: ['a.example'], resolved: PUBLIC }, 'allow', 'allow'],
  ['a granted host', { scope: granted, resolved: PUBLIC }, 'allow', 'allow'],
  ['another host, before its look-up', {}, 'allow', 'ask'],
  ['another public host', { resolved: PUBLIC }, 'allow', 'ask'],
  ['another port of a listed host', { hosts: ['a.example'], port: 8443 }, 'allow', 'ask'],
  ['a local service', database, 'ask', 'ask'],
  ['a listed local service', { ...database, hosts: ['localhost:5432'] }, 'allow', 'allow'],
  ['a granted local service', { ...database, scope: { patterns: ['localhost:5432'] } }, 'allow', 'allow'],
  ['a private address', { host: '10.0.0.7', resolved: PRIVATE }, 'ask', 'ask'],
  ['a name that leads to a private address', { resolved: PRIVATE }, 'ask', 'ask'],
  ['the same, listed by its exact name', { resolved: PRIVATE, hosts: ['a.example'] }, 'allow', 'allow'],
  ['the same, listed by a wildcard', { resolved: PRIVATE, hosts: ['*.example'] }, 'ask', 'ask'],
  ['the same, granted by name alone', { resolved: PRIVATE, scope: granted }, 'ask', 'ask'],
  [
    'the same, granted with its address',
    { resolved: PRIVATE, scope: { ...granted, addresses: ['10.0.0.7'] } },
    'allow',
    'allow',
  ],
  [
    'a granted name that has since moved to this machine',
    { resolved: MACHINE, scope: { ...granted, addresses: ['10.0.0.7'] } },
    'ask',
    'ask',
  ],
  ["a credential's exact host", { resolved: PRIVATE, credentialHost: 'a.example' }, 'allow', 'allow'],
  [
    "a credential's wildcard, when public",
    { resolved: PUBLIC, credentialHost: '*.example' },
    'allow',
    'allow',
  ],
  ["a credential's wildcard, when private", { resolved: PRIVATE, credentialHost: '*.example' }, 'ask', 'ask'],
  [
    'a host that was allowed once for this command',
    { scope: { ...granted, command: 'curl' } },
    'allow',
    'allow',
  ],
  ['a host that was allowed once for another', { scope: { ...granted, command: 'wget' } }, 'allow', 'ask'],
  ['a link-local address, even if listed', { resolved: FORBIDDEN, hosts: ['a.example'] }, 'deny', 'deny'],
  ['a listed host with the network off', { connections: 'off', hosts: ['a.example'] }, 'deny', 'deny'],
  ['any host with an open network', { connections: 'open', resolved: PUBLIC }, 'allow', 'allow'],
])('%s', ([, given, withoutStrict, withStrict]) => {
  expect(decide({ ...given, strict: false }).verdict).toBe(withoutStrict)
  expect(decide({ ...given, strict: true }).verdict).toBe(withStrict)
})

test.for([
  [{}],
  [{ port: 8443 }],
  [database],
  [{ resolved: PRIVATE }],
  [{ host: '2001:db8::1', resolved: PUBLIC }],
])('each answer to a request allows what was asked: %j', ([given]) => {
  const { offers } = decide(given)
  expect(offers.map(({ choice }) => choice)).toEqual(['once', 'minutes', 'always'])
  for (const { grant, entries = [] } of offers) {
    const answered = { ...given, scope: grant?.scope, hosts: entries.map(({ value }) => value) }
    expect(decide(answered).verdict).toBe('allow')
  }
})

test('a request shows the private address that a name leads to, and covers that port alone', () => {
  const { warning, offers } = decide({ resolved: PRIVATE })
  expect(warning).toContain('a.example leads to 10.0.0.7')
  expect(offers[1].grant.scope.patterns).toEqual(['a.example:443'])
})

test("one request covers a registry's hosts, and names them", () => {
  const [once] = decide({ host: 'pypi.org' }).offers
  expect(once.hint).toContain('pypi.org, files.pythonhosted.org')
  expect(decide({ host: 'files.pythonhosted.org', scope: once.grant.scope }).verdict).toBe('allow')
})
