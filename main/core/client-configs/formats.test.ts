import { assert, constantFrom, dictionary, jsonValue, property, string } from 'fast-check'
import { describe, expect, test } from 'vitest'
import { jsonFormat } from './json-format.ts'
import { tomlFormat } from './toml-format.ts'

const ENTRY = { command: '/opt/My "Apps"/draw\\bridge $&', args: ['connect'] }
const json = jsonFormat('mcpServers')

/** Whether `after` is `before` with one run of text put in. */
function isInsertion(before, after) {
  let same = 0
  while (same < before.length && before[same] === after[same]) same++
  return after.length > before.length && after.endsWith(before.slice(same))
}

describe('JSON', () => {
  const commented =
    '// mine\n{\n\t"mcpServers": { // servers\n\t\t/* first */\n\t\t"a": {"command":"x"}, // note\n\t},\n}\n'

  test.each([
    ['comments, tabs and trailing commas', commented],
    ['CRLF and a byte order mark', `\uFEFF${commented.replaceAll('\n', '\r\n')}`],
    ['one line', '{"n":1.50,"mcpServers":{"a":{"command":"x"}}}'],
  ])('a file with %s keeps every byte, and is the same again without the entry', (_, before) => {
    const after = json.withEntry(before, ENTRY)
    expect(json.entryOf(after)).toEqual(ENTRY)
    expect(isInsertion(before, after)).toBe(true)
    expect(json.withEntry(after, undefined)).toBe(before)
    if (before.includes('\r')) expect(after).not.toMatch(/[^\r]\n/)
  })

  test.each(['', '\uFEFF', '// nothing yet', '{}', '{ /* none */ }', '{\n}', '{"mcpServers":{}}'])(
    'an entry is added to %j',
    (before) => {
      const after = json.withEntry(before, ENTRY)
      expect(json.entryOf(after)).toEqual(ENTRY)
      expect(isInsertion(before, after)).toBe(true)
    },
  )

  test('any plain JSON stays plain JSON with the same values', async () => {
    const others = dictionary(string(), jsonValue({ maxDepth: 2 }), { maxKeys: 3 })
    await assert(
      property(others, others, constantFrom('', '  ', '\t'), (top, servers, indent) => {
        const before = JSON.stringify({ ...top, mcpServers: servers }, null, indent)
        const expected = JSON.parse(before)
        expected.mcpServers.drawbridge = ENTRY
        expect(JSON.parse(json.withEntry(before, ENTRY))).toEqual(expected)
      }),
      { seed: 9, numRuns: 100 },
    )
  })

  test.each([
    ['{\n"a": 1\n"b": 2}', 'line 3: this is not valid JSON'],
    ['[]', 'the file must be an object'],
    ['{"mcpServers": []}', '"mcpServers" must be an object'],
    ['{"mcpServers": {},\n"mcpServers": {}}', 'line 2: "mcpServers" is given twice'],
  ])('%j is refused with its cause', (text, cause) => {
    expect(() => json.withEntry(text, ENTRY)).toThrow(cause)
  })
})

describe('TOML', () => {
  const config = '# mine\nmodel = "m"  # note\nbig = 9007199254740993\n\n[mcp_servers.a]\ncommand = "x"\n'

  test.each([config, `\uFEFF${config.replaceAll('\n', '\r\n')}`, '', '\uFEFF'])(
    'the table is appended to %j, which is the same again without it',
    (before) => {
      const after = tomlFormat.withEntry(before, ENTRY)
      expect(tomlFormat.entryOf(after)).toEqual(ENTRY)
      expect(after.startsWith(before)).toBe(true)
      expect(tomlFormat.withEntry(after, undefined)).toBe(before)
    },
  )

  test('removing the table takes its subtables, and leaves the comment of the next one', () => {
    const own =
      '\n[mcp_servers."drawbridge"]\n# old\nargs = [\n  "a",\n]\n\n[mcp_servers.drawbridge.env]\nA = "1"\n'
    const next = '\n# about b\n[mcp_servers.drawbridge-2]\ncommand = "b"'
    expect(tomlFormat.withEntry(config + own + next, undefined)).toBe(config + next)
  })

  test.each([
    ['a = 1\ntoken = "secret', /^line 2: this is not valid TOML$/],
    ['mcp_servers = { a = { command = "x" } }', /not written as/],
    ['text = """\n[mcp_servers.drawbridge]\nkept\n\n[other]\n"""\n', /not written as/],
  ])('%j is refused with its cause', (text, cause) => {
    expect(() => tomlFormat.withEntry(text, ENTRY)).toThrow(cause)
  })
})
