import { expect, test } from 'vitest'
import { PageReplies } from './page-reply.ts'
import { showsText } from './protocol.ts'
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
  [
    'where a row has moved to',
    TABLE,
    TABLE.toSpliced(2, 1).toSpliced(5, 0, row(1)),
    [`- ${row(1)}`, '  table [e99]', `  ${row(4)}`, `+ ${row(1)}`],
  ],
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

test('a phrase that a page writes in pieces is found, but not across cells', () => {
  const line = 'row | "Ada" | "$" "7" ".00" | "3" "items"'
  expect(['$7.00', '3 Items', 'Ada $7'].map((term) => search([line], term).matches)).toEqual([1, 1, 0])
  expect(showsText('status\n  "3"\n  "items left"', '3 items left')).toBe(true)
})

test("a page's text cannot pass for an element's ref", () => {
  expect(elementIn(['"see [e99]"', ...TABLE, '"after"'], 'e99')).toEqual(TABLE)
  expect(elementIn(['"see [e8]"'], 'e8')).toBeNull()
})

function telling() {
  const pages = new PageReplies()
  return (lines, { clientId = 'a', document = 'first', frames = ['shop'], ...view } = {}) => {
    const session = {
      clientId,
      handle: { profile: { id: 'abcd' }, tab: 1 },
      covers: (url) => frames.includes(url),
    }
    const seen = { url: 'shop', title: '', document, frames, lines: [...TABLE, ...lines], notes: [] }
    return pages.reply(session, seen, { changesIn: 'both', ...view }).structuredContent
  }
}

test('a page is given whole after a new document, to another client, and once a frame is no longer granted', () => {
  const tell = telling()
  tell(['"Card 4242"'], { frames: ['shop', 'pay'] })
  expect(JSON.stringify(tell([]))).not.toContain('4242')
  expect(tell([]).changes).toBe('Nothing changed on the page.')
  expect(tell([], { clientId: 'b' }).snapshot).toBe(TABLE.join('\n'))
  expect(tell([], { document: 'second' }).snapshot).toBe(TABLE.join('\n'))
})

test.each([{ find: 'checkbox' }, { ref: 'e7' }, { offset: 9 }])(
  'after the part %j, a step that undoes what it showed is a change, and what it left out is told',
  (part) => {
    const tell = telling()
    tell(['checkbox [e7]'])
    tell(['checkbox [e7] checked', '"Saved"'], part)
    expect(tell(['checkbox [e7]', '"Saved"']).changes.split('\n')).toEqual([
      ...['Changes up to your last result:', '~ checkbox [e7] checked', '+ "Saved"'],
      ...['Changes since:', '~ checkbox [e7]'],
    ])
    expect(tell(['checkbox [e7]', '"Saved"']).changes).toBe('Nothing changed on the page.')
  },
)

test('changes that a part left out do not quote a frame whose grant has ended', () => {
  const tell = telling()
  tell([])
  tell(['"Card 4242"'], { frames: ['shop', 'pay'], find: 'No. 1' })
  tell([], { find: 'No. 1' })
  expect(JSON.stringify(tell([]))).not.toContain('4242')
})
