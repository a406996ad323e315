import { expect, test } from 'vitest'
import { decideSite } from './site.ts'

const SITE = 'https://example.com/*'
const grant = { id: 'grant_1', scope: { kind: 'sites', patterns: [SITE] } }

function decide({ strict = true, network = true, connections = 'open', sites = [], grants = [], ...action }) {
  const policy = { strict, network, connections, allowlist: { sites } }
  return decideSite({ kind: 'site', url: 'https://example.com/a', patterns: [], ...action }, policy, grants)
}
const choices = (terms) => decide(terms).offers.map(({ choice }) => choice)

test('under Strict only a grant of 15 minutes allows a site, listed or not', () => {
  expect(decide({ sites: [SITE] }).offers).toMatchObject([
    { choice: 'minutes', grant: { scope: grant.scope, durationMs: 15 * 60_000 } },
  ])
  expect(decide({ grants: [grant] })).toMatchObject({ verdict: 'allow', grantId: grant.id })
})

test('with Strict off a listed site runs, and another asks', () => {
  expect(decide({ strict: false, sites: ['not a pattern', 'example.com'] })).toMatchObject({
    verdict: 'allow',
    entries: [{ list: 'sites', value: 'example.com' }],
  })
  expect(choices({ strict: false, sites: ['other.test'] })).toEqual(['once', 'minutes', 'always'])
})

test('a client with no network, as every agent run is, gets nothing from the allowlist', () => {
  const terms = { strict: false, network: false, sites: [SITE] }
  expect(choices(terms)).toEqual(['once', 'minutes'])
  expect(decide({ ...terms, connections: 'off' }).warning).toContain('no network')
  expect(decide({ ...terms, connections: 'hosts' }).warning).toMatch(/^What it sends/)
  expect(decide({ ...terms, grants: [grant] }).verdict).toBe('allow')
})

test('a request names the patterns that the client gives, and the site if they leave it out', () => {
  const asked = (patterns) => decide({ patterns }).offers[0].grant.scope.patterns
  expect(asked(['https://example.com/a*'])).toEqual(['https://example.com/a*'])
  expect(asked(['https://other.test/*'])).toEqual([SITE, 'https://other.test/*'])
  expect(decide({ grants: [grant], patterns: ['https://*.example.com/*'] })).toMatchObject({
    verdict: 'ask',
    warning: expect.stringContaining('every site below'),
  })
})

test("no grant reaches Drawbridge's own pages or what is no web address", () => {
  expect(decide({ grants: [grant], isOwn: true }).verdict).toBe('deny')
  for (const url of [
    'about:blank',
    'data:text/html,x',
    'chrome-extension://a/b',
    'https://*.example.com/',
    '',
  ])
    expect(decide({ grants: [grant], url }).verdict, url).toBe('deny')
})
