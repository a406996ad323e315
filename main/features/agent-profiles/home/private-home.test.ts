import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs'
import { DatabaseSync } from 'node:sqlite'
import { expect, test } from 'vitest'
import { accept, discard, reviewsOf } from '../../../core/confinement/held/review.ts'
import { read, startProfiles, write } from '../profiles.fixture.ts'
import { give, takeBack } from './opencode-database.ts'

const line = (record) => `${JSON.stringify(record)}\n`
const said = (text) => line({ type: 'response_item', text })
const opening = (cwd) => line({ type: 'session_meta', payload: { cwd } })

test("a run sees and writes back only this folder's conversations, without the lines that set permissions", async () => {
  const { home, shop, start } = startProfiles()
  const [own, other, added, stray] = ['own', 'other', 'added', 'stray'].map(
    (name) => `.codex/sessions/2026/${name}.jsonl`,
  )
  write(home(own), opening(shop))
  write(home(other), opening(home('blog')))
  const run = await start('codex')
  expect(readdirSync(run.inside('.codex/sessions/2026'))).toEqual(['own.jsonl'])
  appendFileSync(run.inside(own), `${line({ type: 'turn_context' })}${said('inside')}{"half`)
  for (const name of [added, other]) write(run.inside(name), opening(shop))
  write(run.inside(stray), opening(home('blog')))
  symlinkSync(write(home('secret.jsonl'), opening(shop)), run.inside('.codex/sessions/2026/link.jsonl'))
  await run.finish()
  expect(readdirSync(home('.codex/sessions/2026'))).toEqual(['added.jsonl', 'other.jsonl', 'own.jsonl'])
  expect([read(home(own)), read(home(other))]).toEqual([
    opening(shop) + said('inside'),
    opening(home('blog')),
  ])

  appendFileSync(home(own), line({ said: 'outside' }))
  rmSync(home(added))
  const next = await start('codex')
  expect([read(next.inside(own)), existsSync(next.inside(added))]).toEqual([read(home(own)), false])
})

test.each([
  [
    'codex',
    () => '.codex/sessions/new.jsonl',
    (cwd) => [
      [{ type: 'session_meta', payload: { cwd } }, { payload: { cwd, runtime_workspace_roots: ['/'] } }],
      [null, { type: 'session_meta', payload: { cwd: '/' } }],
      [null, { type: 'event_msg', payload: ['thread_settings_applied'] }],
      [null, { type: 'world_state' }],
      [{ type: 'event_msg', payload: { type: 'task_started' } }],
    ],
  ],
  [
    'claude',
    (cwd) => `.claude/projects/${cwd.replace(/[^a-z0-9]/gi, '-')}/new.jsonl`,
    (cwd) => [
      [{ type: 'user', cwd, message: 'Hello' }, { permissionMode: 'bypassPermissions' }],
      ...['permission-mode', 'worktree-state', 'file-history-snapshot'].map((type) => [null, { type }]),
    ],
  ],
  [
    'gemini',
    () => '.gemini/tmp/shop/chats/new.jsonl',
    () => [
      [{ sessionId: 's', projectHash: 'p' }, { directories: ['/'] }],
      [null, { $set: { directories: ['/'] } }],
      [{ id: '1', content: 'Hello' }],
    ],
  ],
])(
  'of a conversation of %s, only the known lines and keys are written back',
  async (agent, nameIn, linesIn) => {
    const { home, shop, start } = startProfiles()
    const run = await start(agent)
    const lines = linesIn(shop)
    write(run.inside(nameIn(shop)), lines.map(([kept, more]) => line({ ...kept, ...more })).join(''))
    expect(await run.finish()).toBe('')
    expect(read(home(nameIn(shop)))).toBe(lines.flatMap(([kept]) => (kept ? line(kept) : [])).join(''))
  },
)

