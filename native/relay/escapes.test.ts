// The filter between a run and the user's terminal, built with sanitizers.
import { execFileSync } from 'node:child_process'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import xterm from '@xterm/headless'
import * as fc from 'fast-check'
import { afterAll, expect, test } from 'vitest'
import { compileSanitized } from '../sanitized.fixture.ts'

const folder = mkdtempSync(join(tmpdir(), 'escapes-'))
afterAll(() => rmSync(folder, { recursive: true }))
const sources = ['escapes', 'escapes-allowed', 'typed', 'bytes', 'escapes.test'].map(
  (name) => `native/relay/${name}.c`,
)
const program = await compileSanitized(sources, join(folder, 'filter'))

/** What passes, a bar, and what undoes it. */
const filter = (input, size = 65536, ...more) =>
  execFileSync(program, [`${size}`, ...more], { input, env: {} }).toString()

test('text, colours, movement, titles, web links and harmless questions pass unchanged', () => {
  const drawing =
    'é漢🙂\t\r\n\x1b[38;2;1;2;3mred\x1b[0m\x1b[2J\x1b[3;4H\x1b7\x1b8\x1b(0q\x1b(B\x1b]0;title\x07' +
    '\x1b]8;;https://example.com/\x1b\\link\x1b]8;;\x1b\\\x1b[6n\x1b[c\x1b]11;?\x07'
  expect(filter(drawing, 1)).toBe(`${drawing}|`)
})

test.each([
  ['reading the clipboard', '\x1b]52;c;?\x07'],
  ['writing the clipboard', '\x1b]52;c;eA==\x1b\\'],
  ["kitty's clipboard", '\x1b]5522;type=read;Lg==\x1b\\'],
  ["tmux's pass-through", '\x1bPtmux;\x1b\x1b]52;c;?\x07\x1b\\'],
  ['a report of the title', '\x1b[21t'],
  ['a query that is repeated in its answer', '\x1bP$qid\n\x1b\\'],
  ['the answerback', '\x05'],
  ["iTerm2's file transfer", '\x1b]1337;File=name=eA==:eA==\x07'],
  ["kitty's graphics, which read files", '\x1b_Gt=f;L2V0Yw==\x1b\\'],
  ['printing', '\x1b[5i'],
  ['a title too long to hold', `\x1b]0;${'x'.repeat(5000)}\x07`],
])('%s is left out', (_, sequence) => {
  expect(filter(`a${sequence}b`)).toBe('ab|')
})

test('a link that is not to the web keeps only its text', () => {
  expect(filter('\x1b]8;;file:///bin/sh\x07x')).toBe('\x1b]8;;\x07x|')
})

test('without the keyboard nothing is asked, since the answer would go to another program', () => {
  expect(filter('a\x1b[6n\x1b[c\x1b]11;?\x07\x1b[?1003hb', 1, 'deaf')).toBe('ab|')
})

test('the modes that a program leaves on are turned off', () => {
  const [, undoing] = filter('\x1b[?1049;1003;2004h\x1b[?25l\x1b[?2004l\x1b[>1u\x1b[1m').split('|')
  expect(undoing).toBe('\x1b[<1u\x1b[?25h\x1b[?1003l\x1b[?1049l\x1b[=0u\x1b[m')
})

test('a program that is stopped while it draws leaves no margins, line drawing or insert mode behind', () => {
  expect(filter('\x1b[1;20r\x1b(0\x1b[4h').split('|')[1]).toBe('\x1b[4l\x0f\x1b(B\x1b)B\x1b7\x1b[r\x1b8')
  expect(filter('\x1b[1;20r\x1b[r\x1b(0\x1b(B\x1b[4h\x1b[4l').split('|')[1]).toBe('')
})

test.each([
  ['\x1b]52;c;c2VjcmV0\x07', '\x1b]52;\x07'],
  ['\x1b]5522;type=read;c2VjcmV0\x1b\\', '\x1b]5522;\x1b\\'],
  ['\u009d52;c;c2VjcmV0\u009c\r', '\u009d52;\r'],
])(
  "the clipboard in the terminal's answer %j does not reach the run, however it is split",
  (sent, passed) => {
    for (const size of [1, 65536]) expect(filter(`a${sent}b`, size, 'typed')).toBe(`a${passed}b|`)
  },
)

test('keys, a paste and the answers about colours reach the run unchanged', () => {
  const sent = '\x1b\x1b]x\x1b[A\x03\x1b[200~“a”52;b\r\x1b[201~\x1b]11;rgb:0/0/0\x07\x1b]4;1;rgb:f/0/0\x1b\\'
  expect(filter(sent, 1, 'typed')).toBe(`${sent}|`)
})

test('however pieces of sequences are mixed and split, a terminal finds no clipboard command in what passes', async () => {
  const pieces = [
    '\x1b',
    ']',
    '[',
    'P',
    '\\',
    '52;c;?',
    '\x1b]52;c;?',
    '\x1b]0;',
    '\x07',
    '\x18',
    '\0',
    '\n',
    '\x7f',
  ]
  const piece = fc.constantFrom(...pieces, '\xc2\x9d', '\x9d', '\xc2', '\xe0\x82\x9d', '\xc2\x9c', '$q', 'm')
  const input = Buffer.from((await fc.sample(piece, { seed: 1, numRuns: 50_000 })).join(''), 'latin1')
  const commandsIn = async (bytes) => {
    const terminal = new xterm.Terminal({ allowProposedApi: true, logLevel: 'off' })
    let count = 0
    terminal.parser.registerOscHandler(52, () => ++count > 0)
    terminal.parser.registerDcsHandler({ intermediates: '$', final: 'q' }, () => ++count > 0)
    await new Promise((parsed) => terminal.write(bytes, parsed))
    return count
  }
  const passed = filter(input)
  expect(await commandsIn(input)).toBeGreaterThan(100)
  expect(await commandsIn(passed)).toBe(0)
  expect(filter(input, 1)).toBe(passed)
})
