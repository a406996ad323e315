import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import * as fc from 'fast-check'
import { expect, onTestFinished, test } from 'vitest'
import { weakenedPatterns } from './hide-changes.ts'
import { ignoredByGit } from './hide-patterns.fixture.ts'
import { hideBelow, isHiddenBy, mergeHide } from './hide-patterns.ts'

test.for([
  [['token (1).json'], 'a/token (1).json', true],
  [['Taxes (2025)/'], 'Taxes (2025)/return.pdf', true],
  [['app/(admin)/'], 'app/(admin)/page.tsx', true],
  [['app/(admin)/'], 'app/admin/page.tsx', false],
  [['app/\\[id]/*'], 'app/[id]/page.tsx', true],
  [['keys/'], 'keys', false],
  [['.env*', '!.env.example'], '.env.example', false],
  [['!.env.example', '.env*'], '.env.example', true],
  [['keys/', '!keys/public'], 'keys/public', true],
  [['keys/*', '!keys/public'], 'keys/public', false],
  [['#notes#'], '#notes#', false],
  [['*.{pem,k{ey,db}}'], 'a.kdb', true],
  [['{a,b/c}'], 'b/c', true],
  [['*', '!*.{md,txt}'], 'a.txt', false],
  [['\\{a,b}'], 'a', false],
  [['[{]a,b}'], '{a,b}', true],
  [['{{name}}'], '{{name}}', true],
  [['caf\u00e9'], 'cafe\u0301', true],
  [['cafe\u0301'], 'caf\u00e9', true],
  [['{a,b}'.repeat(40)], 'anything', true],
])('%j hides the file %j: %j', ([patterns, path, expected]) => {
  expect(isHiddenBy(patterns, path, 'linux', false)).toBe(expected)
})

test('a pattern that would make a regular expression backtrack for ever is answered', () => {
  expect(isHiddenBy([`${'*a'.repeat(40)}b`], 'a'.repeat(255), 'linux', false)).toBe(false)
  expect(isHiddenBy([`${'**/a/'.repeat(40)}b`], `${'a/'.repeat(120)}c`, 'linux', false)).toBe(false)
  expect(isHiddenBy([`[${'[:a:]'.repeat(200)}`], 'a', 'linux', false)).toBe(false)
})

const NAMES = [
  'a',
  'b',
  'ab',
  'a b',
  'a ',
  '(a)',
  '[a]',
  '!a',
  '#a',
  '-',
  ']',
  '\\',
  '*',
  'é',
  'a\nb',
  '1',
  'B',
]
const FOLDERS = ['', 'd/', 'd/d/', 'd/(e)/', '(e)/', '(e)/d/d/']
const FILES = FOLDERS.flatMap((folder) => NAMES.map((name) => folder + name))
const PATHS = [...FILES, ...FOLDERS.slice(1).map((folder) => folder.slice(0, -1)), '(e)/d']

const classMember = fc.constantFrom(...'ab1]![^-\\/é', 'a-c', 'b-a', '[:alpha:]', '[:punct:]', '[:no:]', '[:')
const piece = fc.oneof(
  fc.constantFrom(...'abdd*?!# ()[]\\é', '*', '(e)', '\\[', '\\*', '\\ ', '\\/'),
  fc.array(classMember, { minLength: 1, maxLength: 4 }).map((members) => `[${members.join('')}]`),
)
// Before 2.52, git takes `a**/b` for `a` and then `**/b`, against its manual.
const name = fc
  .array(piece, { minLength: 1, maxLength: 3 })
  .map((pieces) => pieces.join('').replace(/\*+/g, '*'))
const pattern = fc
  .tuple(
    fc.constantFrom('', '', '', '/', '!', '!', '!/'),
    fc.array(fc.oneof(name, name, fc.constantFrom('**', '*', 'd', 'a')), { minLength: 1, maxLength: 3 }),
    fc.constantFrom('', '', '/'),
  )
  .map(([start, names, end]) => start + names.join('/') + end)
const patterns = fc.array(pattern, { minLength: 1, maxLength: 6 })
const hiddenBy = (hide) => PATHS.filter((path) => isHiddenBy(hide, path, 'linux', !FILES.includes(path)))

test.runIf(process.platform === 'linux')('patterns hide what `git check-ignore` names', async () => {
  const root = mkdtempSync(join(tmpdir(), 'patterns-'))
  onTestFinished(() => rmSync(root, { recursive: true }))
  const tree = join(root, 'tree')
  for (const file of FILES) {
    mkdirSync(dirname(join(tree, file)), { recursive: true })
    writeFileSync(join(tree, file), '')
  }
  await fc.assert(
    fc.property(patterns, (hide) => {
      expect(hiddenBy(hide)).toEqual(ignoredByGit(root, tree, hide, PATHS))
    }),
    { seed: 14, numRuns: 300 },
  )
})

test('a change that is said to reveal nothing reveals nothing', async () => {
  const list = fc.shuffledSubarray(['a', '*', 'd/', 'd/*', '!a', '!d/', '!*b', '?b'])
  await fc.assert(
    fc.property(list, list, (before, after) => {
      if (weakenedPatterns(before, [after]).length === 0)
        expect(hiddenBy(after)).toEqual(expect.arrayContaining(hiddenBy(before)))
    }),
    { seed: 14, numRuns: 500 },
  )
  expect(weakenedPatterns(['a', '!b'], [['c', 'a']])).toEqual([])
})

test('a negation does not reach into the list of another entry', () => {
  expect(isHiddenBy(mergeHide(['.env'], ['*.pem', '!.env']), '.env', 'linux', false)).toBe(true)
})

test('patterns hide the same files when they are handed to a folder inside their own', async () => {
  await fc.assert(
    fc.property(patterns, (hide) => {
      const below = hideBelow(hideBelow(hide, 'd'), 'd')
      for (const each of NAMES)
        expect(isHiddenBy(below, each, 'linux', false)).toBe(isHiddenBy(hide, `d/d/${each}`, 'linux', false))
    }),
    { seed: 14 },
  )
})

test('letter case counts on Linux only', () => {
  const hides = (platform) => isHiddenBy(['[A-C]*.PEM'], 'b.pem', platform, false)
  expect([hides('linux'), hides('darwin')]).toEqual([false, true])
})
