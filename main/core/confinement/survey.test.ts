import { execFileSync } from 'node:child_process'
import { mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { readdir } from 'node:fs/promises'
import { join } from 'node:path'
import { describe, expect, onTestFinished, vi } from 'vitest'
import { Watches } from '../../lib/watch.ts'
import { examine } from './guards.ts'
import { fixedPaths } from './places.ts'
import { test } from './sandbox.fixture.ts'
import { SURVEY_LIMITS } from './survey.ts'
import { Surveys } from './surveys.ts'
import { sandboxWorld } from './world.fixture.ts'

// The real function, with its calls counted.
vi.mock('node:fs/promises', async (original) => {
  const real = await original()
  return { ...real, readdir: vi.fn(real.readdir) }
})

const PATIENT = { timeout: 15_000 }
const check = (world) => world.health.list().find(({ id }) => id === 'guards')
const noticed = (world) => world.notices.list().flatMap(({ title, lines }) => [title, ...lines])
const hiding = (world, ...hide) => ({ folders: [{ ...world.shop, hide }] })
const secrets = async (world, confinement) => (await world.inside('grep -rsl secret .', confinement)).output
/** Whether the real hooks folder was closed to the sandbox from the start, and not only emptied afterwards. */
const isCovered = async (world, repository, changes = {}, gitFolder = '.git') =>
  (await world.inside(`stat -c %i '${repository}/${gitFolder}/hooks'`, changes)).output !==
  world.user(`stat -c %i '${repository}/${gitFolder}/hooks'`)

function limitedWorld(limits) {
  const world = sandboxWorld({ surveyLimits: { ...SURVEY_LIMITS, ...limits } })
  onTestFinished(() => world.close())
  return world
}

async function startJob(world, changes = {}, command = 'read go') {
  const confinement = { ...world.confinement, ...changes }
  return world.start(command, { confinement, stdio: ['pipe', 'pipe', 'pipe'] })
}

describe.runIf(process.platform === 'linux')('the search for what to guard', () => {
  test('finds a repository at any depth, under any name, and after thousands of other folders', async ({
    world,
  }) => {
    const repositories = ['a/b/c/d/e', 'a/b/c/d/e/f/g/h/i/j/k/l', 'target', '.venv/src/tool', 'many/z/last']
    for (let index = 0; index < 2100; index++)
      mkdirSync(join(world.shop.path, `many/${index}`), { recursive: true })
    for (const path of repositories) world.user(`git init -q ${path}`)
    for (const path of repositories) expect(await isCovered(world, path), path).toBe(true)
    expect(check(world).state).toBe('ok')
  })

  test('protects every file that a git config includes, or refuses', async ({ world }) => {
    const include = (count) =>
      world.user(
        `for i in $(seq ${count}); do printf '[include]\\npath = ../%s.inc\\n' $i; done >> .git/config`,
      )
    world.user('git init -q; touch 30.inc')
    include(30)
    expect((await world.inside('echo x > 30.inc')).output).toMatch(/Read-only/)
    include(201)
    await expect
      .poll(() => world.inside('true').catch(String), PATIENT)
      .toMatch(/shop includes over 200 files/)
  })

  test('protects the hooks of a submodule at any depth', async ({ world }) => {
    const folder = `.git/modules/${'part/'.repeat(12)}`
    world.user(`git init -q; git init -q --bare ${folder}`)
    expect(await isCovered(world, '.', {}, folder)).toBe(true)
  })

  test('refuses a repository whose submodules have no end', async ({ world }) => {
    world.user('git init -q; mkdir .git/modules; cd .git/modules; seq 20001 | xargs touch')
    await expect(world.inside('true')).rejects.toThrow(/\.git\/modules has over 20000 entries/)
  })

  test('reads all of a long git config, or refuses', async ({ world }) => {
    const pad = (bytes) => world.user(`yes '# ${'-'.repeat(200)}' | head -c ${bytes} >> .git/config`)
    world.user('git init -q; mkdir late')
    pad(2e6)
    world.user("printf '\\n[core]\\nhooksPath = late\\n' >> .git/config")
    expect((await world.inside('echo x > late/pre-commit')).output).toMatch(/Read-only/)
    pad(15e6)
    await expect.poll(() => world.inside('true').catch(String), PATIENT).toMatch(/config is over 16 MB/)
  })

  test('notices a change to any file of a large protected folder', ({ world }) => {
    world.user('mkdir hooks; cd hooks; seq 1000 1300 | xargs touch')
    const wanted = [{ kind: 'read-only', path: join(world.shop.path, 'hooks'), within: world.shop.path }]
    const before = examine(wanted).guards[0].content
    world.user('echo x > hooks/1300')
    expect(examine(wanted).guards[0].content).not.toBe(before)
  })

  test('hides files in node_modules and .git, and leaves git what it needs', async ({ world }) => {
    world.user('git init -q; git config user.name A; git config user.email a@example.com')
    for (const name of ['node_modules/a/.env', 'node_modules/a/node_modules/b/.env', '.git/.env', 'logs/a'])
      world.write(`code/shop/${name}`, 'secret')
    const confinement = hiding(world, '.env', 'logs/', 'config')
    const commit = 'git commit -q --allow-empty -m one; git reflog --format=%an'
    expect((await world.inside(commit, confinement)).output).toBe('A\n')
    expect(await secrets(world, confinement)).toBe('')
    world.write('code/shop/node_modules/late/.env', 'secret')
    await expect.poll(() => secrets(world, confinement), PATIENT).toBe('')
    expect((await world.inside('cat .git/config', hiding(world, '.git/config'))).output).toMatch(/denied/)
  })

  test("lets a command replace packages that ship an editor's settings", async ({ world }) => {
    world.write('code/shop/node_modules/a/.vscode/settings.json', '{}')
    world.write('code/shop/.venv/lib/python3/site-packages/a/.vscode/settings.json', '{}')
    expect(await world.inside('rm -r node_modules .venv', hiding(world, '.env'))).toMatchObject({ code: 0 })
  })

  test('hides a folder that lies too deep to be searched', async ({ world }) => {
    const descend = `for i in $(seq 20); do mkdir -p ${'d'.repeat(250)}; cd -P d*; done`
    const run = (command) => execFileSync('bash', ['-c', command], { cwd: world.shop.path })
    run(`${descend}; echo secret > .env`)
    try {
      expect(await secrets(world, hiding(world, '.env'))).toBe('')
    } finally {
      run('rm -rf d*')
    }
  })

  test('refuses to hide, and warns otherwise, where a name is not UTF-8', async ({ world }) => {
    world.user('mkdir "$(printf "caf\\351")"')
    await world.inside('true')
    expect(check(world)).toMatchObject({
      state: 'warning',
      detail: expect.stringContaining('~/code/shop/caf'),
    })
    await expect(world.inside('true', hiding(world, '.env'))).rejects.toThrow(/shop\/caf.*not valid UTF-8/)
    world.user('mv caf* cafe')
    expect(await world.inside('true', hiding(world, '.env'))).toMatchObject({ code: 0 })
    await expect.poll(() => check(world).state, PATIENT).toBe('ok')
  })

  test('looks up only what has changed in a large folder', async ({ world }) => {
    for (let index = 0; index < 300; index++) world.write(`code/shop/${index}.key`, 'secret')
    const confinement = hiding(world, '*.key')
    expect(await secrets(world, confinement)).toBe('')
    readdir.mockClear()
    for (const change of ['echo secret > new.key', 'echo secret > x; mv x 7.key', 'mkdir a; cp 8.key a']) {
      world.user(change)
      expect(await secrets(world, confinement), change).toBe('')
    }
    expect(readdir.mock.calls.map(([path]) => path)).not.toContain(world.shop.path)
    world.user('sleep 0.03; git init -q')
    expect(await isCovered(world, '.', confinement)).toBe(true)
  })

  test('makes up for events that the system dropped', async ({ world }) => {
    world.user('mkdir busy quiet; touch busy/a')
    const confinement = hiding(world, '.env')
    await world.inside('true', confinement)
    // Main hears nothing while this runs, so the kernel's queue fills.
    const queue = Number(readFileSync('/proc/sys/fs/inotify/max_queued_events', 'utf8'))
    const [a, b] = ['a', 'b'].map((name) => join(world.shop.path, 'busy', name))
    for (let events = 0; events <= queue; events += 4) {
      renameSync(a, b)
      renameSync(b, a)
    }
    writeFileSync(join(world.shop.path, 'quiet/.env'), 'secret')
    await expect.poll(() => secrets(world, confinement), PATIENT).toBe('')
  })

  test('takes no watch where the rules of the sandbox hold for later files', async ({ world }) => {
    world.user('git init -q a/b')
    const watchCount = () =>
      readdirSync('/proc/self/fdinfo').flatMap((name) => {
        try {
          return readFileSync(`/proc/self/fdinfo/${name}`, 'utf8').match(/^inotify /gm) ?? []
        } catch {
          // The listing's own descriptor has closed.
          return []
        }
      }).length
    const before = watchCount()
    const { home, health } = world
    const surveys = new Surveys({ home, health, platform: 'darwin', watches: null, limits: SURVEY_LIMITS })
    const survey = surveys.hold(world.shop, 'project', fixedPaths(world.paths))
    await survey.catchUp(survey.root)
    expect(survey.repositories).toEqual([join(world.shop.path, 'a/b')])
    expect(watchCount()).toBeLessThanOrEqual(before)
    expect(check(world).state).toBe('ok')
  })
})

describe.runIf(process.platform === 'linux')('past a limit', () => {
  test('of watches, the other folders are checked before each command and while a job runs', async () => {
    const world = limitedWorld({ watched: 1 })
    world.user('mkdir -p a/b c')
    const confinement = hiding(world, '.env')
    await world.inside('true', confinement)
    expect(check(world)).toMatchObject({ state: 'warning', detail: expect.stringContaining('~/code/shop') })
    world.user('sleep 0.03; echo secret > a/b/.env; git init -q c/new')
    expect(await secrets(world, confinement)).toBe('')
    expect(await isCovered(world, 'c/new', confinement)).toBe(true)

    const job = await startJob(world, confinement, 'until [ -c a/.env ]; do sleep 0.05; done')
    world.user('echo secret > a/.env')
    expect(await job.exited).toMatchObject({ code: 0 })
  })

  test('of watches, the warning goes once there are more, however long the last look took', async ({
    world,
  }) => {
    const { home, health } = world
    const watches = new Watches(health)
    const refusal = vi.spyOn(watches, 'tryFolder').mockReturnValue(new Error('No watch is left.'))
    const surveys = new Surveys({ home, health, platform: 'linux', watches, limits: SURVEY_LIMITS })
    const survey = surveys.hold(world.shop, 'project', fixedPaths(world.paths))
    onTestFinished(() => surveys.release(survey))
    await survey.catchUp(survey.root)
    const slowLook = survey.lookAround()
    const clock = vi.spyOn(performance, 'now').mockReturnValue(performance.now() + 60_000)
    await slowLook
    clock.mockRestore()
    expect(check(world).state).toBe('warning')

    refusal.mockRestore()
    await survey.lookAround()
    expect(check(world).state).toBe('ok')
  })

  test('of checks for each command, hidden files are still checked, and the window tells of the delay', async () => {
    const world = limitedWorld({ watched: 1, checkedPerCommand: 1 })
    world.user('mkdir -p a/b c')
    const confinement = hiding(world, '.env')
    await world.inside('true', confinement)
    world.user('echo secret > a/b/.env')
    expect(await secrets(world, confinement)).toBe('')
    expect(check(world).detail).toContain('until the next check')
    await world.inside('echo x > c/.envrc', confinement)
    await expect.poll(() => noticed(world), PATIENT).toContain('~/code/shop/c/.envrc')
  })

  test('of folders to remember, all that exists is guarded', async () => {
    const world = limitedWorld({ remembered: 2 })
    world.user('git init -q a/b/c/d')
    expect(await isCovered(world, 'a/b/c/d')).toBe(true)
    expect(check(world).detail).toContain('~/code/shop has too many folders to follow')
    world.user('git -C a/b/c/d config a.b c')
    await expect
      .poll(async () => (await world.inside('readlink a/b/c/d/.git/config')).output, PATIENT)
      .toContain('/run/sandbox/git/')
    await expect(world.inside('true', hiding(world, '.env'))).rejects.toThrow(
      'over 2 folders to hide files in',
    )

    world.user('rm -rf a')
    world.write('code/shop/node_modules/a/b/c/.env', 'secret')
    expect(await secrets(world, hiding(world, '.env'))).toBe('')
  })

  test.for([
    [{ searched: 3 }, 'mkdir -p next/a/b/c/d', 'over 3 folders to search'],
    [{ guards: 2 }, 'mkdir next; touch next/a.key next/b.key next/c.key', 'over 2 files to hide or protect'],
  ])('of %j, jobs end and commands are refused until it is mended', async ([limits, growth, cause]) => {
    const world = limitedWorld(limits)
    const confinement = hiding(world, '*.key')
    const job = await startJob(world, confinement)
    world.user(growth)
    await job.exited
    await expect(world.inside('true', confinement)).rejects.toThrow(cause)
    expect(check(world)).toMatchObject({ state: 'failed', detail: expect.stringContaining('~/code/shop') })
    world.user('rm -r next')
    expect(await world.inside('true', confinement)).toMatchObject({ code: 0 })
    expect(check(world).state).toBe('ok')
  })
})

describe.runIf(process.platform === 'linux')('a running sandbox', () => {
  test.for([
    'mv code/shop code/shop.old; mkdir code/shop',
    'mv code code.old; mkdir -p code/shop',
    'rmdir code/shop; mkdir code/shop',
  ])('ends after `%s`, and the next command starts in the new folder', async (move, { world }) => {
    const job = await startJob(world)
    world.user(move, world.home)
    await job.exited
    expect(noticed(world)).toContain(`${world.shop.path} was moved, removed or replaced.`)
    await world.inside('echo new > file')
    expect(world.read('code/shop/file')).toBe('new\n')
  })

  test('has a credential store that it makes reported, and hidden from then on', async ({ world }) => {
    world.write('.ssh/id', 'secret')
    const folders = [world.folder('.')]
    await world.inside('true', { folders })
    world.user('sleep 0.03; mkdir .kube', world.home)
    await world.inside('sleep 0.03; mkdir .aws; echo x > .aws/config', { folders })
    await expect.poll(() => noticed(world), PATIENT).toContain('~/.aws')
    expect(noticed(world).join()).not.toMatch(/\.ssh|\.kube/)
    expect(JSON.stringify(world.events)).toContain('~/.aws')
    expect((await world.inside('echo y > .aws/config', { folders })).output).toMatch(/Read-only/)
  })
})
