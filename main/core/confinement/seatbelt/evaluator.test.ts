import { expect, test } from 'vitest'
import { loadProfile } from './evaluator.fixture.ts'

const load = (rules) => loadProfile(`(version 1)\n(deny default) ; a comment with " and (\n${rules}`)

test.for([
  ['a long string', `(allow file-read* (regex "${'é'.repeat(513)}"))`, /1026 bytes/],
  ['a long list', `(allow file-read* ${`(literal "/${'a'.repeat(999)}")`.repeat(66)})`, /66000 bytes/],
  ['an open string', '(allow file-read* (literal "/a))', /never ends/],
  ['an open list', '(allow file-read* (literal "/a")', /never closed/],
  ['a stray parenthesis', '(allow file-read*))', /closes nothing/],
  ['a misspelt operation', '(allow file-raed*)', /file-raed\* is no operation/],
  ['a rule without an operation', '(allow (literal "/a"))', /names no operation/],
  ['a misspelt filter', '(allow file-read* (subpth "/a"))', /is no filter/],
  ['an empty filter', '(allow file-read* (require-any))', /is no filter/],
  ["another operation's filter", '(allow mach-lookup (subpath "/a"))', /does not apply/],
  ['a relative path', '(allow file-read* (subpath "a"))', /bad argument/],
  ['a path that ends in a slash', '(allow file-read* (subpath "/a/"))', /bad argument/],
  ['a named host', '(allow network-outbound (remote ip "example.com:80"))', /localhost/],
  ['a backslash that Scheme drops', '(deny file-read* (regex "\\.env"))', /no escape/],
  ['a group that does not capture', '(deny file-read* (regex #"(?:a)"))', /cannot be trusted/],
  ["Perl's classes", '(deny file-read* (regex #"\\d"))', /cannot be trusted/],
  ['a counted repeat', '(deny file-read* (regex #"a{2}"))', /cannot be trusted/],
  ['a class of characters with several bytes', '(deny file-read* (regex #"[é]"))', /cannot be trusted/],
])('a profile with %s is refused', ([, rules, message]) => {
  expect(() => load(rules)).toThrow(message)
})

test('the last matching rule for an operation wins, but never over a rule for a narrower operation', () => {
  const { allows } = load(`
    (deny file-write-create (regex #"/\\.git$"))
    (allow file-write* (subpath "/a") (literal (string-append "/b" "/\\"c")))
    (deny file-write* (require-all (subpath "/a/b") (require-not (vnode-type DIRECTORY))))`)
  const create = (path, type) => allows({ operation: 'file-write-create', path, type })
  expect(['/a', '/a/x', '/b/"c', '/ab', '/a/b/x', '/a/.git'].filter((path) => create(path))).toEqual([
    '/a',
    '/a/x',
    '/b/"c',
  ])
  expect(create('/a/b/x', 'DIRECTORY')).toBe(true)
  expect(allows({ operation: 'file-write-data', path: '/a/.git' })).toBe(true)
})

test("denying by default does not hide other processes' arguments", () => {
  const access = { operation: 'process-info-pidinfo', target: 'others' }
  expect(load('').allows(access)).toBe(true)
  expect(load('(deny process-info-pidinfo)').allows(access)).toBe(false)
})
