import { assert, property, webUrl } from 'fast-check'
import { expect, test } from 'vitest'
import { contains, matches, normalPattern } from './site-pattern.ts'

test.each([
  ['https://example.com/*', 'https://example.com', true],
  ['https://example.com/*', 'HTTPS://EXAMPLE.com:443/a?b#c', true],
  ['https://example.com/*', 'https://example.com.evil.test/', false],
  ['https://example.com/*', 'https://example.com@evil.test/', false],
  ['https://example.com/*', 'https://evil.test\\@example.com/', false],
  ['https://example.com/*', 'https://evil.test/https://example.com/', false],
  ['https://example.com/*', 'https://evil.test#@example.com/', false],
  ['https://example.com/*', 'https://me:secret@example.com/', false],
  ['https://example.com/*', 'https://ex\u0430mple.com/', false],
  ['https://example.com/*', 'https://www.example.com/', false],
  ['https://example.com/*', 'http://example.com/', false],
  ['https://example.com/*', 'https://example.com:8443/', false],
  ['https://example.com/*', 'blob:https://example.com/1', false],
  ['https://example.com/*', 'view-source:https://example.com/', false],
  ['https://*.example.com/*', 'https://example.com/', true],
  ['https://*.example.com/*', 'https://a.b.example.com/', true],
  ['https://*.example.com/*', 'https://notexample.com/', false],
  ['*://example.com/*', 'http://example.com/', true],
  ['*://example.com/*', 'ftp://example.com/', false],
  ['http://localhost:*/*', 'http://localhost:5173/', true],
  ['http://127.0.0.1:7428/*', 'http://0x7f.1:7428/', true],
  ['http://[::1]:80/*', 'http://[0::1]/', true],
  ['https://example.com/docs/*', 'https://example.com/docs/a/b', true],
  ['https://example.com/docs/*', 'https://example.com/docs/%2e%2e/admin', false],
  ['https://example.com/docs/*', 'https://example.com/docs/..%2Fadmin', false],
  ['https://example.com/docs/*', 'https://example.com/docs/..;/admin', false],
  ['https://example.com/*/edit', 'https://example.com/admin?/edit', false],
  ['https://example.com/a*a', 'https://example.com/a', false],
  ['https://example.com/café/*', 'https://example.com/caf%C3%A9/1', true],
  [`https://example.com/${'*a'.repeat(200)}b`, `https://example.com/${'a'.repeat(8000)}`, false],
])('pattern %# decides by the parsed address', (pattern, address, isMatch) => {
  expect(matches(pattern, address), `${pattern} on ${address}`).toBe(isMatch)
})

test('a pattern has one spelling, and what names no site is no pattern', () => {
  expect(['Example.com', 'https://example.com:443', 'https://example.com./*'].map(normalPattern)).toEqual(
    Array(3).fill('https://example.com/*'),
  )
  expect(normalPattern('https://bücher.test')).toBe('https://xn--bcher-kva.test/*')
  for (const text of [
    '*',
    '*://*/*',
    'https://*.com/*',
    'https://a*.com/',
    'file:///*',
    'a.com@b.com',
    'a.com/?q=*',
  ])
    expect(normalPattern(text), text).toBeNull()
})

test('a pattern contains the narrower ones only', () => {
  const widening = [
    'https://a.b.test/x/y*',
    'https://a.b.test/x/*',
    'a.b.test',
    '*.a.b.test',
    '*://*.b.test:*',
  ]
  for (const [at, outer] of widening.entries())
    expect(widening.map((inner) => contains(outer, inner))).toEqual(widening.map((_, index) => index <= at))
})

test("any address matches its own site's pattern, and not once that site is a prefix or a user name", async () => {
  const holds = property(webUrl({ withQueryParameters: true }), (address) => {
    const origin = URL.parse(address)?.origin
    if (!origin) return
    expect(matches(`${origin}/*`, address)).toBe(true)
    for (const disguise of ['.evil.test', '@evil.test', ':1@evil.test'])
      expect(matches(`${origin}/*`, origin + disguise)).toBe(false)
  })
  await assert(holds, { seed: 7, numRuns: 200 })
})
