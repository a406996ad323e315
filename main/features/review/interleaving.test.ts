// A client and a user take turns at random, and then the client's work is undone. Each line that either of them
// writes is unique and names its author, so the lines on the disk show whose work is there.
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { dirname, join, relative } from 'node:path'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { COMMIT, setUp } from './timeline.fixture.ts'

const SEED = 19
const RUNS = Number(process.env.RUNS ?? 20)
const NAMES = ['a', 'b', 'src/c', 'src/d', 'src/deep/e', 'lib/f', '.env']

const action = fc.record({
  kind: fc.constantFrom('insert', 'insert', 'replace', 'replace', 'create', 'rename', 'delete', 'commit'),
  pick: fc.nat(99),
  place: fc.nat(99),
})
/** `during` is what the user does while the client's command runs. */
const turn = fc.record({
  client: fc.array(action, { minLength: 1, maxLength: 3 }),
  during: fc.array(action, { maxLength: 1 }),
  between: fc.array(action, { maxLength: 2 }),
})

function play(turns) {
  const start = (name) => Array.from({ length: 12 }, (_, line) => `start ${name} ${line}\n`).join('')
  const world = setUp({
    '.gitignore': '.env\n',
    ...Object.fromEntries(NAMES.map((name) => [name, start(name)])),
  })
  const { root, sh } = world
  const files = () =>
    readdirSync(root, { recursive: true })
      .filter((name) => !name.startsWith('.git') && statSync(join(root, name)).isFile())
      .sort()
  const snapshot = () => Object.fromEntries(files().map((name) => [name, world.read(name)]))
  const linesIn = (tree) => Object.values(tree).flatMap((text) => text.split('\n').filter(Boolean))
  const renamed = new Set()
  let count = 0

  function act(author, { kind, pick, place }) {
    const label = `${author} ${count++}`
    const all = files()
    const path = all.length > 0 ? join(root, all[pick % all.length]) : null
    const fresh = join(root, ['.', 'src', 'new/inner'][place % 3], `file${count}`)
    if (kind === 'commit') return sh(`git add -A; git commit -qm '${label}' --allow-empty`)
    if (kind === 'delete' && path) return rmSync(path)
    if (kind === 'create' || kind === 'rename' || !path) {
      mkdirSync(dirname(fresh), { recursive: true })
      if (kind === 'rename' && author === 'user') renamed.add(relative(root, fresh))
      return kind === 'rename' && path ? renameSync(path, fresh) : writeFileSync(fresh, `${label}\n`)
    }
    const lines = readFileSync(path, 'utf8').split(/(?<=\n)/)
    lines.splice(place % lines.length, kind === 'replace' ? 1 : 0, `${label}\n`)
    writeFileSync(path, lines.join(''))
  }

  sh(COMMIT)
  /** What the user has written between the steps, or found at the start, and has not removed themselves. */
  const mine = new Set(linesIn(snapshot()))
  for (const { client, during, between } of turns) {
    world.step(() => {
      for (const each of client) act('client', each)
      for (const each of during) act('during', each)
    })
    for (const each of between) {
      const before = linesIn(snapshot())
      act('user', each)
      const after = linesIn(snapshot())
      for (const line of before) if (!after.includes(line)) mine.delete(line)
      for (const line of after) if (line.startsWith('user') && !before.includes(line)) mine.add(line)
    }
  }
  return {
    world,
    snapshot,
    linesIn,
    mine,
    renamed,
    log: () => sh('git fsck --no-dangling; git log --format=%s').split('\n'),
  }
}

test('undoing a client’s random work never loses a byte of the user’s', { timeout: 600_000 }, async () => {
  const totals = { clean: 0, conflicts: 0 }
  const property = fc.property(fc.array(turn, { minLength: 1, maxLength: 5 }), (turns) => {
    const { world, snapshot, linesIn, mine, renamed, log } = play(turns)
    const [before, commits] = [snapshot(), log()]
    const conflicts = world.review().rows.filter(({ group, conflict }) => conflict && group !== 'user')
    const { redo, problemCount } = world.undo()
    const after = snapshot()
    expect(problemCount).toBe(conflicts.length)

    // What the user did between the steps stays in place.
    for (const [name, text] of Object.entries(before))
      for (const line of text.split('\n').filter((each) => each.startsWith('user')))
        expect(linesIn(after), `${line} of ${name}`).toContain(line)
    const byUser = (subjects) => subjects.filter((subject) => subject.startsWith('user'))
    expect(byUser(log())).toEqual(byUser(commits))

    // The client's work is gone, but for the files in conflict and those that the user has renamed.
    const inConflict = new Set(conflicts.map(({ path }) => path))
    const left = Object.keys(after).filter((name) => after[name].includes('client'))
    expect(left.filter((name) => !inConflict.has(name) && !renamed.has(name))).toEqual([])
    // All that it overwrote or deleted is back, or else a conflict offers the earlier version that has it.
    const offered = conflicts.flatMap((row) =>
      world.timeline.diff(row.path, row.before, null).diff.split('\n'),
    )
    const lost = [...mine].filter((line) => !linesIn(after).includes(line) && !offered.includes(`-${line}`))
    if (conflicts.every(({ path }) => path === '.git')) totals.clean++
    else totals.conflicts++
    expect(lost).toEqual([])

    // What they did during a step comes back with the rest.
    if (redo) expect(world.carryOut(redo).problems).toEqual([])
    expect([snapshot(), log()]).toEqual([before, commits])
  })
  await fc.assert(property, { seed: SEED, numRuns: RUNS })
  expect(Math.min(totals.clean, totals.conflicts)).toBeGreaterThan(0)
})
