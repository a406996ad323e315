import { expect, test } from 'vitest'
import { PageReplies } from './page-reply.ts'
import { changesBetween } from './snapshot-changes.ts'
import { elementIn, search } from './snapshot-parts.ts'

const row = (number, state = 'Open') => `  row | "No. ${number}" | "${state}" | button "Ship" [e${number}]`
const TABLE = [
  'table [e99]',
  '  header | "No." | "State" | ""',
  ...[1, 2, 3, 4, 5, 6].map((number) => row(number)),
]

test.each([
  ['a changed row', TABLE, TABLE.with(3, row(2, 'Shipped')), [`~ ${row(2, 'Shipped')}`]],
  ['a new row', TABLE, [...TABLE, row(7)], ['  table [e99]', `+ ${row(7)}`]],
  ['rows that have gone', TABLE, TABLE.slice(0, 3), [`- 5 lines, from ${row(2).trim()} to ${row(6).trim()}`]],
  ['changed text', ['"3"'], ['"4"'], ['- "3"', '+ "4"']],
  [
    'a moved focus',
    ['link [e1] focused', 'link [e2]'],
    ['link [e1]', 'link [e2] focused'],
    ['~ link [e2] focused'],
  ],
  ['text that reads like a state', ['"a focused b"'], ['"a b"'], ['- "a focused b"', '+ "a b"']],
  ['a long line that has gone', [`"${'a'.repeat(200)}"`], [], [`- "${'a'.repeat(79)}…"`]],
  ['nothing', TABLE, TABLE, []],
])('the changes name %s', (_what, before, after, changes) => {
  expect(changesBetween(before, after)).toEqual(changes)
})

test('a search gives a row below its header, and a list item with its buttons', () => {
  const list = ['list', '  listitem', '    "Ada"', '    button [e7]', '  listitem', '    "Bo"']
  expect(search([...TABLE, ...list], 'no. 4')).toEqual({ lines: [...TABLE.slice(0, 2), row(4)], matches: 1 })
  expect(search([...TABLE, ...list], 'ada').lines).toEqual(list.slice(0, 4))
})

test("a page's text cannot pass for an element's ref", () => {
  expect(elementIn(['"see [e99]"', ...TABLE, '"after"'], 'e99')).toEqual(TABLE)
  expect(elementIn(['"see [e8]"'], 'e8')).toBeNull()
})

test('a page is given whole after a new document, to another client, and once a frame is no longer granted', () => {
  const pages = new PageReplies()
  const tell = (clientId, document, frames, lines) => {
    const session = {
      clientId,
      handle: { profile: { id: 'abcd' }, tab: 1 },
      covers: (url) => frames.includes(url),
    }
    const seen = { url: 'shop', title: '', document, frames, lines: [...TABLE, ...lines], notes: [] }
    return pages.reply(session, seen, { changesIn: 'both' })
  }
  tell('a', 'first', ['shop', 'pay'], ['"Card 4242"'])
  expect(JSON.stringify(tell('a', 'first', ['shop'], []))).not.toContain('4242')
  expect(tell('a', 'first', ['shop'], []).structuredContent.changes).toBe('Nothing changed on the page.')
  expect(tell('b', 'first', ['shop'], []).structuredContent.snapshot).toBe(TABLE.join('\n'))
  expect(tell('a', 'second', ['shop'], []).structuredContent.snapshot).toBe(TABLE.join('\n'))
})
