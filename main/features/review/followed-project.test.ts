import { expect, onTestFinished, test, vi } from 'vitest'
import { COPY_EVERY_MS, FollowedProject, WAIT_MS } from './followed-project.ts'
import { isUpload, lastingIn } from './lasting.ts'
import { Projects } from './projects.ts'
import { loadListingAddon } from './scan/listing.ts'
import { setUp } from './timeline.fixture.ts'

const writer = (kind, more = {}) => ({ owner: 'a', name: 'A', kind, title: kind, paths: null, ...more })

/** The real timeline, behind a thread that the test can hold up or break. */
function follow() {
  const world = setUp({ a: 'a' })
  const parts = {
    addon: loadListingAddon(world.paths.native),
    circumstances: () => ({ privacy: world.privacy, now: Date.now() }),
    ...{ onCaughtUp: vi.fn(), onLate: vi.fn(), onFailure: vi.fn() },
    before: async () => undefined,
    thread: {
      call: (method, ...parameters) => parts.before().then(() => world.timeline[method](...parameters)),
    },
  }
  const project = new FollowedProject(parts, world.root)
  onTestFinished(() => project.close())
  const steps = async () => {
    const review = await project.inTurn(async () => world.timeline.review({ folder: world.root }))
    return review.steps.map(({ author, basis, paths }) => `${author} ${basis} ${paths}`).reverse()
  }
  return { ...world, parts, project, steps }
}

test.skipIf(process.platform !== 'linux')('a command that changes nothing waits for nothing', async () => {
  const { project, write } = follow()
  const [first, second] = [writer('command'), writer('command')]
  await project.begin(first)
  await project.end(first)
  expect([project.begin(second), project.end(second)]).toEqual([undefined, undefined])
  write('a', 'changed')
  const waiting = project.begin(first)
  expect(waiting).toBeInstanceOf(Promise)
  await waiting
})

test('each change goes to the surest of those who could write it', async () => {
  const { project, write, steps, root } = follow()
  const [run, command] = [writer('run', { paths: [`${root}/sub`] }), writer('command')]
  const rival = writer('command', { owner: 'b', name: 'B' })
  await project.begin(run)
  for (const name of ['sub/by-run', 'beside-run']) write(name, '')
  await project.begin(command)
  write('by-command', '')
  await project.begin(rival)
  write('by-either', '')
  await Promise.all([rival, command, run].map((each) => project.end(each)))
  write('sub/afterwards', '')
  expect(await steps()).toEqual([
    'unknown run sub/by-run',
    'user idle beside-run',
    'client command by-command',
    'unknown several by-either',
    'user idle sub/afterwards',
  ])
})

test('a slow pass holds the client only so long, and what it finds has no known author', async () => {
  const { project, parts, write, steps } = follow()
  await steps()
  vi.useFakeTimers()
  onTestFinished(() => vi.useRealTimers())
  const slow = Promise.withResolvers()
  parts.before = () => slow.promise
  write('mine', '')
  const [command, proceed] = [writer('command'), vi.fn()]
  void project.begin(command).then(proceed)
  await vi.advanceTimersByTimeAsync(WAIT_MS - 1)
  expect(proceed).not.toHaveBeenCalled()
  await vi.advanceTimersByTimeAsync(1)
  expect([proceed, parts.onLate].map(({ mock }) => mock.calls.length)).toEqual([1, 1])
  write('theirs', '')
  expect(project.end(command)).toBeUndefined()
  slow.resolve()
  expect(await steps()).toEqual(['unknown gap mine,theirs'])
})

test.skipIf(process.platform !== 'linux')(
  'a long command is one step, but what the user saves during it and it then overwrites can be brought back',
  async () => {
    const { project, write, steps, undo, review, read } = follow()
    await steps()
    vi.useFakeTimers()
    onTestFinished(() => vi.useRealTimers())
    const command = writer('command', { id: 'one' })
    await project.begin(command)
    for (const [name, text] of [
      ['built', ''],
      ['a', 'mine'],
      ['more', ''],
    ]) {
      write(name, text)
      await vi.advanceTimersByTimeAsync(COPY_EVERY_MS)
    }
    write('a', 'formatted')
    await project.end(command)
    expect(await steps()).toEqual(['client command a,built,more', 'client command a'])
    undo({ scope: { step: review().steps[0].id } })
    expect(read('a')).toBe('mine')
  },
)

