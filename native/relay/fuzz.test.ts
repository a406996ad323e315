// The relay's C, built with sanitizers, against JSON.parse on seeded input.
import { execFileSync } from 'node:child_process'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import * as fc from 'fast-check'
import { afterAll, expect, test } from 'vitest'
import { C_FLAGS, nativeTargets } from '../../scripts/build/native.ts'

const folder = mkdtempSync(join(tmpdir(), 'relay-'))
afterAll(() => rmSync(folder, { recursive: true }))

function runSanitized(sources, args, input) {
  const program = join(folder, 'program')
  const flags = [...C_FLAGS, '-g', '-fsanitize=address,undefined', '-fno-sanitize-recover=all']
  execFileSync('cc', [...flags, ...sources, '-o', program])
  const output = execFileSync(program, args, { input, env: { HOME: folder }, maxBuffer: 2 ** 28 })
  return output.toString().split('\n').slice(0, -1)
}

const id = fc.oneof(
  fc.integer(),
  fc.double({ noNaN: true, noDefaultInfinity: true }),
  fc.string({ unit: 'binary' }),
)
const METHODS = [
  'initialize',
  'tools/list',
  'tools/call',
  'ping',
  'server/discover',
  'subscriptions/listen',
  'notifications/cancelled',
]
const message = fc.record(
  {
    method: fc.constantFrom(...METHODS),
    params: fc.oneof(fc.jsonValue({ maxDepth: 3 }), fc.record({ requestId: id, protocolVersion: id, id })),
    id: fc.oneof(id, fc.jsonValue({ maxDepth: 1 })),
  },
  { requiredKeys: [] },
)
const edit = fc.tuple(
  fc.nat(),
  fc.nat(3),
  fc.constantFrom(...'{}[]",:\\u0-e. \t\0\xff\xc3', '', '\\ud83d', '"id":1,'),
)
const damaged = fc
  .tuple(message, fc.array(edit, { maxLength: 3 }), fc.option(fc.nat(80)))
  .map(([value, edits, shorter]) => {
    let text = Buffer.from(JSON.stringify(value)).toString('latin1')
    for (const [place, cut, put] of edits) {
      const at = place % (text.length + 1)
      text = text.slice(0, at) + put + text.slice(at + cut)
    }
    return Buffer.from(shorter !== null && shorter < 10 ? text.slice(0, -shorter) : text, 'latin1')
  })

function parse(bytes) {
  try {
    return { value: JSON.parse(bytes.toString()) }
  } catch {
    return null
  }
}

function askParser(texts) {
  const input = Buffer.concat(
    texts.flatMap((text) => [Buffer.from(Uint32Array.of(text.length).buffer), text]),
  )
  const lines = runSanitized(['native/relay/json.c', 'native/relay/json.test.c'], [], input)
  expect(lines).toHaveLength(texts.length)
  return lines.map((line) => {
    const [valid, same, ...found] = line.split(' ')
    const [id, idInTail] = found.map((hex) => parse(Buffer.from(hex, 'hex'))?.value)
    return { valid: valid === '1', same: same === '1', id, idInTail }
  })
}

test('the parser agrees with JSON.parse on what is JSON, and on its id', async () => {
  const texts = await fc.sample(damaged, { seed: 1, numRuns: 10_000 })
  const verdicts = askParser([...texts, Buffer.from('['.repeat(1_000_000))])
  expect(verdicts.pop().valid).toBe(false)
  expect(verdicts.filter(({ valid }) => valid).length).toBeGreaterThan(1000)
  verdicts.forEach(({ valid, id, idInTail }, index) => {
    const parsed = parse(texts[index])
    expect(valid, texts[index].toString()).toBe(parsed !== null)
    if (parsed) expect(id).toEqual(parsed.value?.id)
    if (parsed && idInTail !== undefined) expect(idInTail).toEqual(id)
  })
})

test('two ids are the same however they are spelled, and only then', async () => {
  const unit = (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`
  const respell = (value) =>
    typeof value === 'string' ? `"${value.split('').map(unit).join('')}"` : value.toExponential()
  const pairs = (await fc.sample(fc.tuple(id, id), { seed: 2, numRuns: 1000 })).flatMap(([a, b]) => [
    [a, a],
    [a, b],
  ])
  const verdicts = askParser(
    pairs.map(([a, b]) => Buffer.from(`{"id":${JSON.stringify(a)},"other":${respell(b)}}`)),
  )
  expect(verdicts.map(({ same }) => same)).toEqual(pairs.map(([a, b]) => a === b))
})

test('whatever the relay is fed, it prints only JSON-RPC and goes on', async () => {
  const lines = await fc.sample(damaged, { seed: 3, numRuns: 5000 })
  const last = '{"jsonrpc":"2.0","id":"last","method":"ping"}'
  const input = Buffer.concat(
    [...lines, Buffer.alloc(17 * 2 ** 20, 'x')].flatMap((line) => [line, Buffer.from('\n')]),
  )
  const { sources } = nativeTargets().find(({ name }) => name === 'relay')
  const answers = runSanitized(sources, ['connect'], Buffer.concat([input, Buffer.from(last)])).map((line) =>
    JSON.parse(line),
  )
  expect(answers.length).toBeGreaterThan(3000)
  expect(answers.filter(({ jsonrpc }) => jsonrpc !== '2.0')).toEqual([])
  expect(answers.at(-1)).toEqual({ jsonrpc: '2.0', id: 'last', result: {} })
})
