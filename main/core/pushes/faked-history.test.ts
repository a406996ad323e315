import { expect, test } from 'vitest'
import { FLUSH, packet } from '../../lib/git/packets.ts'
import { commitOf, entryOf, headOf, packOf, TYPE, ZERO } from './packs.fixture.ts'
import { makeRepositories } from './pushes.fixture.ts'

function setUp() {
  const { git, carry } = makeRepositories()
  const [main, topic] = git('rev-parse', 'main', 'topic').split('\n')
  const effectOf = async (newId, entries, { oldId = topic, shallow = [] } = {}) => {
    const { sent } = await carry([
      headOf([`${oldId} ${newId} refs/heads/topic`], { shallow }),
      packOf(entries),
    ])
    const [{ effect }] = sent.contents.updates
    expect(sent.concerns.length === 0).toBe(effect === 'adds')
    return effect
  }
  return { main, topic, carry, effectOf }
}

test('a replaced commit makes git take a forced push for a plain one, and the judge is not misled', async () => {
  const { git, commit, push, onServer } = makeRepositories()
  const before = git('rev-parse', 'topic')
  git('reset', '--hard', 'main')
  git('replace', '--graft', commit('Instead'), before)
  const { concerns } = await push(['topic'])
  expect(concerns).toEqual(['It forces topic, which drops commits that the server has there.'])
  expect(onServer('rev-parse', 'topic')).toBe(before)
})

test('only the parents that git itself counts show that a push adds commits', async () => {
  const { main, topic, effectOf } = setUp()
  const honest = commitOf([topic])
  expect(await effectOf(honest.id, [honest.entry])).toBe('adds')
  for (const place of ['afterAuthor', 'message']) {
    const { id, entry } = commitOf([main], { [place]: `parent ${topic}\n` })
    expect(await effectOf(id, [entry])).toBe('forces')
  }
  const rewritten = commitOf([main])
  expect(await effectOf(rewritten.id, [honest.entry, rewritten.entry])).toBe('forces')
  expect(await effectOf(rewritten.id, [honest.entry])).toBe('may-force')
  expect(await effectOf(honest.id, [entryOf(TYPE.blob, honest.content)])).toBe('may-force')
  expect(await effectOf(honest.id, [honest.entry], { shallow: [honest.id] })).toBe('may-force')
})

test("a push that misstates the branch's old commit is held against the server's", async () => {
  const { main, effectOf } = setUp()
  const { id, entry } = commitOf([main])
  expect(await effectOf(id, [entry], { oldId: main })).toBe('stale')
  expect(await effectOf(id, [entry], { oldId: ZERO })).toBe('stale')
})

test('the server gets the bytes that were judged, and none that follow them', async () => {
  const { main, topic, carry } = setUp()
  const { id, entry } = commitOf([topic])
  const judged = Buffer.concat([headOf([`${topic} ${id} refs/heads/topic`]), packOf([entry])])
  const { sent } = await carry([Buffer.concat([judged, headOf([`${main} ${ZERO} refs/heads/main`])])])
  expect(sent.body).toEqual(judged)
})

test('the updates in a signed push are read, however its packets are cut', async () => {
  const { main, carry } = setUp()
  const text = `certificate version 0.1\n\n${main} ${ZERO} refs/heads/main\n`
  const packets = ['push-cert\0report-status', text.slice(0, 40), text.slice(40), 'push-cert-end\n']
  const { sent } = await carry([...packets.map(packet), FLUSH])
  expect(sent.concerns).toContain('It deletes main.')
})

test('a push has concerns if the server cannot be asked', async () => {
  const { topic, carry } = setUp()
  const { id, entry } = commitOf([topic])
  const openUploadPack = () => Promise.reject(new Error('It is down.'))
  const { sent } = await carry([headOf([`${topic} ${id} refs/heads/topic`]), packOf([entry])], {
    openUploadPack,
  })
  expect(sent.concerns).toContain('The server did not say which branch is its default.')
})
