import { expect, test } from 'vitest'
import { decideSite } from './site.ts'

const FOLDER = { id: 'grant_1', scope: { kind: 'folder', path: '/home/me/code/shop' } }
const SITE = { id: 'grant_2', scope: { kind: 'sites', patterns: ['http://localhost:*/*'] } }

function decide({ url = 'http://localhost:3000/', grants = [FOLDER], access = 'write', ...more }) {
  const folders = [{ path: '/home/me/code', access }]
  const policy = { strict: true, connections: 'hosts', home: '/home/me', folders, ...more }
  return decideSite({ kind: 'site', url, patterns: [], ownPorts: [3000, 443] }, policy, grants)
}

test.each([
  'http://localhost:3000/cart?a=1',
  'http://127.0.0.1:3000/',
  'http://[::1]:3000/',
  'http://shop.localhost:3000/',
  'https://localhost/',
])('a folder grant covers %s in the separate browser', (url) => {
  expect(decide({ url })).toMatchObject({ verdict: 'allow', grantId: FOLDER.id })
})

test.each([
  'http://localhost:3001/',
  'http://localhost/',
  'http://example.com:3000/',
  'http://localhost.example.com:3000/',
  'http://192.168.1.2:3000/',
  'http://localhost:3000@example.com/',
  'file:///etc/passwd',
])('no grant takes the separate browser to %s', (url) => {
  expect(decide({ url, grants: [FOLDER, SITE] }).verdict).toBe('deny')
})

test('it needs what a confined command needs, and a network that goes by host', () => {
  expect(decide({ grants: [], strict: false }).verdict).toBe('allow')
  for (const terms of [
    { grants: [SITE] },
    { access: 'read' },
    { connections: 'open' },
    { connections: 'off' },
  ])
    expect(decide(terms).verdict).toBe('deny')
})
