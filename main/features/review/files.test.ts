import { execFileSync } from 'node:child_process'
import {
  chmodSync,
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs'
import { join } from 'node:path'
import * as fc from 'fast-check'
import { describe, expect, onTestFinished, test } from 'vitest'
import { COMMIT, picture, setUp } from './timeline.fixture.ts'

const numbers = (count) => Array.from({ length: count }, (_, index) => `${index + 1}\n`).join('')

describe('a review', () => {
  test('shows edits, new and deleted files, modes, links and renames', () => {
    const { step, review, timeline } = setUp({
      'a.txt': 'one\ntwo\n',
      'gone/b': 'b',
      old: 'o',
      run: '',
      same: 's',
    })
    step(
      'echo three >>a.txt; rm -r gone; chmod 755 run; touch same; mkdir empty; ln -s /nowhere link; mv old new',
    )
    const { rows } = review()
    expect(rows.map(({ path, status, notes }) => [path, status, ...notes])).toEqual([
      ['a.txt', 'changed'],
      ['empty', 'added', 'A folder'],
      ['gone/b', 'deleted'],
      ['link', 'added', 'A symbolic link'],
      ['new', 'added', 'Moved from old'],
      ['old', 'deleted', 'Moved to new'],
      ['run', 'changed', expect.stringMatching(/^Mode 6\d\d to 755$/)],
    ])
    expect(timeline.diff('a.txt', rows[0].before, rows[0].after).diff).toContain(' two\n+three\n')
  })

  test('names the author of each change, and gives a file tool only its own paths', () => {
    const { step, sh, rows, review, root } = setUp({ a: 'a' })
    step('echo 1 >by-command')
    sh('echo 2 >by-user')
    step('mkdir d; echo 3 >d/by-tool; echo 4 >meanwhile', { kind: 'edit', paths: [join(root, 'd/by-tool')] })
    step('echo 5 >by-job', { kind: 'job' })
    expect(rows()).toEqual([
      'client added by-command',
      'client added d/by-tool',
      'user added by-user',
      'user added meanwhile',
      'unknown added by-job',
    ])
    expect(review().steps.map(({ basis, paths }) => `${basis} ${paths}`)).toEqual([
      'job by-job',
      'idle meanwhile',
      'edit d/by-tool',
      'idle by-user',
      'command by-command',
    ])
  })

  test.each([
    ['with watches', {}],
    ['without watches', { watches: 1 }],
  ])(
    'sees a deep edit that keeps the size and the time, and edits in a renamed folder, %s',
    (_how, limits) => {
      const { step, rows } = setUp({ 'a/b/c': 'old', 'a/d': 'd' }, limits)
      const edit = step('cp -p a/b/c ../time; printf new >a/b/c; touch -r ../time a/b/c')
      expect(rows({ step: edit })).toEqual(['client changed a/b/c'])
      step('mv a z; mkdir -p a/b')
      const later = step('echo 1 >z/b/c; echo 2 >a/b/e')
      expect(rows({ step: later })).toEqual(['client added a/b/e', 'client changed z/b/c'])
    },
  )

  test('looks at nothing but what the queue reports, until an undo looks at everything', () => {
    const { step, sh, rows, undo, read } = setUp({ 'a/linked': 'old\n' })
    sh('ln a/linked ../outside')
    step('echo client >a/linked')
    sh('echo mine >../outside')
    expect(rows()).toEqual(['client changed a/linked'])
    expect([undo().problems, read('a/linked')]).toEqual([
      [expect.stringContaining('since it was shown')],
      'mine\n',
    ])
  })

  test('loses no change when the queue runs over', () => {
    const { step, rows, write, root } = setUp({ 'a/last': '', busy0: '', busy1: '' })
    step(() => {
      for (let count = 0; count < 17_000; count++) closeSync(openSync(`${root}/busy${count % 2}`, 'a'))
      write('a/last', 'changed')
    })
    expect(rows()).toContain('client changed a/last')
  })

  test('keeps small ignored files, lists large ones, and leaves caches out', () => {
    const files = {
      '.gitignore': '\uFEFFdist/\r\n.env\r\nnode_modules\r\n',
      '.env': 'key',
      'dist/data.db': 'rows',
    }
    const { step, rows, leftOut, undo, read } = setUp(
      { ...files, 'dist/big': numbers(50) },
      { ignoredFileBytes: 100 },
    )
    step(`echo x | tee .env dist/data.db dist/big; mkdir -p node_modules/a .pytest_cache/v
      echo '*' >.pytest_cache/.gitignore; touch node_modules/a/b .pytest_cache/v/c`)
    expect(rows()).toEqual(['client changed .env', 'client changed dist/big', 'client changed dist/data.db'])
    expect(leftOut()).toEqual(['added ignored .pytest_cache', 'added ignored node_modules'])
    expect(undo().problems).toEqual([expect.stringContaining('dist/big: There is no copy')])
    expect(['.env', 'dist/data.db', 'dist/big'].map(read)).toEqual(['key', 'rows', 'x\n'])
  })

  test('is not fooled by new ignore rules, and covers what git tracks in spite of one', () => {
    const files = { '.gitignore': 'target', 'src/a': 'a', 'src/b': '', 'target/é/kept': 'k' }
    const { step, sh, rows } = setUp(files, { ignoredEntries: 1 })
    sh('git init -q .; git add -f target')
    step('echo src >>.gitignore; echo "*" >src/.gitignore; echo new | tee src/a target/é/kept')
    expect(rows()).toEqual([
      'client changed .gitignore',
      'client added src/.gitignore',
      'client changed src/a',
      'client changed target/é/kept',
    ])
  })

  test('follows the rules of the repository above, unless they ignore the folder itself', () => {
    const world = setUp({ '.git/info/exclude': 'target', '.gitignore': 'tmp', 'lib/a': '', 'tmp/a': '' })
    for (const [name, leftOut] of [
      ['lib', ['added ignored target']],
      ['tmp', []],
    ]) {
      world.folder = join(world.root, name)
      world.step(`mkdir ${name}/target`)
      expect(world.leftOut()).toEqual(leftOut)
    }
  })

  test('names pipes and names that are not UTF-8 as left out', () => {
    const { step, sh, leftOut, root } = setUp()
    step(() => {
      sh('mkfifo pipe')
      writeFileSync(Buffer.concat([Buffer.from(`${root}/`), Buffer.of(0xff)]), '')
    })
    expect(leftOut()).toEqual(['added special pipe', 'added name \uFFFD (ff)'])
  })

  test('cuts a huge diff, and says so', () => {
    const { step, write, review, timeline } = setUp()
    step(() => write('huge', 'a line\n'.repeat(200_000)))
    const { diff, isCut } = timeline.diff('huge', null, review().rows[0].after)
    expect([diff.length, isCut]).toEqual([200_000, true])
  })
})

describe('an undo', () => {
  const name = fc
    .array(fc.constantFrom('a', 'b', 'é\n*'), { minLength: 1, maxLength: 3 })
    .map((parts) => parts.join('/'))
  const edits = fc.array(
    fc.tuple(
      fc.constantFrom('file', 'folder', 'link', 'delete'),
      name,
      fc.uint8Array({ maxLength: 3 }),
      fc.constantFrom(0o700, 0o755, 0o750),
    ),
    { maxLength: 8 },
  )

  test('brings back any tree exactly, and its own undo brings back the one that it replaced', async () => {
    const { step, undo, carryOut, root, home, rows, timeline } = setUp()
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
    const property = fc.property(edits, fc.array(edits, { maxLength: 3 }), (first, steps) => {
      timeline.markReviewed(
        root,
        step(() => writeFileSync(join(root, 'start'), `${Math.random()}`)),
      )
      first.forEach(apply)
      const before = picture(root)
      for (const each of steps) step(() => each.forEach(apply))
      const after = picture(root)
      const { redo, problems } = undo()
      expect([picture(root), problems, rows()]).toEqual([before, [], []])
      if (redo) carryOut(redo)
      expect(picture(root)).toEqual(after)
    })
    await fc.assert(property, { seed: 8, numRuns: Number(process.env.RUNS ?? 60) })
  })

  test('takes only what was listed and ticked, and merges with what the user wrote since', () => {
    const { step, sh, order, carryOut, read, rows } = setUp({
      both: `\uFEFF${numbers(9).replaceAll('\n', '\r\n')}`,
    })
    step('sed -i s/2/client/ both; mkdir new; echo 1 >new/ticked; echo 2 >unticked')
    sh('sed -i s/8/mine/ both; echo mine >new/mine')
    const ticked = order({ only: ({ group, path }) => group !== 'user' && path !== 'unticked' })
    step('echo 3 >later')
    expect(carryOut(ticked)).toMatchObject({ count: 2, problems: [] })
    expect(read('both')).toBe(`\uFEFF${numbers(9).replace('8', 'mine').replaceAll('\n', '\r\n')}`)
    expect(sh('ls new unticked later')).toBe('later\nunticked\n\nnew:\nmine\n')
    expect(rows().filter((row) => row.startsWith('client'))).toEqual([
      'client added later',
      'client added unticked',
    ])
  })

  test('shows a conflict, and overwrites only on the user’s order', () => {
    const { step, sh, review, undo, carryOut, read } = setUp({ a: '__proto__\nold\n', binary: '\0old' })
    step('sed -i s/old/client/ a binary')
    sh('sed -i s/client/mine/ a binary')
    expect(review().rows[0].conflict.lines).toBe('<<<<<<< now\nmine\n=======\nold\n>>>>>>> before\n')
    expect(undo()).toMatchObject({ count: 0, problemCount: 2, redo: null })
    const { redo } = undo({ overwrites: true })
    expect(['a', 'binary'].map(read)).toEqual(['__proto__\nold\n', '\0old'])
    carryOut(redo)
    expect(['a', 'binary'].map(read)).toEqual(['__proto__\nmine\n', '\0mine'])
  })

  test('refuses a file that changed since it was shown, and so does its own undo', () => {
    const { step, sh, order, carryOut, undo, read } = setUp({ a: numbers(9) })
    const refusal = { count: 0, problems: [expect.stringContaining('has changed since it was shown')] }
    step('sed -i s/1/client/ a')
    const shown = order()
    sh('echo mine >>a')
    expect(carryOut(shown)).toMatchObject(refusal)
    const { redo } = undo()
    sh('echo more >>a')
    expect(carryOut(redo)).toMatchObject(refusal)
    expect(read('a')).toBe(`${numbers(9)}mine\nmore\n`)
  })

  test('takes one step, all after a step, or one hunk', () => {
    const { step, undo, read, review, timeline } = setUp({ a: numbers(40) })
    const [first, second] = [1, 10, 20, 30, 40].map((line) => step(`sed -i ${line}s/$/x/ a`))
    const marked = () => read('a').match(/\d+x/g)?.join()
    undo({ scope: { step: second } })
    expect(marked()).toBe('1x,20x,30x,40x')
    const [{ before, after }] = review().rows
    expect(timeline.diff('a', before, after).diff).toContain('@@ -27,7 +27,7 @@')
    undo({ hunk: { before: [27, 7], after: [27, 7] } })
    expect(marked()).toBe('1x,20x,40x')
    undo({ scope: { after: first } })
    expect(marked()).toBe('1x')
  })

  test('that was done does not take the same file again when the user has made it', () => {
    const { step, sh, undo, rows } = setUp()
    step('echo same >a')
    undo()
    sh('echo same >a')
    expect(rows()).toEqual(['user added a'])
  })

  test.each(['data', '/server/data'])(
    'of a rename moves back hidden and large files, and the ignored %s',
    (rule) => {
      const files = {
        '.gitignore': `.env\n${rule}\n`,
        'server/a': 'a',
        'server/.env': 'key',
        'server/my.pem': 'pem',
      }
      const bulk = { 'server/data/1': '', 'server/data/2': '', 'server/large': numbers(99) }
      const { step, sh, undo, carryOut, root, privacy } = setUp(
        { ...files, ...bulk },
        { ignoredEntries: 1, fileBytes: 100 },
      )
      privacy.folders = [{ path: root, access: 'write', hide: ['*.pem'] }]
      sh(COMMIT)
      const work = () => picture(root).filter((line) => !line.startsWith('.git/'))
      const before = work()
      step('git mv server middle')
      step('git mv middle backend')
      const after = work()
      const { problems, redo } = undo()
      expect([problems, work(), sh('git status --short')]).toEqual([[], before, ''])
      expect([carryOut(redo).problems, work()]).toEqual([[], expect.arrayContaining(after)])
    },
  )

  test('keeps a large file that it replaces', () => {
    const { step, undo, carryOut, read, sh } = setUp({ grows: 'small' }, { fileBytes: 100 })
    step('seq 400000 | tee grows >new')
    step('echo end >>new')
    const { redo, problems } = undo()
    expect([problems, read('grows'), sh('ls')]).toEqual([[], 'small', 'grows\n'])
    expect([carryOut(redo).problems, sh('seq 400000 | cmp - grows; tail -1 new')]).toEqual([[], 'end\n'])
  })

  test('leaves a file of which no copy can be kept', () => {
    const { step, undo, sh } = setUp({ a: 'a' }, { entries: 5, scanBytes: 20 })
    step('echo b >a; seq 99 >large; touch 1 2 3 4 5 6')
    expect([undo().problems, sh('ls; cat a')]).toEqual([
      [expect.stringContaining('large stays')],
      'a\nlarge\na',
    ])
  })

  test('works after the folder itself was removed, in another run of the app', () => {
    const world = setUp({ 'ro/a': 'a', empty: '' })
    const { root } = world
    chmodSync(join(root, 'ro'), 0o555)
    const before = picture(root)
    world.step('chmod 755 ro; rm -r "$PWD"')
    world.restart()
    world.undo()
    expect(picture(root)).toEqual(before)
  })

  test('reopens a folder that was closed, and fills one that was made read-only', () => {
    const { step, undo, root, home, write, rows } = setUp({ 'closed/a': 'a', 'ro/b': 'b' })
    // Permissions do not bind root.
    if (process.getuid() === 0) {
      execFileSync('chown', ['-R', '65534', home])
      process.seteuid(65534)
      onTestFinished(() => process.seteuid(0))
    }
    const before = picture(root)
    step(() => {
      for (const name of ['closed/a', 'ro/b', 'ro/c']) write(name, 'changed')
      chmodSync(join(root, 'closed'), 0)
      chmodSync(join(root, 'ro'), 0o555)
    })
    undo()
    expect(rows()).toEqual(['gap changed closed/a'])
    undo({ only: () => true })
    expect(picture(root)).toEqual(before)
  })

  test('writes through no symlink and no hard link', () => {
    const { step, sh, undo, order, carryOut, home, root } = setUp({ 'src/a': 'a', b: 'b', c: 'c' })
    const before = picture(root)
    step(
      'mkdir ../out; echo mine | tee ../out/a ../out/b ../out/c; rm -r src b c; ln -s ../out src; ln -s ../out/b b; ln ../out/c c',
    )
    const outside = picture(join(home, 'out'))
    undo({ only: ({ path }) => path === 'src/a' })
    undo()
    expect([picture(root), picture(join(home, 'out'))]).toEqual([before, outside])

    step('rm b')
    const shown = order()
    sh('cd ..; mv shop moved; ln -s out shop')
    expect(() => carryOut(shown)).toThrow(/symlink/)
    expect([picture(join(home, 'out')), existsSync(join(home, 'moved/b'))]).toEqual([outside, false])
  })
})
