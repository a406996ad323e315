import { execFileSync } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import * as fc from 'fast-check'
import { describe, expect, onTestFinished, test } from 'vitest'
import { picture, setUp } from './checkpoints.fixture.ts'

const COMMIT =
  'git init -q . && git add -A && git -c user.name=T -c user.email=t@example.com commit -qm first'

describe('a review', () => {
  test('shows edits, new and deleted files, modes and links', () => {
    const { take, sh, review, checkpoints } = setUp({
      'a.txt': 'one\ntwo\n',
      'gone/b': 'b',
      run: '',
      same: 's',
    })
    const id = take()
    sh('echo three >>a.txt; rm -r gone; chmod 755 run; touch same; mkdir empty; ln -s /nowhere link')
    const { changes } = review(id)
    expect(changes.map(({ path, status, note }) => [path, status, note])).toEqual([
      ['a.txt', 'changed', null],
      ['empty', 'added', 'A folder'],
      ['gone/b', 'deleted', null],
      ['link', 'added', 'A symbolic link'],
      ['run', 'changed', expect.stringMatching(/^Mode 6\d\d to 755$/)],
    ])
    expect(checkpoints.diff('a.txt', changes[0].before, changes[0].after).diff).toContain(' two\n+three\n')
  })

  test('sees a deep edit that keeps the size and the modification time', async () => {
    const { take, sh, changes, root } = setUp({ 'a/b/c': 'old', 'a/d': 'd' }, { settleMs: 30 })
    await expect.poll(() => Date.now() - statSync(join(root, 'a/d')).ctimeMs).toBeGreaterThan(60)
    const id = take()
    expect(changes(id)).toEqual([])
    sh('cp -p a/b/c ../time; printf new >a/b/c; touch -r ../time a/b/c')
    await expect.poll(() => Date.now() - statSync(join(root, 'a/b/c')).ctimeMs).toBeGreaterThan(60)
    expect(changes(id)).toEqual(['changed a/b/c'])
  })

  test('is not fooled by edited or new ignore rules', () => {
    const { take, sh, changes, leftOut } = setUp({
      '.gitignore': '\uFEFFdist/\r\n*.log\r\n!keep.log\r\n',
      'dist/x': '',
      'a.log': '',
      'keep.log': '',
      'src/a': 'a',
    })
    const id = take()
    sh(
      'echo src >>.gitignore; echo b >src/a; echo c >src/c; mkdir new; echo "*" >new/.gitignore; touch new/d b.log; echo e >a.log; rm keep.log',
    )
    expect(changes(id)).toEqual([
      'changed .gitignore',
      'deleted keep.log',
      'added new/.gitignore',
      'added new/d',
      'changed src/a',
      'added src/c',
    ])
    expect(leftOut(id)).toEqual(['changed ignored a.log', 'added ignored b.log', 'same ignored dist'])
  })

  test('follows the rules of the repository above, unless they ignore the folder itself', () => {
    const { take, leftOut, root } = setUp({
      '.git/info/exclude': '*.o',
      '.gitignore': 'tmp',
      'lib/a.o': '',
      'lib/tmp/b': '',
      'tmp/c.o': '',
    })
    expect(leftOut(take({ folder: join(root, 'lib') }))).toEqual(['same ignored a.o', 'same ignored tmp'])
    expect(leftOut(take({ folder: join(root, 'tmp') }))).toEqual([])
  })

  test('names pipes, large files and names that are not UTF-8 as left out', () => {
    const { take, sh, leftOut, root } = setUp({ big: 'x'.repeat(101) }, { fileBytes: 100 })
    const id = take()
    sh('mkfifo pipe; rm big')
    writeFileSync(Buffer.concat([Buffer.from(`${root}/`), Buffer.of(0xff)]), '')
    expect(leftOut(id)).toEqual(['deleted large big', 'added special pipe', 'added name \uFFFD (ff)'])
  })

  test('covers what git tracks in spite of a rule, even once it is untracked', () => {
    const { take, sh, changes, leftOut, restore, checkpoints } = setUp({
      '.gitignore': 'dist\n*.log',
      'a.log': 'a',
      'dist/é/kept': 'k',
      'dist/other': '',
    })
    sh('git init -q .')
    const earlier = take()
    sh('git add -fN a.log; git add -f dist/é/kept')
    const id = take()
    checkpoints.delete(earlier)
    sh('rm .git/index a.log; echo new >dist/é/kept')
    expect(changes(id)).toEqual(['deleted a.log', 'changed dist/é/kept'])
    expect(leftOut(id)).toEqual(['same git .git', 'same ignored dist/other'])
    const { undoId } = restore(id)
    expect(sh('cat a.log dist/é/kept')).toBe('ak')
    restore(undoId)
    expect(sh('cat dist/é/kept')).toBe('new\n')
  })

  test('says when a repository that is too large to keep was emptied, and not when it gained a commit', () => {
    const { take, sh, leftOut } = setUp({ a: 'a' }, { historyBytes: 10 })
    sh('git init -q .')
    const id = take()
    sh(COMMIT)
    expect(leftOut(id)).toEqual(['same git .git'])
    sh('rm -rf .git/HEAD .git/objects .git/refs')
    expect(leftOut(id)).toEqual(['changed git .git'])
  })

  test('cuts a huge diff, and says so', () => {
    const { take, write, review, checkpoints } = setUp()
    const id = take()
    write('huge', 'a line\n'.repeat(200_000))
    const { diff, isCut } = checkpoints.diff('huge', null, review(id).changes[0].after)
    expect([diff.length, isCut]).toEqual([200_000, true])
  })
})

