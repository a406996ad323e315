import { randomBytes } from 'node:crypto'
import { readdirSync } from 'node:fs'
import { PassThrough, Readable } from 'node:stream'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { GitProtocolError } from '../../lib/git/byte-reader.ts'
import { applyDelta } from '../../lib/git/delta.ts'
import { pushFindingsSchema } from '../../model/push.ts'
import { commitOf, entryOf, headOf, packOf, TYPE, ZERO } from './packs.fixture.ts'
import { makeRepositories } from './pushes.fixture.ts'

const BASE = commitOf([])
const create = (ref) => `${ZERO} ${BASE.id} ${ref}`
const HEAD = headOf([create('refs/heads/new')])
const withPack = (...entries) => [HEAD, packOf(entries)]
const deltaOf = (bytes) => entryOf(TYPE.idDelta, Buffer.from(bytes), { base: Buffer.from(BASE.id, 'hex') })

test('each malformed push is refused with its cause, and nothing is sent or left', async () => {
  const { carry, spools } = makeRepositories({ limits: { mostBytes: 1 << 20 } })
  const manyRefs = Array.from({ length: 10_001 }, (_, index) => create(`refs/${index}`))
  const badRefs = ['HEAD', 'refs/heads/../main', 'refs/heads//main', 'refs/heads/main/', 'refs/heads/a\0b']
  for (const [chunks, cause] of [
    [[Buffer.from('zzzz')], 'a packet has an impossible length'],
    [[Buffer.from('0001')], 'a packet has an impossible length'],
    [[headOf(['nonsense'])], 'a line in its list of changes is malformed'],
    ...badRefs.map((ref) => [[headOf([create('refs/heads/new'), create(ref)])], 'that git does not allow']),
    [[headOf([create('refs/heads/a'), create('refs/heads/a')])], 'one branch or tag twice'],
    [[headOf(manyRefs)], 'more than 10,000 branches'],
    [[HEAD], 'it ends too early'],
    [[HEAD, Buffer.alloc(40)], 'it has no pack'],
    [[HEAD, packOf([], 2 ** 32 - 1)], 'more than 5,000,000 objects'],
    [withPack(entryOf(5, 'a')), 'an unknown type'],
    [withPack(Buffer.alloc(20, 0xbf)), 'an impossible size'],
    [withPack(entryOf(TYPE.blob, 'a', { size: 2 ** 40 })), 'unpacks to more than 8 GB'],
    [
      withPack(entryOf(TYPE.commit, Buffer.alloc(32 << 20), { size: 10 })),
      'an object in its pack is damaged',
    ],
    [withPack(entryOf(TYPE.blob, 'a', { size: 2 })), 'an object in its pack is damaged'],
    [withPack(entryOf(TYPE.offsetDelta, 'a', { base: Buffer.alloc(9, 0xff) })), 'its base outside the pack'],
    [withPack(BASE.entry, deltaOf([1, 1, 1, 65])), 'a delta in its pack is damaged'],
    [withPack(entryOf(TYPE.blob, randomBytes(2 << 20))), 'larger than 1 MB'],
  ]) {
    const { outcome, sent } = await carry(chunks)
    expect(outcome).toMatchObject({
      kind: 'refused',
      wasJudged: false,
      reason: expect.stringContaining(cause),
    })
    expect(sent).toBeUndefined()
  }
  expect(readdirSync(spools)).toEqual([])
})

test('a sender that never ends is read no further than the limit', async () => {
  const { carry } = makeRepositories({ limits: { mostBytes: 1 << 20 } })
  let given = 0
  function* endless() {
    for (yield HEAD; ; given++) yield Buffer.alloc(64 << 10)
  }
  expect((await carry(endless())).outcome.kind).toBe('refused')
  expect(given).toBeLessThan(40)
})

test('a silent sender is refused', async () => {
  const { carry } = makeRepositories({ limits: { patienceMs: 50 } })
  const input = new PassThrough()
  input.write(HEAD)
  expect((await carry([], { input })).outcome.reason).toContain('nothing of it arrived')
})

test("one client's stalled pushes hold up no other's, and end when git stops waiting", async () => {
  const { carry } = makeRepositories({ limits: { mostAtOncePerOwner: 1 } })
  const waiting = new AbortController()
  const stalled = carry([], { input: new PassThrough(), signal: waiting.signal })
  expect((await carry(withPack(BASE.entry))).outcome.reason).toContain('already under way')
  expect((await carry(withPack(BASE.entry), { owner: 'another' })).outcome.kind).toBe('sent')
  waiting.abort()
  expect((await stalled).outcome.kind).toBe('refused')
  expect((await carry(withPack(BASE.entry))).outcome.kind).toBe('sent')
})

