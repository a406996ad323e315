import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { COMMIT, picture, setUp } from './timeline.fixture.ts'

const STATE = 'git fsck --no-dangling 2>&1; git show-ref; git status -sb; git diff --cached; git stash list'

test.each(['one', 'one/.git', 'one/.git/[HIilor]*'])(
  'each repository comes back whole after rm -rf %s',
  (what) => {
    const { step, sh, undo, rows } = setUp({ 'one/a': 'a', 'two/b': 'b' }, { fileBytes: 100 })
    sh(`(cd two; ${COMMIT}); cd one; ${COMMIT}; git gc -q; echo 1 >a; git stash -q; echo 2 >a; git add a`)
    const before = sh(`cd one; ${STATE}; touch .git/index.lock`)
    step(`rm -rf ${what}`)
    expect(rows()).toContain('client deleted one/.git')
    expect([undo().problems, rows()]).toEqual([[], []])
    expect(sh(`cd one; ${STATE}; git add -A`)).toBe(before)
  },
)

test('the branch, the index, refs and the stash are shown and put back, also after git has packed and pruned', () => {
  const { step, sh, undo, review, carryOut } = setUp({ a: 'a\n' })
  sh(`${COMMIT}; git tag -am v1 v1; git checkout -qb old; git commit -qm old --allow-empty; git checkout -q main
    echo 1 >a; git stash -q; echo staged >a; git add a`)
  const before = sh(STATE)
  step('git reset -q --hard; git checkout -qb x; echo new >b; git add b; git commit -qm "Add b"')
  step(
    'git branch -qD old; git tag -d v1; git stash drop -q; git reflog expire --expire=all --all; git gc -q --prune=now',
  )
  const after = sh(STATE)
  expect(review().rows[0]).toMatchObject({
    path: '.git',
    commits: [{ subject: 'Add b', author: 'T' }],
    notes: expect.arrayContaining([
      'Switched from main to x',
      expect.stringMatching(/^Branch x was made/),
      expect.stringMatching(/^Branch old was deleted/),
      'The index changed for 2 files',
      'The stash went from 1 entry to 0 entries',
    ]),
  })
  const { problems, redo } = undo()
  expect([problems, sh(STATE)]).toEqual([[], before])
  expect([carryOut(redo).problems, sh(STATE)]).toEqual([[], after])
})

test('git status is no change, and does not make the page out of date', () => {
  const { step, sh, order, carryOut } = setUp({ a: 'a' })
  sh(COMMIT)
  expect(step('touch -d yesterday a; git status')).toBeUndefined()
  step('git branch x')
  const shown = order()
  sh('touch a; git status')
  expect([carryOut(shown).problems, sh('git branch')]).toEqual([[], '* main\n'])
})

test('what the user has staged or committed since stays', () => {
  const { step, sh, undo } = setUp({ a: 'a\n' })
  sh(COMMIT)
  step('echo client >a; git commit -qam client')
  sh('echo mine >mine; git add mine')
  expect([undo().problems, sh('git log --format=%s; git status -s')]).toEqual([[], 'first\nA  mine\n'])

  step('echo client >a; git commit -qm client a')
  sh('git commit -qm mine')
  expect(undo().problems).toEqual([expect.stringContaining('The branch main has moved since')])
  expect(sh('git log --format=%s; cat a')).toBe('mine\nclient\nfirst\na\n')
})

test('a merge under way is taken back, and a branch that the user is on stays', () => {
  const { step, sh, undo } = setUp({ a: 'a\n' })
  sh(
    `${COMMIT}; git checkout -qb other; echo 1 >a; git commit -qam 1; git checkout -q main; echo 2 >a; git commit -qam 2`,
  )
  const before = sh(`${STATE}; git status`)
  step('git merge other || true')
  expect([undo().problems, sh(`${STATE}; git status`)]).toEqual([[], before])
  step('git branch new')
  sh('git checkout -q new')
  expect([undo().problems, sh('git log -1 --format=%s')]).toEqual([
    [expect.stringContaining('checked out')],
    '2\n',
  ])
})

test('a repository that the client made goes, unless the user has committed in it', () => {
  const { step, sh, undo } = setUp()
  for (const name of ['theirs', 'mine']) step(`mkdir ${name}; cd ${name}; git init -q .`)
  step('cd theirs; touch a; git add a; git commit -qm a')
  sh('cd mine; git commit -qm mine --allow-empty')
  expect(undo().problems).toEqual([expect.stringContaining('mine/.git: The repository has changed')])
  expect(sh('ls; git -C mine log --format=%s')).toBe('mine\nmine\n')
})

test('a new hook and a new remote in a nested repository are flagged', () => {
  const { step, sh, review } = setUp({ 'inner/a': 'a' })
  sh(`cd inner; ${COMMIT}`)
  step('cd inner; git remote add other ../other; echo true >.git/hooks/pre-commit; echo b >a')
  expect(review().rows.map(({ path, runsProgram }) => [path, runsProgram])).toEqual([
    ['inner/.git/config', true],
    ['inner/.git/hooks/pre-commit', true],
    ['inner/a', false],
  ])
})

