import { expect, test } from 'vitest'
import { Screen } from './screen.ts'

/** What `wait_for` is matched against when `typed` was sent at `before` and the terminal then printed `after`. */
async function answerTo(before, typed, after) {
  const screen = new Screen(20, 5)
  await screen.write(Buffer.from(before))
  screen.mark(typed)
  if (after) await screen.write(Buffer.from(after))
  return screen.searchable(true)
}

test.each([
  ['the old prompt', '>>> ', 'f()\r', '', ''],
  ['the echo of the command', '$ ', 'echo done\r', 'echo done\r\n', ''],
  ['half an echo', '$ ', 'echo done\r', 'echo do', ''],
  ['an echo that wraps', '$ ', `${'x'.repeat(30)}\r`, `${'x'.repeat(30)}\r\nok`, 'ok'],
  ['the echo of a later line', '$ ', 'a\recho b\r', 'a\r\n$ echo b\r\nb\r\n$ ', 'b\n$ '],
  ['an earlier result', '$ t\r\npassed\r\n$ ', 't\r', 't\r\nfailed\r\n$ ', 'failed\n$ '],
  ['a full screen that has not been redrawn', '\x1b[?1049hmenu', 'j', '', ''],
])('%s is not taken for the answer', async (_case, before, typed, after, answer) => {
  expect(await answerTo(before, typed, after)).toBe(answer)
})

test.each([
  ['the same result again', '$ t\r\npassed\r\n$ ', 't\r', 't\r\npassed\r\n$ ', /^passed\n\$ $/],
  ['a line that has scrolled off', '$ ', 't\r', `t\r\nfirst\r\n${'more\r\n'.repeat(20)}`, /^first/],
  ['a line in a flood', '$ ', 't\r', `t\r\n${'more\r\n'.repeat(2000)}last`, /last$/],
  ['the same text after a clear', 'ready\r\n$ ', 'r\r', 'r\r\n\x1b[H\x1b[2Jready', /ready/],
  ['a line redrawn above the cursor', '> a\r\n  b\r\n', '\x1b[B', '\x1b[2A  a\r\n> b\r\n', /> b/],
  ['text typed without Enter', 'name: ', 'shop', 'shop', /shop/],
  ['the reply to a password', 'Password: ', 'pw\r', '\r\nwelcome', /welcome/],
  ['a full screen that was redrawn', '\x1b[?1049hmenu', 'j', '\r\nitem', /menu\nitem/],
])('%s is part of the answer', async (_case, before, typed, after, answer) => {
  expect(await answerTo(before, typed, after)).toMatch(answer)
})

test('a program that asks where the cursor is gets an answer', async () => {
  expect((await new Screen(20, 5).write(Buffer.from('ab\x1b[6n'))).answer).toBe('\x1b[1;3R')
})

test('sequences with absurd counts are passed over', async () => {
  const screen = new Screen(20, 5)
  await screen.write(Buffer.from('a\x1b[2b\x1b[2000000000L\x1b[2000000000Sz\x1b[2000000000b'))
  expect(screen.render(0).rows[0]).toBe('aaaz')
})

test("a frame carries text and colour, and none of the program's links, titles or clipboard writes", async () => {
  const screen = new Screen(20, 5)
  await screen.write(
    Buffer.from('\x1b]0;title\x07\x1b]52;c;aGk=\x07\x1b]8;;https://example.com\x07\x1b[31mred\x1b]8;;\x07'),
  )
  const { drawing } = screen.frame()
  expect(drawing).toMatch(/\[31[;\d]*mred/)
  expect(drawing).not.toContain('\x1b]')
})

test('a tower of accents in one cell makes neither a huge screen nor a huge frame', async () => {
  const screen = new Screen(20, 5)
  await screen.write(Buffer.from(`a${'\u0301'.repeat(600_000)}`))
  expect(screen.render(0).rows[0].length).toBeLessThanOrEqual(2000)
  expect(screen.frame().drawing.length).toBeLessThanOrEqual(512 * 1024)
})
