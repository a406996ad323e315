import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { hideBelow, isHiddenBy } from '../../hide/hide-patterns.ts'
import { loadProfile } from './evaluator.fixture.ts'
import { hideFilter } from './hide-filter.ts'
import { rule } from './syntax.ts'

const FOLDER = '/Users/my (shop)/a'

function hiddenBySeatbelt(hide) {
  const { allows } = loadProfile(
    `(version 1)(allow file-read*)${rule('deny', 'file-read*', [hideFilter(FOLDER, hide)])}`,
  )
  return (path, isFolder = false) =>
    !allows({
      operation: 'file-read-data',
      path: `${FOLDER}/${path}`,
      type: isFolder ? 'DIRECTORY' : undefined,
    })
}

const joined = (parts, maxLength, by) =>
  fc.array(parts, { minLength: 1, maxLength }).map((all) => all.join(by))
const globs = [
  'a',
  'B',
  '.',
  '*',
  '*',
  '**',
  '?',
  '[a-b]',
  '[!A]',
  '[]\\\\^-]',
  '[[:punct:]]',
  '{a,b.}',
  '\\*',
  '"',
  '(',
]
const pattern = fc
  .tuple(
    fc.constantFrom('', '', '/', '!', '!/'),
    joined(joined(fc.constantFrom(...globs), 2, ''), 3, '/'),
    fc.constantFrom('', '', '/'),
  )
  .map((parts) => parts.join(''))
const name = fc.constantFrom('a', 'a', 'A', 'b', 'b', 'ab', 'b.', '.a', '*', ']', '\\', '-', '"', '(', 'a\nb')
const entries = (depth) =>
  fc.array(fc.tuple(joined(name, depth, '/'), fc.boolean()), { minLength: 30, maxLength: 30 })

test('the filter hides exactly what the matcher hides', async () => {
  const seen = new Set()
  const agrees = (patterns, way, paths) => {
    const hide = hideBelow(patterns, way)
    const isHidden = hiddenBySeatbelt(hide)
    for (const [path, isFolder] of paths) {
      seen.add(isHidden(path, isFolder))
      expect(isHidden(path, isFolder), path).toBe(isHiddenBy(hide, path, 'darwin', isFolder))
    }
  }
  const patterns = fc.array(pattern, { minLength: 1, maxLength: 5 })
  await fc.assert(fc.property(patterns, fc.constantFrom('', '', 'a'), entries(8), agrees), {
    seed: 1,
    numRuns: 400,
  })
  expect(seen.size).toBe(2)
})

test('at any depth, the filter hides at least what the matcher hides', async () => {
  const covers = (patterns, paths) => {
    const isHidden = hiddenBySeatbelt(patterns)
    for (const [path, isFolder] of paths.map(([path, isFolder]) => [`${'x/'.repeat(7)}${path}`, isFolder]))
      if (isHiddenBy(patterns, path, 'darwin', isFolder)) expect(isHidden(path, isFolder), path).toBe(true)
  }
  await fc.assert(fc.property(fc.array(pattern, { maxLength: 5 }), entries(8), covers), {
    seed: 1,
    numRuns: 200,
  })
})

test.for([
  [['.env*', '!.env.example'], 'a/.env.example', false],
  [['.env*', '!.env.example'], '.env.d/.env.example', true],
  [['keys/*', '!keys/public/'], 'keys/public/a/b', false],
  [['*.pem', { patterns: ['!a.pem'] }], 'a.pem', true],
  [['clé'], 'CLE\u0301', true],
  [['cle\u0301'], 'clé', true],
  [[{ patterns: ['./a/*.{yml,json}'], isReleased: true }], 'a/b.json', true],
  [[{ patterns: ['!cl?'], isReleased: true }], 'a/!clé/b', true],
  [[{ patterns: ['a/b'], isReleased: true }], 'c/a/b', false],
])('%j hides %j: %j', ([hide, path, expected]) => {
  expect([hiddenBySeatbelt(hide)(path), isHiddenBy(hide, path, 'darwin', false)]).toEqual([
    expected,
    expected,
  ])
})

test.for(['+(a|b)', '[ab].pem', 'a\\*'])(
  '%s of version 1 is refused, with its folder and a way out',
  (glob) => {
    const translate = () => hideFilter(FOLDER, [{ patterns: [glob], isReleased: true }])
    expect(translate).toThrow(`${glob} of ${FOLDER}.`)
    expect(translate).toThrow('replace it under Allowlist')
  },
)
