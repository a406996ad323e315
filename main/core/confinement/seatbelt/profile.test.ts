import { spawnSync } from 'node:child_process'
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { afterAll, describe, expect, test } from 'vitest'
import { findPaths } from '../../host/paths.ts'
import { CopiesFolders } from '../held/copies-folders.ts'
import { Protection } from '../protection.ts'
import { NO_MARK } from '../seatbelt-mark.ts'
import { seatbeltProfile } from '../seatbelt-profile.ts'
import { openStore } from '../stores.ts'
import { SURVEY_LIMITS } from '../survey.ts'
import { Surveys } from '../surveys.ts'
import { seatbeltEnvironment } from './environment.ts'
import { loadProfile } from './evaluator.fixture.ts'
import { sandboxSpecFor } from './folder-spec.ts'
import { BY_HOST, forbidden, ordinary, XCODE } from './operations.fixture.ts'
import { writeProfileFile } from './profile-file.ts'

const ROOT = join(import.meta.dirname, '../../../..')
const MARKS = Object.fromEntries(NO_MARK.filter((each) => each !== '-D').map((each) => each.split('=')))
const load = (text) => loadProfile(text, MARKS).allows

const home = realpathSync(mkdtempSync(join(tmpdir(), 'drawbridge-')))
afterAll(() => rmSync(home, { recursive: true, force: true }))
function touch(...files) {
  for (const file of files) {
    mkdirSync(dirname(file), { recursive: true })
    writeFileSync(file, 'x')
  }
}
const node = (cwd, ...args) =>
  spawnSync(process.execPath, args, { cwd, env: { HOME: home, PATH: '/usr/bin:/bin' }, encoding: 'utf8' })

const [shop, docs] = [join(home, 'code/shop'), join(home, 'docs')]
const inShop = ['.git/config', '.git/hooks/a.sample', 'libs/inner/.git/config', 'api/.envrc', 'api/.env']
touch(...inShop.map((name) => join(shop, name)), join(docs, 'a.md'), join(home, '.ssh/id_ed25519'))
const paths = findPaths(home, ROOT, 'darwin')
const store = openStore(paths, 'client')
const writable = (path, hide = []) => ({ path, access: 'write', hide })
const folders = [
  writable(shop, ['.env', '.env.*', '!.env.example']),
  { path: docs, access: 'read', hide: [] },
]
const spec = await sandboxSpecFor(paths, folders, store, {})
spec.config.refresh()
const copies = new CopiesFolders(undefined).make(store)
spec.mounts = [copies]
const world = { home, shop, docs, copies: copies.source, env: seatbeltEnvironment(spec) }
const rows = [
  ...ordinary(world).map((row) => ({ ...row, isAllowed: true })),
  ...forbidden(world).map((row) => ({ ...row, isAllowed: false })),
]
const wrongSteps = (allows, { steps, isAllowed }) =>
  steps.flat(3).filter((step) => allows(step) !== isAllowed)

/** What sandbox-runtime generates when it is asked for the same folders, with ptys and the network. */
function peerProfile() {
  const secrets = [...spec.fixed.credentials, paths.data, join(dirname(store.folder), 'other')]
  const options = {
    command: 'true',
    needsNetworkRestriction: false,
    allowPty: true,
    readConfig: { denyOnly: [...secrets, `${shop}/**/.env`, `${shop}/**/.env.*`] },
    writeConfig: {
      allowOnly: [shop, store.tmp, join(store.folder, 'caches'), copies.source],
      denyWithinAllow: [],
    },
  }
  const module = join(ROOT, 'node_modules/@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js')
  // In a process of its own, because it protects files relative to the working folder.
  const code = `console.log((await import(process.argv[1])).wrapCommandWithSandboxMacOS(${JSON.stringify(options)}))`
  const command = node(shop, '--input-type=module', '-e', code, module).stdout
  const words = spawnSync('/bin/sh', ['-c', `printf '%s\\0' ${command}`], {
    env: {},
    encoding: 'utf8',
  }).stdout.split('\0')
  return words[words.indexOf('-p') + 1]
}

describe('the table of operations', () => {
  const ours = load(seatbeltProfile(spec, [XCODE]))
  const peer = load(peerProfile())

  test.for(rows)('$name is allowed: $isAllowed', (row) => {
    expect(wrongSteps(ours, row)).toEqual([])
  })

  test.for(rows)('sandbox-runtime differs on $name only if the table says why', (row) => {
    const wrong = wrongSteps(peer, row)
    if (row.peer) expect(wrong).not.toEqual([])
    else expect(wrong).toEqual([])
  })
})

test('without the network, only sockets in its own temporary folder can be reached', () => {
  const allows = load(seatbeltProfile({ ...spec, network: 'off' }))
  const reaches = (to) => allows({ operation: 'network-outbound', ...to })
  expect(reaches({ address: 'localhost:80' })).toBe(false)
  expect(reaches({ path: '/private/var/run/mDNSResponder' })).toBe(false)
  expect(reaches({ path: join(store.tmp, 'a.sock') })).toBe(true)
})

test('a changeable file can be replaced or made, and nothing beside it can', () => {
  const changeable = ['api/.envrc', '.husky/pre-commit', 'api/.env'].map((name) => join(shop, name))
  const allows = load(seatbeltProfile({ ...spec, changeable }))
  const names = ['api/.envrc', '.husky/pre-commit', '.husky/pre-push', '.envrc', 'api/.env']
  for (const operation of ['file-write-unlink', 'file-write-create'])
    expect(names.filter((name) => allows({ operation, path: join(shop, name) }))).toEqual(names.slice(0, 2))
})