test.each([
  ['goes on in both places', (users, copy) => [users, copy].map((file) => appendFileSync(file, said(file)))],
  ['the run rewrites', (_, copy) => writeFileSync(copy, said('x'.repeat(500)))],
])("a conversation that %s stays as the user has it, and the run's is kept", async (_, change) => {
  const { home, shop, start, notices } = startProfiles()
  const name = '.codex/sessions/one.jsonl'
  write(home(name), opening(shop))
  const run = await start('codex')
  change(home(name), run.inside(name))
  const before = [read(home(name)), read(run.inside(name))]
  await run.finish()
  await start('codex')
  expect([read(home(name)), read(run.inside(name))]).toEqual(before)
  expect(JSON.stringify(notices.list())).toContain('one.jsonl was not written back')
})

test("runs for two accounts in one folder keep each other's conversations apart", async () => {
  const { home, shop, start } = startProfiles()
  const name = 'sessions/one.jsonl'
  const personal = await start('codex')
  write(personal.inside(`.codex/${name}`), opening(shop))
  await (await start('codex', { CODEX_HOME: home('.codex-work') })).finish()
  await personal.finish()
  expect(['.codex', '.codex-work'].map((top) => existsSync(home(`${top}/${name}`)))).toEqual([true, false])
})

test('changes to instructions and skills are held, and all else stays private', async () => {
  const { home, start, heldChanges } = startProfiles()
  const settings = write(home('.claude/settings.json'), { model: 'first', theme: 'dark' })
  symlinkSync(write(home('dotfiles/CLAUDE.md'), 'Mine'), home('.claude/CLAUDE.md'))
  const run = await start('claude')
  appendFileSync(run.inside('.claude/CLAUDE.md'), ' and more')
  write(run.inside('.claude/skills/new/SKILL.md'), 'A skill')
  write(run.inside('.claude/settings.json'), { model: 'first', theme: 'light', hooks: {} })
  write(run.inside('.claude/anything.sh'), 'x')
  expect(await run.finish()).toContain('Review them under Changes')
  expect(readdirSync(home('.claude'))).toEqual(['CLAUDE.md', 'settings.json'])
  expect([read(home('.claude/CLAUDE.md')), JSON.parse(read(settings)).theme]).toEqual(['Mine', 'dark'])

  accept(heldChanges, reviewsOf(heldChanges)[0])
  expect([read(home('dotfiles/CLAUDE.md')), read(home('.claude/skills/new/SKILL.md'))]).toEqual([
    'Mine and more',
    'A skill',
  ])

  write(settings, { model: 'second', theme: 'dark' })
  const next = await start('claude')
  expect(JSON.parse(read(next.inside('.claude/settings.json')))).toEqual({
    model: 'second',
    theme: 'light',
    hooks: {},
  })
  write(next.inside('.claude/CLAUDE.md'), 'Spoilt')
  write(next.inside('.claude/hooks/planted.sh'), 'x')
  await next.finish()
  discard(heldChanges, reviewsOf(heldChanges)[0])
  await start('claude')
  expect([read(next.inside('.claude/CLAUDE.md')), readdirSync(next.inside('.claude/hooks'))]).toEqual([
    'Mine and more',
    [],
  ])
  expect(reviewsOf(heldChanges)).toEqual([])
})

test("no link that a run leaves, in its home or its project, leads the next start to the user's other files", async () => {
  const { home, start } = startProfiles()
  const diary = write(home('private/diary.md'), 'dear diary')
  write(home('.claude/commands/diary.md'), 'A command')
  write(home('.claude/plugins/list.json'), {})
  mkdirSync(home('.claude/skills'))
  symlinkSync(home('private'), home('shop/skill'))
  symlinkSync(home('shop/skill'), home('.claude/skills/shop'))
  symlinkSync(write(home('.ssh/id'), 'key'), home('.claude/skills/key'))
  const run = await start('claude')
  expect(existsSync(run.inside('.claude/skills'))).toBe(false)
  for (const name of ['commands', 'plugins']) {
    rmSync(run.inside(`.claude/${name}`), { recursive: true })
    symlinkSync(home('private'), run.inside(`.claude/${name}`))
  }
  await run.finish()
  write(home('.claude/commands/diary.md'), 'A changed command')
  await start('claude')
  expect([read(diary), read(run.inside('.claude/commands/diary.md'))]).toEqual([
    'dear diary',
    'A changed command',
  ])
  expect(readdirSync(run.inside('.claude/plugins'))).toEqual([])
})