const edits = fc.array(
  fc.record({ at: fc.nat(2000), removed: fc.nat(2), added: fc.uint8Array({ maxLength: 2 }) }),
  { minLength: 1, maxLength: 3 },
)
const edited = (bytes, changes) =>
  changes.reduce((rest, { at, removed, added }) => {
    const start = at % rest.length
    return Buffer.concat([rest.subarray(0, start), added, rest.subarray(start + removed)])
  }, bytes)
const inChunks = (bytes, size) =>
  Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
    bytes.subarray(at * size, (at + 1) * size),
  )

function realPush() {
  const repositories = makeRepositories()
  const { git, bytesOf, server } = repositories
  const [main, topic] = git('rev-parse', 'main', 'topic').split('\n')
  const { id, entry } = commitOf([topic])
  const bytes = Buffer.concat([headOf([`${topic} ${id} refs/heads/topic`]), packOf([entry])])
  const advertised = bytesOf(['upload-pack', '--advertise-refs', server])
  const serverSaying = (said) => async () => ({
    advertisement: Readable.from([said]),
    ask: async () => Readable.from([said]),
    close: () => {},
  })
  return { ...repositories, main, topic, bytes, advertised, serverSaying }
}

test('a damaged push is refused, has a concern, or costs a real server no commit', async () => {
  const { carry, bytesOf, onServer, server, main, topic, advertised, serverSaying } = realPush()
  const commits = [
    commitOf([topic]),
    commitOf([main]),
    commitOf([main], { afterAuthor: `parent ${topic}\n` }),
  ]
  const pack = packOf(commits.map(({ entry }) => entry))
  const update = fc
    .tuple(
      fc.constantFrom(topic, topic, topic, main, ZERO),
      fc.constantFrom(...commits.map(({ id }) => id), main, ZERO),
      fc.constantFrom(
        ...['topic', 'topic', 'main', 'new', 'main\n', './main'].map((name) => `refs/heads/${name}`),
      ),
    )
    .map((words) => words.join(' '))
  const push = fc
    .tuple(fc.array(update, { minLength: 1, maxLength: 2 }), fc.oneof(fc.constant([]), edits))
    .map(([updates, changes]) => edited(Buffer.concat([headOf(updates), pack]), changes))
  const passed = new Map()
  const kinds = new Set()
  const property = fc.asyncProperty(push, fc.integer({ min: 40, max: 400 }), async (bytes, size) => {
    const chunks = inChunks(bytes, size)
    const { outcome, sent } = await carry(chunks, { openUploadPack: serverSaying(advertised) })
    kinds.add(outcome.kind === 'sent' && sent.concerns.length > 0 ? 'asks' : outcome.kind)
    // Any other failure is a fault of the parser.
    if (outcome.kind === 'refused') expect(outcome.reason).toContain('was not sent, because')
    if (sent && pushFindingsSchema.parse(sent).concerns.length === 0) passed.set(sent.digest, sent.body)
  })
  await fc.assert(property, { seed: 17, numRuns: 600 })
  expect([...kinds]).toEqual(expect.arrayContaining(['refused', 'asks', 'sent']))
  for (const body of passed.values()) {
    await Promise.try(() => bytesOf(['receive-pack', '--stateless-rpc', server], body)).catch(() => {})
    expect(onServer('rev-parse', 'main')).toBe(main)
    expect(onServer('merge-base', topic, 'topic')).toBe(topic)
    onServer('update-ref', 'refs/heads/topic', topic)
  }
})

test("a server's damaged answer never fails the judging", async () => {
  const { carry, bytes, advertised, serverSaying } = realPush()
  const property = fc.asyncProperty(edits, async (changes) => {
    const { sent } = await carry([bytes], { openUploadPack: serverSaying(edited(advertised, changes)) })
    expect(pushFindingsSchema.parse(sent).contents.updateCount).toBe(1)
  })
  await fc.assert(property, { seed: 17, numRuns: 200 })
})

test('any delta gives an object within the limit, or is called damaged', () => {
  const base = Buffer.alloc(100, 'a')
  const property = fc.property(fc.uint8Array({ maxLength: 12 }), (rest) => {
    try {
      expect(applyDelta(base, Buffer.from([base.length, ...rest]), 1000)?.length ?? 0).toBeLessThanOrEqual(
        1000,
      )
    } catch (error) {
      expect(error).toBeInstanceOf(GitProtocolError)
    }
  })
  fc.assert(property, { seed: 17, numRuns: 3000 })
})