test('under `hosts`, the only way out is the port of the proxy', () => {
  const allows = load(seatbeltProfile({ ...spec, network: 'hosts', proxyPort: 50000 }))
  for (const access of BY_HOST.allowed) expect(allows(access), JSON.stringify(access)).toBe(true)
  for (const access of BY_HOST.refused) expect(allows(access), JSON.stringify(access)).toBe(false)
})

test('with all of home allowed, its secrets and startup files stay protected and in place', async () => {
  const allows = load(seatbeltProfile(await sandboxSpecFor(paths, [writable(home)], store, {})))
  const may = (operation) => (name) => allows({ operation: `file-${operation}`, path: join(home, name) })
  expect(['.ssh/id_ed25519', '.aws/new', '.drawbridge/audit.db', 'a'].filter(may('read-data'))).toEqual(['a'])
  expect(['.zshrc', 'Library/LaunchAgents/a.plist', 'a'].filter(may('write-create'))).toEqual(['a'])
  expect(['Library', 'Library/Caches', 'code', 'a'].filter(may('write-unlink'))).toEqual(['a'])
  expect(allows({ operation: 'file-write-unlink', path: join(store.tmp, 'a') })).toBe(true)
})

test('long and odd paths, many folders and many patterns give a valid profile', () => {
  const long = `/Users/a/${`${'é"\\(['.repeat(30)}/`.repeat(5)}x`
  const patterns = [
    ...Array.from({ length: 200 }, (_, index) => `secret-${index}.*`),
    'n'.repeat(255),
    '!secret-7.md',
  ]
  const many = [long, ...Array.from({ length: 30 }, (_, index) => `/Users/a/${index}`)]
  const visible = { ...spec.visible, folders: many.map((path) => writable(path, patterns)) }
  const allows = load(seatbeltProfile({ ...spec, visible }))
  const names = ['secret-199.txt', 'secret-7.md', 'N'.repeat(255), 'a']
  for (const folder of [long, many.at(-1)])
    expect(
      names.filter((name) => allows({ operation: 'file-read-data', path: `${folder}/${name}` })),
    ).toEqual(['secret-7.md', 'a'])
})

describe('with many repositories', () => {
  const repository = (index) => join(shop, `checkouts/of-a-customer/repository-${index}`)
  const withRepositories = (length) => ({
    ...spec,
    measures: Array.from({ length }, (_, index) => ({
      kind: 'read-only',
      path: join(repository(index), '.git/config'),
    })),
  })

  test('no list of paths is too long, and each repository is protected', () => {
    const allows = load(seatbeltProfile(withRepositories(1500)))
    for (const index of [0, 700, 1499]) {
      const mayMake = (name) =>
        allows({ operation: 'file-write-create', path: join(repository(index), name) })
      expect(['.git/config', '.git/hooks/pre-push', 'a'].filter(mayMake)).toEqual(['a'])
    }
  })

  test('a profile with too many rules is refused, and the fullest folder is named', () => {
    const write = () => writeProfileFile(withRepositories(4000))
    expect(write).toThrow(`the limit on macOS is 15,000. ${shop} has the most protected files.`)
  })
})

test('a repository that the user makes later is protected from the next command on', async () => {
  const folder = writable(join(home, 'later'))
  mkdirSync(folder.path)
  const first = await sandboxSpecFor(paths, [folder], store, {})
  const { file, addMeasures } = writeProfileFile(first)
  const surveys = new Surveys({ ...paths, health: { report() {} }, watches: null, limits: SURVEY_LIMITS })
  const survey = surveys.hold(folder, 'project', first.fixed)
  await survey.catchUp(folder.path)
  const protection = new Protection({
    isCovered: () => false,
    changeable: [],
    surveys: [survey],
    folders: [folder],
    apply: async (due) => addMeasures(due),
    newSockets: () => [],
  })
  survey.changed.on((change) => protection.follow(change))
  await protection.prepare(folder.path)
  const mayPlantHook = () =>
    load(readFileSync(file, 'utf8'))({
      operation: 'file-write-create',
      path: `${folder.path}/a/.git/hooks/pre-push`,
    })

  expect(mayPlantHook()).toBe(true)
  touch(`${folder.path}/a/.git/config`)
  await protection.prepare(folder.path)
  expect(mayPlantHook()).toBe(false)
  surveys.release(survey)
})

describe('scripts/seatbelt-profile.ts', () => {
  const print = (...args) => node(home, join(ROOT, 'scripts/seatbelt-profile.ts'), ...args)

  test('prints the profile for a folder', () => {
    const allows = load(print('code/shop', '*.pem').stdout)
    const mayWrite = (name) => allows({ operation: 'file-write-data', path: join(shop, name) })
    expect(['a.ts', 'a.pem', '.git/config', '../a'].filter(mayWrite)).toEqual(['a.ts'])
  })

  test.for([
    [[], /^Usage/],
    [['gone'], /^gone does not exist/],
    [['docs/a.md'], /is not a folder/],
    [['.ssh'], /holds credentials/],
  ])('refuses %j', ([args, message]) => {
    expect(print(...args)).toMatchObject({ status: 1, stdout: '', stderr: expect.stringMatching(message) })
  })
})
