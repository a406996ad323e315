import { randomBytes } from 'node:crypto'
import { readdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { makeRepositories } from './pushes.fixture.ts'

const FORCES = 'It forces topic, which drops commits that the server has there.'

describe.each(['sha1', 'sha256'])('with %s', (format) => {
  test('commits that are added to a branch are listed, raise no concern and arrive', async () => {
    const { git, commit, push, onServer, clone, spools } = makeRepositories({ format })
    const before = git('rev-parse', '--short=8', 'HEAD')
    writeFileSync(join(clone, 'large'), randomBytes(1 << 20))
    git('add', '.')
    const [first, second] = [commit('Add a file'), commit('Grüße\n\nThe body is not shown.')]
    const { concerns, lists, contents } = await push(['topic'])
    expect(contents).toMatchObject({
      updates: [{ ref: 'refs/heads/topic', newId: second, effect: 'adds' }],
      commits: [{ id: second, subject: 'Grüße' }, { id: first }],
    })
    expect(contents?.bytes).toBeGreaterThan(1 << 20)
    expect(concerns).toEqual([])
    expect(lists).toEqual([
      { label: 'Branches and tags', items: [{ text: `branch topic: ${before} → ${second.slice(0, 8)}` }] },
      {
        label: 'Commits',
        items: [
          { text: `${second.slice(0, 8)} Grüße (Test User)` },
          { text: `${first.slice(0, 8)} Add a file (Test User)` },
        ],
      },
    ])
    expect(onServer('rev-parse', 'topic')).toBe(second)
    expect(readdirSync(spools)).toEqual([])
  })

  test('an amended commit forces, and git prints the refusal', async () => {
    const { git, push, onServer } = makeRepositories({ format })
    const before = git('rev-parse', 'HEAD')
    git('commit', '--amend', '--allow-empty', '-m', 'Reworded')
    const { concerns, output } = await push(['--force', 'topic'])
    expect(concerns).toEqual([FORCES])
    expect(output).toContain('! [remote rejected] topic -> topic (Drawbridge: The user denied it.)')
    expect(onServer('rev-parse', 'topic')).toBe(before)
  })
})

test('--force raises no concern when it only adds commits', async () => {
  const { commit, push } = makeRepositories()
  commit('More')
  expect((await push(['--force', 'topic'])).concerns).toEqual([])
})

test('commits that are stored as deltas of each other are read', async () => {
  const { commit, push } = makeRepositories()
  const body = randomBytes(2000).toString('hex')
  for (let index = 0; index < 55; index++) commit(`Step ${index}\n\n${body}`)
  const { concerns, lists } = await push(['topic'])
  expect(concerns).toEqual([])
  expect(lists?.[1]?.label).toBe('Commits, the latest of 55')
  expect(lists?.[1]?.items).toHaveLength(50)
})

test.each([false, true])(
  'with an empty pack, the server tells forward from back (filter: %s)',
  async (canFilter) => {
    const { git, commit, push, server, onServer } = makeRepositories()
    onServer('config', 'uploadpack.allowFilter', String(canFilter))
    commit('One')
    commit('Two')
    git('push', server, 'HEAD:refs/heads/other')
    expect((await push(['--force', 'main:topic'])).concerns).toEqual([FORCES])
    const { concerns, lists, contents } = await push(['topic'])
    expect(concerns).toEqual([])
    expect(lists?.[1]).toEqual({
      label: 'Commits from other branches on the server',
      items: ['Two', 'One'].map((subject) => ({ text: expect.stringContaining(subject) })),
    })
    expect(contents?.commitCount).toBe(0)
  },
)

test('a push may force if the server does not hand out the commits in between', async () => {
  const { git, commit, push, server, onServer } = makeRepositories()
  const middle = commit('One')
  commit('Two')
  git('push', server, 'HEAD:refs/heads/other')
  expect((await push([`${middle}:topic`])).concerns?.[0]).toMatch(/^It may force topic/)
  onServer('config', 'uploadpack.allowReachableSHA1InWant', 'true')
  expect((await push([`${middle}:topic`])).concerns).toEqual([])
})

test('a new branch and new tags raise no concern, also from the middle of the history', async () => {
  const { git, commit, push, server } = makeRepositories()
  const middle = commit('One')
  commit('Two')
  git('push', server, 'topic')
  git('switch', '-c', 'größe', middle)
  commit('Aside')
  git('tag', '-m', 'First', 'v1')
  git('tag', 'light', middle)
  const { concerns, lists } = await push(['größe', 'v1', 'light'])
  expect(concerns).toEqual([])
  expect(lists?.[0]?.items.map(({ text }) => text.split(',')[0])).toEqual([
    'branch größe: new',
    'tag v1: new',
    'tag light: new',
  ])
  expect(lists?.[1]?.items).toHaveLength(1)
})

test.each([
  [['topic:main'], 'It changes the default branch, main.'],
  [[':topic'], 'It deletes topic.'],
  [['+topic:refs/tags/v1'], 'It changes the existing tag v1.'],
  [['topic:refs/notes/x'], 'It changes refs/notes/x, which is neither a branch nor a tag.'],
  [['topic:refs/tags/main'], 'It creates main, which git could take for another branch, tag or commit.'],
  [['topic:refs/heads/MAIN'], 'It creates MAIN, which git could take for another branch, tag or commit.'],
  [['topic:refs/heads/HEAD'], 'It creates HEAD, which git could take for another branch, tag or commit.'],
  [['-o', 'repo.private=false', 'topic:new'], expect.stringMatching(/^Its options can/)],
])('git push %j has a concern', async (args, concern) => {
  const { push, onServer } = makeRepositories()
  onServer('tag', 'v1', 'main')
  onServer('config', 'receive.advertisePushOptions', 'true')
  const { concerns, output } = await push(args)
  expect(concerns).toEqual([concern])
  expect(output).toContain('(Drawbridge: The user denied it.)')
})

test('the default branch is the one that the server names, and a push has a concern if it names none', async () => {
  const { commit, push, onServer } = makeRepositories()
  commit('More')
  onServer('symbolic-ref', 'HEAD', 'refs/heads/topic')
  expect((await push(['topic'])).concerns).toEqual(['It changes the default branch, topic.'])
  onServer('symbolic-ref', 'HEAD', 'refs/heads/unborn')
  expect((await push(['topic'])).concerns).toEqual(['The server did not say which branch is its default.'])
})

test('a shallow clone pushes with no concern', async () => {
  const { git, push, home, server } = makeRepositories()
  const shallow = join(home, 'shallow')
  git('clone', '--depth=1', '--branch=topic', `file://${server}`, shallow)
  git('-C', shallow, 'commit', '--allow-empty', '-m', 'More')
  expect((await push(['topic'], shallow)).concerns).toEqual([])
})

test('a push with nothing to do is not judged', async () => {
  const { push } = makeRepositories()
  expect(await push(['topic'])).toEqual({ output: 'Everything up-to-date\n' })
})