describe('a restore', () => {
  const name = fc
    .array(fc.constantFrom('a', 'b', 'é\n*'), { minLength: 1, maxLength: 3 })
    .map((parts) => parts.join('/'))
  const steps = fc.array(
    fc.tuple(
      fc.constantFrom('file', 'folder', 'link', 'delete'),
      name,
      fc.uint8Array({ maxLength: 3 }),
      fc.constantFrom(0o700, 0o755, 0o750),
    ),
    { maxLength: 10 },
  )

  test('brings back any tree exactly, and its undo brings back the one that it replaced', async () => {
    const { take, restore, root, home, changes } = setUp()
    const apply = ([kind, name, bytes, mode]) => {
      const path = join(root, name)
      try {
        rmSync(path, { recursive: true, force: true })
        mkdirSync(join(path, '..'), { recursive: true })
      } catch {
        return
      }
      if (kind === 'link') symlinkSync(join(home, `nowhere${bytes.length}`), path)
      if (kind === 'file') writeFileSync(path, bytes, { mode })
      if (kind === 'folder') mkdirSync(path, { mode })
    }
    const property = fc.property(steps, steps, (first, second) => {
      first.forEach(apply)
      const [before, id] = [picture(root), take()]
      second.forEach(apply)
      const after = picture(root)
      const { undoId, problems } = restore(id)
      expect([picture(root), problems, changes(id)]).toEqual([before, [], []])
      if (undoId) restore(undoId)
      expect(picture(root)).toEqual(after)
    })
    await fc.assert(property, { seed: 8, numRuns: 80 })
  })

  test('of one file leaves the others, and so does its undo', () => {
    const { take, sh, restore, changes } = setUp({ 'a/b/c': 'c', 'a/b/d': 'd', e: 'e' })
    const id = take()
    sh('rm -r a; echo changed >e')
    const { undoId, count } = restore(id, { path: 'a/b/c' })
    expect([count, changes(id)]).toEqual([1, ['deleted a/b/d', 'changed e']])
    sh('echo later >f')
    restore(undoId)
    expect(changes(id)).toEqual(['deleted a/b/c', 'deleted a/b/d', 'changed e', 'added f'])
  })

  test('works after the folder itself was removed, in another run of the app', () => {
    const { take, root, open, situation } = setUp({ 'ro/a': 'a', empty: '' })
    chmodSync(join(root, 'ro'), 0o555)
    const [before, id] = [picture(root), take()]
    chmodSync(join(root, 'ro'), 0o755)
    rmSync(root, { recursive: true })
    const later = open()
    later.restore({ id }, situation)
    later.close()
    expect(picture(root)).toEqual(before)
  })

  test.each(['"$PWD"', '.git', '.git/[HIilor]*'])('brings back the history after rm -rf %s', (what) => {
    const { take, sh, restore, changes, checkpoints } = setUp({ a: 'a' }, { fileBytes: 100 })
    sh(`${COMMIT}; git gc -q; touch .git/index.lock`)
    const id = take()
    checkpoints.delete(take())
    sh(`rm -rf ${what}`)
    expect(changes(id)).toContain('deleted .git')
    expect([restore(id).problems, changes(id)]).toEqual([[], []])
    expect(sh('git fsck; git add -A; git status --short; git log --format=%s')).toBe('first\n')
  })

  test('puts no history where a link in place of .git leads', () => {
    const { take, sh, restore, home } = setUp({ a: 'a' })
    sh(COMMIT)
    const id = take()
    sh('rm -rf .git; mkdir ../out; ln -s ../out .git')
    restore(id)
    expect(picture(join(home, 'out'))).toEqual([])
  })

  test('reopens a folder that was closed, and fills one that was made read-only', () => {
    const { take, restore, root, home, write, changes } = setUp({ 'closed/a': 'a', 'ro/b': 'b' })
    // Permissions do not bind root.
    if (process.getuid() === 0) {
      execFileSync('chown', ['-R', '65534', home])
      process.seteuid(65534)
      onTestFinished(() => process.seteuid(0))
    }
    const [before, id] = [picture(root), take()]
    for (const name of ['closed/a', 'ro/b', 'ro/c']) write(name, 'changed')
    chmodSync(join(root, 'closed'), 0)
    chmodSync(join(root, 'ro'), 0o555)
    expect(restore(id).problems).toEqual([expect.stringContaining('only its mode was restored')])
    expect(changes(id)).toEqual(['changed closed/a'])
    restore(id)
    expect(picture(root)).toEqual(before)
  })

  test('writes through no symlink and no hard link', () => {
    const { take, sh, restore, home, root } = setUp({ 'src/a': 'a', b: 'b', c: 'c' })
    const [before, id] = [picture(root), take()]
    sh(
      'mkdir ../out; echo mine | tee ../out/a ../out/b ../out/c; rm -r src b c; ln -s ../out src; ln -s ../out/b b; ln ../out/c c',
    )
    const outside = picture(join(home, 'out'))
    restore(id, { path: 'src/a' })
    restore(id)
    expect([picture(root), picture(join(home, 'out'))]).toEqual([before, outside])

    sh('cd ..; mv shop moved; ln -s out shop')
    expect(() => restore(id)).toThrow(/symlink/)
    expect(picture(join(home, 'out'))).toEqual(outside)
  })

  test('runs nothing that a repository configures, converts no bytes, and leaves git’s state alone', () => {
    const { take, sh, restore, changes, root, home } = setUp({
      '.gitattributes': '* text eol=lf filter=x ident\n',
      a: '$Id$\r\n',
      'inner/b': 'b',
    })
    sh(
      `(cd inner; ${COMMIT}); ${COMMIT}; for key in filter.x.clean filter.x.smudge core.fsmonitor; do git config $key 'touch ~/ran; cat'; done`,
    )
    const [before, id] = [picture(root), take()]
    sh('echo x >a; echo y >inner/b')
    expect(changes(id)).toEqual(['changed a', 'changed inner/b'])
    restore(id)
    expect([picture(root), existsSync(join(home, 'ran'))]).toEqual([before, false])
  })

  test('never deletes what the checkpoint left out, nor a large file unless that was accepted', () => {
    const { take, sh, restore, write, changes, root } = setUp(
      { '.gitignore': '.env', '.env': 'x', shrinks: 'x'.repeat(200), grows: 'g' },
      { fileBytes: 100 },
    )
    const id = take()
    sh('echo small >shrinks; rm .gitignore; mkdir new; touch new/.env')
    write('grows', 'x'.repeat(200))
    expect(restore(id).problems).toEqual([
      expect.stringContaining('new stays'),
      expect.stringContaining('grows is too large'),
    ])
    expect(sh('cat .env shrinks new/.env')).toBe('xsmall\n')
    restore(id, { path: 'grows', acceptsLoss: true })
    expect([readFileSync(join(root, 'grows'), 'utf8'), changes(id)]).toEqual(['g', ['added new']])
  })

  test('still works when the folder was flooded past the limits of a checkpoint', () => {
    const { take, sh, restore } = setUp({ a: 'a' }, { entries: 5, scanBytes: 20 })
    const id = take()
    sh('echo b >a; for n in 1 2 3 4 5 6 7 8 9; do echo flood$n >f$n; done')
    expect(() => take()).toThrow(/holds more than 5 files/)
    restore(id)
    expect(sh('cat a')).toBe('a')
  })
})

