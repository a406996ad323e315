import { execFileSync } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import fs, { readdirSync, readFileSync, statSync } from 'node:fs'
import { syncBuiltinESMExports } from 'node:module'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { expect, onTestFinished, test, vi } from 'vitest'
import { COMMIT, picture, setUp } from './timeline.fixture.ts'
import { Timeline } from './timeline.ts'

const DAY_MS = 86_400_000

test('it holds no credentials, hidden files or files of Drawbridge when all of home is allowed', () => {
  const world = setUp({ a: 'ordinary text', 'my.pem': 'a secret' })
  const { home, paths } = world
  for (const name of ['.ssh/id', '.drawbridge/settings.json']) world.write(`../${name}`, 'a secret')
  world.privacy.folders = [{ path: home, access: 'write', hide: ['*.pem'] }]
  world.folder = home
  world.step('echo more >>my.pem')
  expect(world.leftOut()).toEqual(['changed private shop/my.pem'])
  world.restart()
  const stored = readFileSync(join(paths.data, 'checkpoints.db'))
  expect([stored.includes('ordinary text'), stored.includes('a secret')]).toEqual([true, false])
  world.folder = join(home, '.ssh')
  expect(() => world.review()).toThrow(/never copied/)
})

test('an undo does not write what was stored before it was hidden, until it is no longer hidden', () => {
  const { step, undo, sh, privacy, root } = setUp({ a: 'a', 'my.pem': 'secret', 'keys/deep/id': 'secret' })
  const before = picture(root)
  step('rm -r a my.pem keys')
  privacy.folders = [{ path: root, access: 'write', hide: ['*.pem', 'keys/'] }]
  const { count, problems } = undo()
  expect([count, sh('ls -A')]).toEqual([1, 'a\n'])
  expect(problems).toEqual(
    ['keys', 'keys/deep', 'keys/deep/id', 'my.pem'].map((name) =>
      expect.stringContaining(`${join(root, name)} is hidden now`),
    ),
  )
  privacy.folders = []
  expect([undo().problems, picture(root)]).toEqual([[], before])
})

test('a first pass refuses a folder that is too large', () => {
  expect(() => setUp({ a: '', b: '' }, { entries: 1 }).review()).toThrow(/holds more than 1 file/)
})

test('a change in a long folder stores only a part of its tree anew, and survives a restart', () => {
  const world = setUp(Object.fromEntries(Array.from({ length: 1500 }, (_, index) => [`file${index}`, ''])), {
    settleMs: -1000,
  })
  const size = () => {
    world.restart()
    return statSync(join(world.paths.data, 'checkpoints.db')).size
  }
  const before = picture(world.root)
  world.review()
  const first = size()
  for (const index of [1, 500, 1000])
    world.step(`echo 1 >file${index}; rm file${index + 1}; touch file${index}a`)
  expect(size()).toBeLessThan(first * 1.7)
  world.undo()
  expect(picture(world.root)).toEqual(before)
})

test('a command that is recorded as it runs stays one step, and no pack is copied while it arrives', () => {
  const world = setUp({ '.gitignore': 'dist' }, { ignoredEntries: 2, ignoredFileBytes: 10 })
  const command = { owner: 'a', name: 'A', kind: 'command', title: 'build', paths: null, id: 'one' }
  world.review()
  for (const part of [
    'mkdir -p dist .git/objects/pack; echo 1 | tee log dist/a; echo half of a pack >.git/objects/pack/tmp_pack_1',
    'echo 2 >>log; touch dist/b dist/c',
  ]) {
    world.sh(part)
    world.timeline.catchUp(world.situation([command]))
  }
  expect([world.review().steps.length, world.leftOut()]).toEqual([1, ['added ignored dist']])
  world.restart()
  expect(readFileSync(join(world.paths.data, 'checkpoints.db')).includes('half of a pack')).toBe(false)
})

test('age deletes only reviewed work, and size deletes the oldest and says so', () => {
  const { step, write, timeline, root, review, undo, paths } = setUp({}, { storeBytes: 8_000_000 })
  const versions = [1, 2, 3, 4, 5].map(() => randomBytes(2_200_000))
  const ids = versions.slice(0, 2).map((bytes) => step(() => write('a', bytes)))
  timeline.markReviewed(root, ids[0])
  timeline.prune([], Date.now() + 15 * DAY_MS)
  expect(timeline.overview().projects).toMatchObject([{ unreviewed: 1, hasReviewed: false }])
  expect(review().hasLostSteps).toBe(false)

  for (const bytes of versions.slice(2)) step(() => write('a', bytes))
  timeline.prune([], Date.now())
  expect(readdirSync(join(paths.data, 'checkpoint-files'))).toHaveLength(3)
  expect(review().hasLostSteps).toBe(true)
  undo()
  expect(readFileSync(join(root, 'a')).equals(versions[2])).toBe(true)
})

test('it refuses damaged content, and a later version', () => {
  const { step, undo, paths, read } = setUp({ a: 'good' })
  step('printf new >a')
  const database = new DatabaseSync(join(paths.data, 'checkpoints.db'))
  onTestFinished(() => database.close())
  database.exec("UPDATE objects SET bytes = x'00' WHERE bytes = CAST('good' AS BLOB)")
  expect([undo().problems, read('a')]).toEqual([[expect.stringContaining('damaged')], 'new'])
  database.exec('PRAGMA user_version = 3')
  expect(() => new Timeline(paths)).toThrow(/later Drawbridge/)
})

