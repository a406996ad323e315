import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { afterEach, expect, test, vi } from 'vitest'
import { createPlaces } from '../../core/confinement/places.ts'
import { repositoryField } from '../../core/files/project.ts'
import { startGate } from '../../core/gate/gate.fixture.ts'
import { confinementFor, decide } from '../../core/permissions/permissions.ts'
import { planCommand } from '../../core/programs/command-plan.ts'
import { startTasks } from './start.ts'

afterEach(() => vi.useRealTimers())

const SETTINGS = {
  allowlist: { folders: [{ path: '~/shop', access: 'write', hide: ['.env', '/web/private'] }] },
  credentials: { npm: { hosts: ['npm.example'] }, forge: { hosts: ['forge.example'] } },
}
const DAY = {
  purpose: 'Fix the cart',
  folder: '~/shop/web/src',
  hosts: ['pypi.org', 'registry.internal', 'cdn.example', 'localhost:5432'],
  credentials: ['npm'],
  write_credentials: ['forge'],
  git: ['fetch', 'push', 'sign'],
  sites: ['tracker.example'],
  apps: ['editor'],
}

/** ~/shop is allowed, and holds the repository `web`. */
function start() {
  const core = startGate({ file: SETTINGS })
  const places = createPlaces(core.paths)
  startTasks({ ...core, places })
  const web = join(core.shop, 'web')
  for (const name of ['.git', 'src/.git', '../.vscode/.git', '../notes'])
    mkdirSync(join(web, name), { recursive: true })
  const remotes = ['git@ssh.example:acme/web.git', 'https://public.example/lib/web', '../notes']
  writeFileSync(
    join(web, '.git/config'),
    remotes.map((url, index) => `[remote "r${index}"]\r\n\turl = ${url}\r\n`).join(''),
  )
  core.pair('a')
  core.clients.update('a', { byHost: true }, 'the test')
  const policy = () => core.policies.of(core.clients.get('a'))
  const decision = (action) => decide(action, policy(), core.grants.of('a'))
  const ask = (input) => core.call('a', 'request_access', { purpose: 'Work', ...input }).text
  const allow = async (input, form?) => {
    const asked = ask(input)
    await core.settle()
    const [request] = core.requests.list()
    core.requests.answer({ ...request, choice: 'task', form }, 'the user')
    return { lines: request.form.lines, text: await asked }
  }
  const verdicts = (actions) => actions.map((action) => decision(action).verdict)
  return { ...core, places, web, policy, decision, verdicts, ask, allow }
}

const command = (cwd) => ({ kind: 'command', as: 'job', command: 'npm test', cwd, confined: true })
const write = (path, nature = 'plain') => ({ kind: 'files', touches: [{ path, access: 'write', nature }] })
const connect = (host, kind = 'public', port = 443) => ({
  kind: 'connection',
  host,
  port,
  command: null,
  resolved: { kind, addresses: ['192.0.2.1'] },
})
const credential = (name, use) => ({ kind: 'credential', name, host: `${name}.example`, port: 443, use })
const git = (kind, repository?, concerns = []) => ({ kind: 'git', use: { kind, repository, concerns } })
const site = (url) => ({ kind: 'site', url, patterns: [] })
const app = (more = {}) => ({ kind: 'app', executable: '/opt/apps/editor', role: 'app', call: 'x', ...more })

test('one answer covers a day of work and nothing beside it, until the task ends', async () => {
  vi.useFakeTimers()
  const { allow, verdicts, web, shop } = start()
  const covered = [
    command(web),
    write(join(web, 'a.ts')),
    connect('files.pythonhosted.org'),
    connect('registry.internal', 'private'),
    connect('localhost', 'machine', 5432),
    connect('public.example'),
    credential('npm', { kind: 'read' }),
    credential('forge', { kind: 'write', method: 'POST', path: '/pulls' }),
    git('fetch', 'ssh.example/acme/web'),
    git('push', 'ssh.example/acme/web'),
    git('sign'),
    site('https://tracker.example/new'),
    app(),
    app({ launches: 'itself' }),
  ]
  const beside = [
    command(shop),
    { ...command(web), confined: false },
    write(join(web, '.envrc'), 'executes-later'),
    connect('other.example'),
    connect('cdn.example', 'machine'),
    credential('npm', { kind: 'write', method: 'PUT', path: '/web' }),
    credential('forge', { kind: 'write', method: 'DELETE', path: '/web' }),
    git('push', 'ssh.example/acme/other'),
    git('push', 'ssh.example/acme/web', ['It forces.']),
    site('https://bank.example/'),
    app({ executable: '/usr/bin/other' }),
    app({ role: 'terminal' }),
    app({ role: 'browser' }),
  ]
  await allow(DAY)
  await vi.advanceTimersByTimeAsync(239 * 60_000)
  expect(verdicts(covered)).toEqual(covered.map(() => 'allow'))
  expect(verdicts(beside)).toEqual(beside.map(() => 'ask'))
  await vi.advanceTimersByTimeAsync(60_000)
  expect(verdicts(covered)).toEqual(covered.map(() => 'ask'))
})