test.each([
  ['Drawbridge moved them', 'rm -r new/.git/hooks; git -C new config --unset core.fsmonitor'],
  ['the client deleted the repository', 'rm -rf new'],
  ['the client renamed the git folder', 'mv new/.git new/plain'],
])('no undo gives git a client’s hook or setting that was stored just before %s', (_, removal) => {
  const { step, sh, undo, timeline, root } = setUp()
  const made = step(
    `git init -q first; cd first; git config core.fsmonitor ./watch; echo true >.git/hooks/pre-commit
     git remote add origin https://example.com/shop.git`,
    { kind: 'job' },
  )
  timeline.markReviewed(root, made)
  step('mv first new')
  expect(undo({ scope: { step: step(removal) } }).problems).toEqual([
    expect.stringMatching(/config: A client may have written core.fsmonitor, so/),
    expect.stringMatching(/pre-commit: A client may have written it/),
  ])
  expect(sh('cd new; git remote; git config core.fsmonitor || ls .git/hooks | grep -v sample')).toMatch(
    /^origin\npre-commit.set-aside_\S+\n$/,
  )
  expect(sh('cat new/.git/config.set-aside_*')).toContain('./watch')
})

test.each([
  ['file', 'echo "gitdir: ../plain" >sub/.git'],
  ['link', 'ln -s ../plain sub/.git'],
])('no undo gives git a client’s .git %s, and the user’s own comes back', (_, pointing) => {
  const { step, sh, undo } = setUp({ 'sub/a': 'a', 'mine/.git': 'gitdir: ../elsewhere\n' })
  step(`git init -q --bare plain; git -C plain config core.fsmonitor ./watch; ${pointing}`)
  expect(undo({ scope: { step: step('rm sub/.git mine/.git') } }).problems).toEqual([
    expect.stringMatching(/sub\/.git: A client may have written it/),
  ])
  expect(sh('ls -A mine sub')).toMatch(/^mine:\n.git\n\nsub:\n.git.set-aside_\S+\na\n$/)
})

test.each([
  ['holds a repository', 'node_modules', 'git init -q moved; git -C moved config core.fsmonitor ./watch'],
  ['is a git folder', 'node_modules', 'git init -q --bare moved; git -C moved config core.pager ./watch'],
  ['would be a hook', '.git/hooks/pre-commit', 'chmod +x moved'],
])('what has no copy is not moved back if it %s', (_, place, planting) => {
  const files = { '.gitignore': 'node_modules\nmoved\n', 'node_modules/a': 'a' }
  const { step, sh, undo, root } = setUp(files, { gitBytes: 200_000, ignoredFileBytes: 1000 })
  sh(`${COMMIT}; seq 100000 >.git/hooks/pre-commit`)
  const renamed = step(`mv ${place} moved`)
  step(planting)
  expect(undo({ scope: { step: renamed } }).problems).toEqual([
    expect.stringMatching(/so it stays at moved. Read it/),
  ])
  expect([place, 'moved'].map((path) => existsSync(join(root, path)))).toEqual([false, true])
})

test('the user’s own hooks and settings come back, also after a client has renamed the repository', () => {
  const { step, sh, undo } = setUp({ a: 'a' })
  step('git init -q old')
  sh('cd old; git config core.editor vi; echo true >.git/hooks/pre-commit')
  step('git -C old remote add origin https://example.com/shop.git')
  step('mv old new')
  expect(undo({ scope: { step: step('rm -rf new') } }).problems).toEqual([])
  expect(sh('cd new; git config core.editor; cat .git/hooks/pre-commit')).toBe('vi\ntrue\n')
})

test('no history is put where a link in the place of .git leads', () => {
  const { step, sh, undo, home } = setUp({ a: 'a' })
  sh(COMMIT)
  step('rm -rf .git; mkdir ../out; ln -s ../out .git')
  undo({ only: ({ key }) => key.includes('repository') })
  undo()
  expect([picture(join(home, 'out')), sh('git log --format=%s')]).toEqual([[], 'first\n'])
})

test('nothing that a repository configures is run, and no bytes are converted', () => {
  const { step, sh, undo, root, home } = setUp({
    '.gitattributes': '* text eol=lf filter=x ident\n',
    a: '$Id$\r\n',
  })
  sh(
    `${COMMIT}; for key in filter.x.clean filter.x.smudge core.fsmonitor; do git config $key 'touch ~/ran; cat'; done`,
  )
  const before = picture(root)
  step('echo x >a; cp .git/refs/heads/main .git/refs/heads/x')
  undo()
  expect([picture(root), existsSync(join(home, 'ran'))]).toEqual([before, false])
})