describe('the store', () => {
  test('holds no credentials, hidden files or files of Drawbridge when all of home is granted', () => {
    const { take, write, home, leftOut, situation, paths } = setUp({
      a: 'ordinary text',
      'my.pem': 'a secret',
    })
    for (const name of ['.ssh/id', '.drawbridge/settings.json']) write(`../${name}`, 'a secret')
    situation.privacy.folders = [{ path: home, access: 'write', hide: ['*.pem'] }]
    expect(leftOut(take({ folder: home }))).toEqual([
      'same private .drawbridge',
      'same private .ssh',
      'same private shop/my.pem',
    ])
    const stored = readFileSync(join(paths.data, 'checkpoints.db'))
    expect([stored.includes('ordinary text'), stored.includes('a secret')]).toEqual([true, false])
    expect(() => take({ folder: join(home, '.ssh') })).toThrow(/never copied/)
  })

  test('drops none by an age that only the system clock gives it', () => {
    const { take, checkpoints, situation } = setUp({})
    const at = Date.now() - 400 * 86_400_000
    Object.defineProperty(situation, 'time', { value: { earliest: at, latest: Date.now() } })
    take({ at })
    take()
    expect(checkpoints.list()).toHaveLength(2)
  })

  test('drops the oldest beyond its size and age, but none in use', () => {
    const { take, write, checkpoints, situation, paths, restore, root } = setUp({}, { storeBytes: 400_000 })
    const ids = () => checkpoints.list().map(({ id }) => id)
    take({ at: Date.now() - 15 * 86_400_000 })
    const first = randomBytes(100_000)
    write('a', first)
    situation.inUse = [take()]
    expect(ids()).toEqual(situation.inUse)
    const later = [1, 2, 3, 4].map(() => {
      write('a', randomBytes(100_000))
      return take()
    })
    expect(ids()).toEqual([later[3], later[2], ...situation.inUse])
    expect(statSync(join(paths.data, 'checkpoints.db')).size).toBeLessThan(400_000)
    restore(situation.inUse[0])
    expect(readFileSync(join(root, 'a')).equals(first)).toBe(true)
  })

  test('refuses damaged content, and a later version', () => {
    const { take, write, restore, open, paths, sh } = setUp({ a: 'good' })
    const id = take()
    write('a', 'new')
    const database = new DatabaseSync(join(paths.data, 'checkpoints.db'))
    database.exec("UPDATE objects SET bytes = x'00' WHERE bytes = CAST('good' AS BLOB)")
    expect([restore(id).problems, sh('cat a')]).toEqual([[expect.stringContaining('damaged')], 'new'])
    database.exec('PRAGMA user_version = 2')
    database.close()
    expect(open).toThrow(/later Drawbridge/)
  })
})
