import { expect, test } from 'vitest'
import { isWithin } from '../../core/permissions/site-pattern.ts'
import { Signal } from '../../lib/signal.ts'
import { Sites } from './sites.ts'

/** For a client that holds a grant for the very address: whether the gate, and then a running step, refuses it. */
function refusals(url) {
  const changed = new Signal()
  const http = { port: 7428, publicUrl: 'https://bridge.test/mcp', tunnel: 'quick' }
  const grant = { id: 'grant_1', scope: { kind: 'sites', patterns: [`${new URL(url).origin}/*`] } }
  const sites = new Sites({
    settings: { changed, current: { http } },
    grants: { given: changed, ended: changed, of: () => [grant] },
    clients: { changed, get: () => ({}) },
    policies: { of: () => ({ strict: true }) },
    killSwitch: { changed },
  })
  return [sites.actionOn(url).isOwn, !isWithin(sites.scopeOf('client_1'), url)]
}

test.each([
  'http://127.0.0.1:7428/authorize',
  'http://127.1:7428/',
  'http://localhost:7428/',
  'http://LOCALHOST.:7428/',
  'http://any.localhost:7428/',
  'http://[::1]:7428/',
  'http://[::ffff:7f00:1]:7428/',
  'http://0.0.0.0:7428/',
  'https://bridge.test/authorize',
  'https://bridge.test.:443/',
  'https://some-words.trycloudflare.com/authorize',
])("%s is Drawbridge's own, whatever is granted", (url) => {
  expect(refusals(url)).toEqual([true, true])
})

test.each(['http://localhost:3000/', 'https://shop.bridge.test/'])('%s is not', (url) => {
  expect(refusals(url)).toEqual([false, false])
})
