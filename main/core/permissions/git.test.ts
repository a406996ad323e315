import { expect, test } from 'vitest'
import { parseGitRule, repositoryName } from '../../model/git-rule.ts'
import { decideGit } from './git.ts'

const SHOP = 'example.com/acme/shop'
const USES = {
  fetch: { kind: 'fetch', repository: SHOP },
  push: { kind: 'push', repository: SHOP, concerns: [], digest: 'a' },
  force: { kind: 'push', repository: SHOP, concerns: ['It forces topic.'], digest: 'a' },
  elsewhere: { kind: 'push', repository: `${SHOP}-2`, concerns: [], digest: 'a' },
  sign: { kind: 'sign', digest: 'a' },
}

function decide(use, { git = [], scopes = [], strict = true, network = true, connections = 'hosts' } = {}) {
  const grants = scopes.map((scope) => ({ id: 'grant_1', scope }))
  return decideGit({ kind: 'git', use }, { strict, network, connections, allowlist: { git } }, grants)
}
const allowed = (terms) => Object.keys(USES).filter((name) => decide(USES[name], terms).verdict === 'allow')
const choices = (use, terms) => decide(use, terms).offers.map(({ choice }) => choice)

test.each([
  [{ strict: false }, []],
  [{ git: [`fetch ${SHOP}`] }, ['fetch']],
  [{ git: [`push ${SHOP}`] }, ['fetch', 'push']],
  [{ git: ['push example.com/acme/*'] }, ['fetch', 'push', 'elsewhere']],
  [{ git: ['push example.com/*', 'nonsense', 'sign'] }, ['sign']],
  [{ git: [`push ${SHOP}`, 'sign'], network: false, connections: 'off' }, ['sign']],
  // The policy of a run.
  [{ git: [`push ${SHOP}`], network: false }, ['fetch', 'push']],
  [{ scopes: [{ kind: 'repositories', repositories: [SHOP], right: 'fetch' }] }, ['fetch']],
  [{ scopes: [{ kind: 'repositories', repositories: [SHOP], right: 'push' }] }, ['fetch', 'push']],
  [{ scopes: [{ kind: 'signing' }] }, ['sign']],
])('%j allows %j', (terms, names) => {
  expect(allowed(terms)).toEqual(names)
})

test('allowing the start of a push once allows neither a fetch nor the push', () => {
  const start = { ...USES.fetch, isForPush: true }
  const scopes = [decide(start).offers[0].grant.scope]
  expect(decide(start, { scopes }).verdict).toBe('allow')
  expect(allowed({ scopes })).toEqual([])
})

test('a push with a concern shows it, and can only be allowed once', () => {
  expect(decide(USES.force).warning).toBe('It forces topic.')
  expect(decide(USES.force).offers).toEqual([{ choice: 'once', hint: 'This push only.' }])
})

test.each(['fetch', 'push', 'sign'])('the lasting answers about %s cover it', (name) => {
  const [, minutes, always] = decide(USES[name]).offers
  expect(allowed({ scopes: [minutes.grant.scope] }).at(-1)).toBe(name)
  expect(allowed({ git: [always.entries[0].value] }).at(-1)).toBe(name)
})

test('a path that the client chose widens no rule and no answer', () => {
  const fetch = (path) => ({ kind: 'fetch', repository: `example.com/acme/${path}` })
  for (const path of ['..', '../other/secret', 'a/b', '%2e%2e', ''])
    expect(decide(fetch(path), { git: ['fetch example.com/acme/*'] }).verdict).toBe('ask')
  expect(decide(fetch('*')).offers).toMatchObject([expect.not.objectContaining({ grant: expect.anything() })])
  expect(choices(fetch('../other/secret'))).toEqual(['once', 'minutes'])
})

test.each([
  'https://Example.com/acme/shop.git/',
  'git@example.com:acme/shop.git',
  'example.com:acme/shop',
  'ssh://git@example.com:22/acme/shop',
  SHOP,
])('a rule may name the repository as %s', (address) => {
  expect(parseGitRule(` push  ${address}`)).toEqual({ right: 'push', repository: SHOP })
})

test('another port is part of the name', () => {
  const repository = repositoryName({ host: '::1', port: 2222 }, '/acme/shop.git')
  expect(repository).toBe('[::1]:2222/acme/shop')
  expect(parseGitRule(`fetch ${repository}`)).toEqual({ right: 'fetch', repository })
})

test.each([
  SHOP,
  'push',
  'push example.com',
  'push ../shop',
  'push /srv/shop',
  `sign ${SHOP}`,
  'push a.com/*/b',
])('"%s" is no rule', (typed) => expect(parseGitRule(typed)).toHaveProperty('problem'))
