import { existsSync, mkdirSync, renameSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { createPlaces } from '../../core/confinement/places.ts'
import { startGate } from '../../core/gate/gate.fixture.ts'
import { decide } from '../../core/permissions/permissions.ts'
import { startTasks } from './start.ts'

const QUIET = ['ignore', 'ignore', 'ignore']

/** ~/blog is not on the allowlist, unless `folders` has it. */
function start({ folders = [{ path: '~/shop', access: 'write' }], ...options } = {}) {
  const core = startGate({ file: { allowlist: { folders } }, ...options })
  const places = createPlaces(core.paths)
  startTasks({ ...core, places })
  for (const id of ['a', 'b']) if (!core.clients.get(id)) core.pair(id)
  const blog = join(core.paths.home, 'blog')
  const policy = (id) => core.policies.of(core.clients.get(id))
  const verdict = (id, access, path = join(blog, 'post.md')) => {
    const touches = [{ path, access, nature: places.natureOf(path, policy(id).folders) }]
    return decide({ kind: 'files', touches }, policy(id), core.grants.of(id)).verdict
  }
  const send = (name, input) => core.userCommands.send(name, input, 'the user')
  /** Gives the function that ends the task. */
  const allow = async (folder = blog, form = {}, purpose = 'Write') => {
    const asked = core.call('a', 'request_access', { purpose, folder }).text
    await core.settle()
    core.requests.answer({ ...core.requests.list()[0], choice: 'task', form }, 'the user')
    expect(await asked).toContain('The user allowed this task')
    const { id } = core.grants.of('a').at(-1).task
    return () => send('task.end', { id })
  }
  const guarded = () => core.settings.guardedFolders.map(({ path }) => path)
  return { ...core, blog, policy, verdict, send, allow, guarded }
}

test("a folder outside the allowlist opens to the task's client and its runs alone, and closes with the task", async () => {
  const { allow, verdict, settings, clients, policy, blog, gate, grants } = start()
  const before = settings.current
  const end = await allow()
  const worker = { name: 'worker', origin: { kind: 'run', folder: blog }, access: 'confined', network: true }
  for (const parentId of ['a', 'b'])
    clients.add({ ...worker, id: `of ${parentId}`, parentId, pairedAt: null }, 'the test')
  const reads = () => ['a', 'of a', 'b', 'of b'].map((id) => verdict(id, 'read'))
  expect([verdict('a', 'write'), ...reads()]).toEqual(['allow', 'allow', 'allow', 'ask', 'ask'])
  expect(settings.current).toEqual(before)
  gate.giveGrant(
    clients.get('of a'),
    { scope: { kind: 'folder', path: blog }, durationMs: 60_000 },
    'the user',
  )

  await end()
  expect([verdict('a', 'write'), ...reads()]).toEqual(['ask', 'ask', 'ask', 'ask', 'ask'])
  expect([policy('of a').folders, grants.list()]).toEqual([[], []])
})

test('of two tasks in one such folder, each lasts without the other', async () => {
  const { allow, verdict, blog } = start()
  const [endFirst, endSecond] = [await allow(), await allow(blog, {}, 'Proofread')]
  await endFirst()
  expect(verdict('a', 'write')).toBe('allow')
  await endSecond()
  expect(verdict('a', 'read')).toBe('ask')
})

test('a read-only entry keeps hiding from the task, and the task ends with that entry', async () => {
  const { allow, verdict, blog, settings, grants } = start({
    folders: [{ path: '~/blog', access: 'read', hide: ['.env'] }],
  })
  await allow()
  expect([verdict('a', 'write'), verdict('b', 'write')]).toEqual(['allow', 'ask'])
  expect(verdict('a', 'read', join(blog, '.env'))).toBe('deny')
  settings.set(['allowlist', 'folders'], [], 'the user')
  expect(grants.list()).toEqual([])
})

test('a task ends with a read-only entry above its folder, whose patterns would stop hiding', async () => {
  const { allow, blog, settings, grants } = start({ folders: [{ path: '~/blog', access: 'read' }] })
  mkdirSync(join(blog, 'posts'))
  await allow(join(blog, 'posts'))
  settings.set(['allowlist', 'folders'], [], 'the user')
  expect(grants.list()).toEqual([])
})

test('guards distrust the folder after the task and a restart, until the user trusts it; a kept task opens it again', async () => {
  const first = start()
  const { blog, shop, paths } = first
  await first.allow(blog, { keep: true })
  await expect(first.send('task.trustFolder', { path: blog })).rejects.toThrow('End it first')
  await first.stop()

  const second = start({ paths, file: null, key: { bytes: Buffer.alloc(32, 1), isNew: false } })
  expect([second.guarded(), second.verdict('a', 'read')]).toEqual([[shop, blog], 'ask'])
  await second.send('task.trustFolder', { path: blog })
  expect(second.guarded()).toEqual([shop])
  await second.send('task.startKept', { id: second.keptTasks.list()[0].id, clientId: 'b' })
  expect([second.verdict('a', 'write'), second.verdict('b', 'write')]).toEqual(['ask', 'allow'])
  expect(second.guarded()).toEqual([shop, blog])
})

test("an entry of the allowlist that has become a link in a task's folder is not followed", async () => {
  const { allow, blog, paths, settings, shop } = start()
  await (await allow())()
  mkdirSync(join(paths.home, 'diary'))
  symlinkSync(join(paths.home, 'diary'), join(blog, 'theme'))
  const entries = ['~/shop', '~/blog/theme'].map((path) => ({ path, access: 'write' }))
  settings.set(['allowlist', 'folders'], entries, 'the user')
  expect(settings.folders.map(({ path }) => path)).toEqual([shop])
})

test("the task's end stops the sandboxes that hold its folder, and no other client's", async () => {
  const { allow, policy, processes, blog, shop } = start({ env: { PATH: process.env.PATH } })
  const spawn = (owner, script) =>
    processes.spawn({
      owner,
      confinement: { folders: policy(owner).folders, network: 'off' },
      argv: ['sh', '-c', script],
      cwd: shop,
      label: 'a job',
      stdio: QUIET,
    })
  const end = await allow()
  const own = await spawn('a', `touch ${blog}/own; sleep 600`)
  const other = await spawn('b', `touch ${blog}/other ready; until [ -e go ]; do sleep 0.05; done`)
  const made = () => [join(blog, 'own'), join(shop, 'ready'), join(blog, 'other')].map(existsSync)
  await expect.poll(made, { timeout: 20_000 }).toEqual([true, true, false])
  await end()
  await own.exited
  writeFileSync(join(shop, 'go'), '')
  expect(await other.exited).toMatchObject({ code: 0 })
})

test("a task's folder that has become a link gets no sandbox", async () => {
  const { allow, policy, processes, blog, shop, paths } = start({ env: { PATH: process.env.PATH } })
  await allow()
  mkdirSync(join(paths.home, 'diary'))
  renameSync(blog, `${blog}.old`)
  symlinkSync(join(paths.home, 'diary'), blog)
  const confinement = { folders: policy('a').folders, network: 'off' }
  const argv = ['sh', '-c', `touch ${blog}/leak`]
  const spawning = processes.spawn({ owner: 'a', confinement, argv, cwd: shop, label: 'a job', stdio: QUIET })
  await expect(spawning).rejects.toThrow('has become a link')
})
