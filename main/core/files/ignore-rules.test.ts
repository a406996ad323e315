import * as fc from 'fast-check'
import ignore from 'ignore'
import { expect, test } from 'vitest'
import { IgnoreRules, LONGEST_RULE } from './ignore-rules.ts'

test('rules mean what they mean to the `ignore` package', async () => {
  const joined = (...names) =>
    fc.array(fc.constantFrom(...names), { minLength: 1, maxLength: 4 }).map((parts) => parts.join('/'))
  const rule = fc
    .tuple(
      fc.constantFrom('', '', '!', '/', '**/'),
      joined('a', 'b', '*.ts', 'a*', '?', '[ab]', '**/a', '{a,b}'),
      fc.constantFrom('', '', '/'),
    )
    .map((parts) => parts.join(''))
    .filter((text) => !text.includes('**/**'))
  const path = fc.tuple(joined('a', 'b', 'ab', 'a.ts'), fc.constantFrom('', '/')).map((each) => each.join(''))
  await fc.assert(
    fc.property(fc.array(rule, { maxLength: 4 }), fc.array(path), (lines, paths) => {
      const rules = new IgnoreRules(lines.join('\r\n'))
      const other = ignore({ ignorecase: false }).add(lines)
      expect(paths.map((each) => rules.judge(each) === true)).toEqual(
        paths.map((each) => other.ignores(each)),
      )
    }),
    { seed: 1, numRuns: 2000 },
  )
})

test('a rule that brings a path back differs from no rule', () => {
  const rules = new IgnoreRules('# kept.log\n*.log\n!kept.log\né*')
  expect(['a.log', 'kept.log', 'a.ts', 'été'].map((path) => rules.judge(path))).toEqual([
    true,
    false,
    undefined,
    true,
  ])
})

test('rules on which a regular expression would never finish get their answer', () => {
  const folders = new IgnoreRules(`${'**/a/'.repeat(14)}b`)
  expect([folders.judge(`${'a/'.repeat(60)}c`), folders.judge(`${'a/'.repeat(60)}b`)]).toEqual([
    undefined,
    true,
  ])
  expect(new IgnoreRules(`${'*a'.repeat(40)}b`).judge('a'.repeat(250))).toBeUndefined()
  expect(new IgnoreRules(`${'[:'.repeat(500)}\n`.repeat(250)).judge('a')).toBeUndefined()
})

test('a line over the limit is skipped, and the others hold', () => {
  const rules = new IgnoreRules(`${'*'.repeat(LONGEST_RULE + 1)}\nb`)
  expect([rules.judge('a'), rules.judge('b')]).toEqual([undefined, true])
})