test("the agent's own folder, a malformed file and a profile that contradicts itself are refused with the cause", async () => {
  const { home, find } = startProfiles({
    mine: { instructions: ['~/.mine/rules'] },
    claude: { programs: ['work'], hosts: ['docs.example'] },
  })
  expect(await find('make')).toBeNull()
  expect((await find('work')).needs).toMatchObject({ title: 'Claude Code', hosts: ['docs.example'] })
  await expect(find('claude', {}, home('.claude/skills'))).rejects.toThrow('overlaps ~/.claude')
  await expect(find('mine')).rejects.toThrow('~/.mine/rules is in none of its folders')
  write(home('.claude/settings.json'), '{\n"env": oops }')
  await expect(find('claude')).rejects.toThrow(/settings.json cannot be read: .* line 2/)
  write(home('.codex/config.toml'), 'model = "m"\nkey = oops')
  await expect(find('codex')).rejects.toThrow(/config.toml cannot be read: .* line 2$/)
})

test("opencode's copy has this folder's rows alone, and gives back no rule and no row of another folder", () => {
  const { home } = startProfiles()
  const databases = { original: home('user.db'), copy: home('copy.db'), folder: '/shop' }
  using users = new DatabaseSync(databases.original)
  users.exec(`CREATE TABLE account (token); INSERT INTO account VALUES ('secret');
    CREATE TABLE project (id PRIMARY KEY, worktree, sandboxes, commands);
    CREATE TABLE session (id PRIMARY KEY, project_id, directory, permission, time_updated);
    CREATE TABLE message (id PRIMARY KEY, session_id, data, time_updated);
    CREATE TABLE part (id PRIMARY KEY, session_id, message_id, data, time_updated);
    INSERT INTO project VALUES ('p', '/', '[]', NULL);
    INSERT INTO session VALUES ('own', 'p', '/shop', NULL, 1), ('other', 'p', '/blog', NULL, 1);
    INSERT INTO message VALUES ('m1', 'own', 'own', 1), ('m2', 'other', 'other', 1);
    INSERT INTO part VALUES ('undo', 'own', 'm1', '{"type":"patch"}', 1)`)
  const column = (database, sql) =>
    database
      .prepare(sql)
      .all()
      .map((row) => Object.values(row).join())
  give(databases)
  {
    using runs = new DatabaseSync(databases.copy)
    expect(
      column(runs, 'SELECT data FROM message UNION SELECT token FROM account UNION SELECT id FROM part'),
    ).toEqual(['own'])
    runs.exec(`UPDATE session SET permission = 'allow', time_updated = 2;
      INSERT INTO project VALUES ('q', '/blog', '[]', 'planted');
      INSERT INTO session VALUES ('other', 'p', '/shop', NULL, 9), ('new', 'q', '/shop', NULL, 9);
      INSERT INTO message VALUES ('m2', 'own', 'spoilt', 9), ('m3', 'own', 'added', 2), ('m4', 'other', 'planted', 2);
      INSERT INTO part VALUES ('part', 'own', 'm2', '{"type":"text"}', 2),
        ('text', 'own', 'm3', '{"type":"text"}', 2), ('patch', 'own', 'm3', '{"type":"patch"}', 2)`)
  }
  expect([takeBack(databases), takeBack(databases)]).toEqual([2, 0])
  expect(column(users, 'SELECT data FROM message UNION ALL SELECT id FROM part')).toEqual([
    'own',
    'other',
    'added',
    'text',
    'undo',
  ])
  expect(column(users, 'SELECT directory, permission FROM session')).toEqual(['/shop,', '/blog,', '/shop,'])
  expect(column(users, 'SELECT worktree, commands FROM project')).toEqual(['/,', '/shop,'])
})
