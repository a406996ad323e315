// The relay's C, built with sanitizers, against JSON.parse on seeded input.

import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs'
import { createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import * as fc from 'fast-check'
import { afterAll, expect, onTestFinished, test } from 'vitest'
import { compileSanitized, sourcesOf } from '../sanitized.fixture.ts'

const folder = mkdtempSync(join(tmpdir(), 'relay-'))
afterAll(() => rmSync(folder, { recursive: true }))

const parser = compileSanitized(['native/relay/json.c', 'native/relay/json.test.c'], join(folder, 'parser'))
const relay = compileSanitized(sourcesOf('relay'), join(folder, 'relay'))

function linesFrom(program, args, input) {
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

async function askParser(texts) {
  const input = Buffer.concat(
    texts.flatMap((text) => [Buffer.from(Uint32Array.of(text.length).buffer), text]),
  )
  const lines = linesFrom(await parser, [], input)
  expect(lines).toHaveLength(texts.length)
  return lines.map((line) => {
    const [valid, same, ...found] = line.split(' ')
    const [id, idInTail] = found.map((hex) => parse(Buffer.from(hex, 'hex'))?.value)
    return { valid: valid === '1', same: same === '1', id, idInTail }
  })
}

test('the parser agrees with JSON.parse on what is JSON, and on its id', async () => {
  const texts = await fc.sample(damaged, { seed: 1, numRuns: 10_000 })
  const verdicts = await askParser([...texts, Buffer.from('['.repeat(1_000_000))])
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
  const verdicts = await askParser(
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
  const answers = linesFrom(await relay, ['connect'], Buffer.concat([input, Buffer.from(last)])).map((line) =>
    JSON.parse(line),
  )
  expect(answers.length).toBeGreaterThan(3000)
  expect(answers.filter(({ jsonrpc }) => jsonrpc !== '2.0')).toEqual([])
  expect(answers.at(-1)).toEqual({ jsonrpc: '2.0', id: 'last', result: {} })
})

test('every request gets one answer from a bridge that babbles and hangs up', async () => {
  const babble = await fc.sample(damaged, { seed: 4, numRuns: 1000 })
  const home = join(folder, 'connected')
  mkdirSync(join(home, '.drawbridge/run'), { recursive: true })
  let [heard, connections] = [0, 0]
  const bridge = createServer((socket) => {
    connections++
    createInterface({ input: socket })
      .on('error', () => {})
      .on('line', (line) => {
        const id = socket.writable ? JSON.parse(line).id : undefined
        if (id === undefined) return
        socket.write(Buffer.concat([babble[heard % babble.length], Buffer.from('\n')]))
        const answer = `${JSON.stringify({ jsonrpc: '2.0', id, result: {} })}\n`
        if (++heard % 50 === 0) socket.end(answer.slice(0, -5))
        else socket.write(answer)
      })
  }).listen(join(home, '.drawbridge/run/bridge.sock'))
  onTestFinished(() => void bridge.close())
  await once(bridge, 'listening')

  const child = spawn(await relay, ['connect'], { env: { HOME: home }, stdio: ['pipe', 'pipe', 'inherit'] })
  onTestFinished(() => void child.kill())
  const closed = once(child, 'close')
  const answered = []
  createInterface({ input: child.stdout }).on('line', (line) => {
    const id = parse(line)?.value?.id
    if (typeof id === 'string' && id.startsWith('request ')) answered.push(id)
  })
  const methods = ['tools/call', 'tools/list', 'ping', 'subscriptions/listen']
  const asked = []
  for (let index = 0; index < 1000; index++) {
    asked.push(`request ${index}`)
    const method = index === 0 ? 'initialize' : methods[index % methods.length]
    child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: asked.at(-1), method, params: {} })}\n`)
    if (index % 100 === 99) await expect.poll(() => answered.length).toBeGreaterThanOrEqual(asked.length)
  }
  child.stdin.end()
  expect(await closed).toEqual([0, null])
  expect(answered.sort()).toEqual(asked.sort())
  expect(connections).toBeGreaterThan(10)
})