test('no client starts before the first checkpoint, unless that has failed', async () => {
  const { parts, root, home, write, timeline } = follow()
  const projects = new Projects({
    ...parts,
    settings: { folders: [], changed: { on: vi.fn() } },
    ...{ taskFolders: { open: () => [] }, clients: new Map(), keychain: { secrets: [] } },
  })
  vi.useFakeTimers()
  onTestFinished(() => projects.close().then(() => vi.useRealTimers()))
  const slow = Promise.withResolvers()
  parts.before = () => slow.promise
  const command = writer('command', { paths: [root] })
  const refusal = projects.begin(command).catch((error) => error)
  await vi.advanceTimersByTimeAsync(WAIT_MS)
  expect(await refusal).toMatchObject({
    code: 'unavailable',
    message: expect.stringContaining('still taking'),
  })
  write('mine', '')
  slow.resolve()
  const end = await projects.begin(command)
  write('a', 'theirs')
  await end()
  expect(timeline.review({ folder: root }).steps).toMatchObject([{ author: 'client', paths: ['a'] }])

  parts.before = () => Promise.reject(new Error('The disk is full.'))
  await projects.begin(writer('command', { paths: [`${home}/other`] }))
  expect(parts.onFailure).toHaveBeenCalledOnce()
})

test('a failed pass is reported once, and the changes behind it are not called the user’s', async () => {
  const { project, parts, write, steps } = follow()
  await steps()
  write('mine', '')
  parts.before = () => Promise.reject(new Error('The disk is full.'))
  const command = writer('command')
  await project.begin(command)
  write('theirs', '')
  await project.end(command)
  expect(parts.onFailure).toHaveBeenCalledOnce()
  parts.before = async () => undefined
  expect(await steps()).toEqual(['unknown gap mine,theirs'])
})

const contents = {
  updates: [{ ref: 'refs/heads/x', effect: 'adds' }],
  commits: [{ id: 'abcdef012', subject: 'Fix' }],
}

test.each([
  [
    'git',
    { kind: 'git', use: { kind: 'push', contents } },
    { kind: 'push', lines: ['refs/heads/x: adds', 'abcdef0 Fix'] },
  ],
  ['credential', { kind: 'credential', use: { kind: 'write' } }, { kind: 'request', lines: [] }],
  ['credential', { kind: 'credential', use: { kind: 'read' } }, null],
  ['pty_write', { kind: 'typing', confined: false }, { kind: 'unconfined', lines: [] }],
  ['shell_exec', { kind: 'command', confined: true }, null],
  ['browser_act', { kind: 'site' }, { kind: 'browser', lines: [] }],
  ['browser_snapshot', { kind: 'site' }, null],
  ['gui_act', { kind: 'app' }, { kind: 'desktop', lines: [] }],
])('what cannot be taken back: %s %j', (tool, plan, lasting) => {
  expect(lastingIn(tool, plan)).toEqual(lasting)
})

test('a child server’s tool is listed unless it only reads, and a tunnel if it mostly sent', () => {
  const kindOf = (mayWrite) => lastingIn('mail__send', { kind: 'server-tool' }, mayWrite)?.kind
  expect([true, false].map(kindOf)).toEqual(['server', undefined])
  const connections = [
    ['example.com', 50_000, 6000],
    ['example.com', 50_000, 900_000],
    ['example.com', 2000, 100],
    ['127.0.0.1', 50_000, 100],
  ].map(([host, sent, received]) => ({ host, sent, received }))
  expect(connections.map(isUpload)).toEqual([true, false, false, false])
})