/** Leaves a store of version 1, whose one checkpoint is of the project as it is now. */
function storeAsEarlierVersion(world) {
  world.review()
  world.timeline.close()
  const database = new DatabaseSync(join(world.paths.data, 'checkpoints.db'))
  const about = JSON.stringify({ id: 'old', folder: world.root, at: 1, cause: 'grant', client: 'Test' })
  database
    .prepare("INSERT INTO checkpoints SELECT 'old', 1, ?, json_object('tree', tree) FROM projects")
    .run(about)
  database.exec(`DROP TABLE files; DROP TABLE projects; DROP TABLE steps; DROP TABLE acts;
    CREATE TABLE seen (path TEXT); PRAGMA user_version = 1; PRAGMA journal_mode = DELETE`)
  database.close()
}

test('an earlier version’s checkpoint survives a crash in the migration, and its undo can be undone after a restart', () => {
  const world = setUp({ a: 'old' })
  storeAsEarlierVersion(world)
  const script = `
    import { DatabaseSync } from 'node:sqlite'
    const { exec } = DatabaseSync.prototype
    DatabaseSync.prototype.exec = function (text) {
      for (const statement of text.split(';')) {
        if (statement.includes('CREATE TABLE acts')) process.kill(process.pid, 'SIGKILL')
        exec.call(this, statement)
      }
    }
    const { Database } = await import(${JSON.stringify(join(import.meta.dirname, 'store/database.ts'))})
    new Database(process.argv[1])`
  const store = join(world.paths.data, 'checkpoints.db')
  expect(() =>
    execFileSync(process.execPath, ['--input-type=module', '-e', script, store], { env: {} }),
  ).toThrow(expect.objectContaining({ signal: 'SIGKILL' }))

  world.timeline = new Timeline(world.paths)
  world.write('a', 'mine')
  world.undo({ scope: { checkpoint: 'old' }, only: () => true })
  expect(world.read('a')).toBe('old')
  world.restart()
  expect(world.timeline.overview().projects).toMatchObject([{ folder: world.root, unreviewed: 1 }])
  world.undo({ scope: { step: world.review().steps[0].id } })
  expect(world.read('a')).toBe('mine')
})

test('an undo that was killed is finished at the next start, and spares what the user wrote meanwhile', () => {
  const world = setUp({ a: 'a', b: 'b', c: 'c', d: 'd' })
  world.sh(COMMIT)
  world.step('rm -rf .git; echo client | tee a b c d new')
  const script = `
    import fs from 'node:fs'
    import { syncBuiltinESMExports } from 'node:module'
    const { renameSync } = fs
    fs.renameSync = (from, to) => (to.endsWith('/b') ? process.kill(process.pid, 'SIGKILL') : renameSync(from, to))
    syncBuiltinESMExports()
    const { Timeline } = await import(${JSON.stringify(join(import.meta.dirname, 'timeline.ts'))})
    const [paths, situation, order] = JSON.parse(fs.readFileSync(0, 'utf8'))
    new Timeline(paths).undo(situation, order, 'Undo it all')`
  const input = JSON.stringify([world.paths, { ...world.situation(), queue: null }, world.order()])
  expect(() =>
    execFileSync(process.execPath, ['--input-type=module', '-e', script], { input, env: {} }),
  ).toThrow(expect.objectContaining({ signal: 'SIGKILL' }))
  expect(world.sh('cat a b; echo mine >d')).toBe('aclient\n')

  world.restart()
  expect(world.timeline.interrupted()).toEqual([world.root])
  expect(world.timeline.catchUp(world.situation()).finished).toBe('Undo it all')
  expect(world.sh('cat a b c d; git status -s')).toBe('abcmine\n M d\n')
  world.undo({ scope: { step: world.review().steps.find(({ basis }) => basis === 'undo').id } })
  expect(world.sh('cat a new d')).toBe('client\nclient\nmine\n')
})

test('on a full disk, an undo removes nothing, and can be given again', () => {
  const { step, undo, sh } = setUp({ old: 'text' })
  step('mv old new')
  const writing = vi.spyOn(fs, 'writeFileSync').mockImplementation(() => {
    throw Object.assign(new Error('ENOSPC'), { code: 'ENOSPC' })
  })
  const mend = () => {
    writing.mockRestore()
    syncBuiltinESMExports()
  }
  onTestFinished(mend)
  syncBuiltinESMExports()
  expect(undo().problems).toEqual([
    expect.stringContaining('disk is full'),
    expect.stringContaining('disk is full'),
  ])
  mend()
  expect(sh('ls -A')).toBe('new\n')
  expect([undo().problems, sh('ls -A')]).toEqual([[], 'old\n'])
})

test('a lasting act gets its outcome, repeats are counted by outcome, and a reviewed act stays away', () => {
  const { timeline } = setUp()
  const act = { kind: 'unconfined', lines: ['deploy'], who: 'Test', summary: 'run a command', at: 1 }
  for (const status of ['Done', 'Exit 1', 'Done', undefined]) {
    timeline.addAct(act)
    if (status) timeline.endAct(act, status)
  }
  const listed = timeline.acts()
  expect(listed.map(({ status, count }) => `${status} ${count}`)).toEqual([
    'undefined 1',
    'Done 2',
    'Exit 1 1',
  ])
  timeline.clearActs(listed[0].id)
  timeline.endAct(act, 'Done')
  expect(timeline.acts()).toEqual([])
})
