// Fuzzes the readers of a request's head, with pieces that hosts and Drawbridge could read differently.
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { findPlaceholder } from './placeholder.ts'
import { purposeOf } from './purpose.ts'
import { HttpRefusal } from './refusal.ts'
import { assertSameHost, assertUnambiguous } from './request-checks.ts'

const RUNS = { seed: 1, numRuns: 1000 }
const PLACEHOLDER = 'drawbridge-placeholder-forge'

const textOf = (...pieces) =>
  fc.string({
    unit: fc.oneof({ arbitrary: fc.constantFrom(...pieces), weight: 8 }, fc.string({ maxLength: 1 })),
    maxLength: 6,
  })

function passes(check) {
  try {
    check()
    return true
  } catch (error) {
    expect(error).toBeInstanceOf(HttpRefusal)
    return false
  }
}

test('a path that passes is the one that a host reads, and is no write if it names a push', () => {
  const pieces = [
    '/',
    '/shop',
    '.',
    '..',
    '%2e',
    '%2F',
    '\\',
    '?',
    '#',
    'git-receive-pack',
    'git-receive%2Dpack',
  ]
  const property = fc.property(textOf(...pieces), (rest) => {
    const request = { method: 'POST', url: `/a/${rest}`, headers: {} }
    if (!passes(() => assertUnambiguous(request))) return
    const [path] = request.url.split('?')
    const read = new URL(`https://forge.test${path}/end`).pathname
    expect(read.split('/')).toHaveLength(path.split('/').length + 1)
    if (/git-receive(-|%2D)pack/.test(path)) expect(purposeOf(request, () => true).kind).toBe('push')
  })
  fc.assert(property, RUNS)
})

test('a Host header that passes names the host that was connected to', () => {
  const around = textOf('', '.', ':', '443', ':443', '@', '[', ']', 'other.test')
  const property = fc.property(around, around, (before, after) => {
    const host = `${before}forge.test${after}`
    const request = { url: '/', headersDistinct: { host: [host] } }
    if (passes(() => assertSameHost(request, { host: 'forge.test', port: 443 }, true)))
      expect(host).toMatch(/^forge\.test\.?(:0*443)?$/)
  })
  fc.assert(property, RUNS)
})

test('a value is put in only as a whole word of its header, or as a whole half of Basic', () => {
  const marks = [{ name: 'forge', header: 'authorization', placeholder: PLACEHOLDER }]
  const text = textOf(PLACEHOLDER, 'Bearer', ' ', ':', 'me', ',')
  const basic = text.map((pair) => `Basic ${btoa(pair)}`)
  const property = fc.property(fc.oneof(text, basic), (header) => {
    const filled = findPlaceholder({ authorization: [header] }, marks)?.fill('VALUE')
    if (filled === undefined) return
    if (header.includes(PLACEHOLDER)) expect(filled).toMatch(/^([\w-]+ +)?VALUE$/)
    else expect(atob(filled.slice('Basic '.length))).toMatch(/^VALUE:|^[^:]*:VALUE$/)
  })
  fc.assert(property, RUNS)
})