test('an app is held for ten minutes from its first use, and only to look if that was asked', async () => {
  vi.useFakeTimers()
  const { allow, verdicts, call } = start()
  await allow({ apps: [{ look: '/opt/apps/editor' }] })
  const look = app({ looksOnly: true })
  await vi.advanceTimersByTimeAsync(60 * 60_000)
  await call('a', 'act', look).text
  await vi.advanceTimersByTimeAsync(9 * 60_000)
  await call('a', 'act', look).text
  expect(verdicts([look, app()])).toEqual(['allow', 'ask'])
  await vi.advanceTimersByTimeAsync(60_000)
  expect(verdicts([look])).toEqual(['ask'])
})

test('the client is told what was left out, and a kept task starts again only by the user and without it', async () => {
  const { allow, ask, answer, verdicts, web, userCommands, keptTasks, grants, settings } = start()
  const input = { folder: web, git: ['sign'] }
  const { text } = await allow(input, { unticked: [1], keep: true })
  expect(text).toMatch(/left these out.*\n {2}Sign commits/)
  const send = (name, more) => userCommands.send(name, more, 'the user')
  await send('task.end', { id: grants.of('a')[0].task.id })
  expect((await Promise.all([ask(input), answer('deny')]))[0]).toMatch(/^denied/)

  const [{ id }] = keptTasks.list()
  await send('task.startKept', { id, clientId: 'a' })
  expect(verdicts([command(web), git('sign')])).toEqual(['allow', 'ask'])
  settings.set(['allowlist', 'folders'], [], 'the user')
  await send('task.end', { id: 'none' })
  await expect(send('task.startKept', { id, clientId: 'a' })).rejects.toThrow('no longer a writable')
  await send('task.forget', { id })
  expect(keptTasks.list()).toEqual([])
})

test('a folder whose guards lie above it stands for the folder above, and a link for where it leads', async () => {
  const { allow, shop, paths } = start()
  symlinkSync(join(paths.home, 'blog'), join(shop, 'link'))
  for (const [folder, granted] of [
    ['web/.git', '~/shop/web'],
    ['.vscode', '~/shop'],
    ['notes', '~/shop/notes'],
    ['link', '~/blog'],
  ])
    expect((await allow({ folder })).lines[0].text).toContain(
      `Write and run confined commands in ${granted}. You can undo`,
    )
})

test('the client is told when there is no remote to push to', async () => {
  expect((await start().allow({ folder: 'notes', git: ['push'] })).text).toContain('covers no fetch or push')
})

test('bad input names its cause and asks nobody', async () => {
  const { ask, requests, paths } = start()
  mkdirSync(join(paths.home, '.ssh'))
  for (const [input, cause] of [
    [{}, 'Name something'],
    [{ folder: '~' }, 'home folder'],
    [{ folder: '~/.ssh' }, 'protected'],
    [{ folder: '~/.drawbridge' }, 'protected'],
    [{ folder: 'missing' }, 'no folder'],
    [{ hosts: ['https://a.example/x'] }, 'Write a.example'],
    [{ credentials: ['constructor'] }, 'no credential'],
    [{ git: ['push'] }, 'need a folder'],
    [{ git: ['rebase'] }, 'git:'],
    [{ sites: ['*'] }, 'no site'],
    [{ apps: ['a', 'b'] }, 'one app'],
    [{ git: ['sign'], minutes: 721 }, '1 to 720'],
  ])
    expect(await ask(input)).toContain(cause)
  expect(requests.list()).toEqual([])
})

test('on an open network no host is a line, since unticking it would stop nothing', async () => {
  const { allow, ask, clients } = start()
  clients.update('a', { byHost: false }, 'the test')
  expect(await ask({ hosts: ['a.example'] })).toContain('need not ask')
  expect((await allow({ hosts: ['a.example'], git: ['sign'] })).lines).toHaveLength(1)
})

test("a write's request offers the repository only if all of its files are in it", () => {
  const { decision, policy, web, shop } = start()
  const touch = (path) => ({ ...write(path).touches[0], ...repositoryField(dirname(path), policy().folders) })
  const offered = (...paths) =>
    decision({ kind: 'files', touches: paths.map(touch) }).offers.find(
      ({ choice }) => choice === 'repository',
    )
  expect(offered(join(web, 'a.ts'), join(web, 'src/b.ts')).grant.scope.path).toBe(web)
  expect(offered(join(web, 'a.ts'), join(shop, 'notes/b.md'))).toBeUndefined()
})

test("a command's request offers its outermost repository, whose sandbox writes only there and hides as before", async () => {
  const { decision, policy, places, clients, gate, web, shop } = start()
  const context = { client: clients.get('a'), policy: policy() }
  const planIn = (cwd) => planCommand('command', { command: 'make', cwd }, context, places)
  const offerIn = async (cwd) =>
    decision(await planIn(cwd)).offers.find(({ choice }) => choice === 'repository')
  for (const cwd of ['notes', '.vscode', '.']) expect(await offerIn(cwd)).toBeUndefined()
  gate.giveGrant(context.client, (await offerIn('web/src')).grant, 'the user')

  const plan = await planIn('web')
  const { folders } = confinementFor(plan, policy(), decision(plan))
  expect(folders).toMatchObject([
    { path: shop, access: 'read' },
    { path: web, access: 'write' },
  ])
  for (const name of ['.env', 'private'])
    expect(places.natureOf(join(web, name), folders.slice(1))).toBe('hidden')
  expect(decision(await planIn('notes')).verdict).toBe('ask')
})
