// The real gate, settings and keepers, asked as the proxy asks them. Nothing is sent to any host.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { SHOP, startGate } from '../../core/gate/gate.fixture.ts'
import { findLoosenings } from '../../core/settings/loosening.ts'
import { settingsSchema } from '../../model/settings.ts'
import { Decisions } from './decisions.ts'
import { findOffers } from './offers.ts'
import { Uses } from './uses.ts'
import { Values } from './values.ts'

const hosts = ['forge.example']

function start(credentials = {}, { file = SHOP, variables = {} } = {}) {
  const keychain = {
    state: { kind: 'ready' },
    secrets: new Set(),
    get: async () => null,
    conceal: (value) => keychain.secrets.add(value),
  }
  const env = { SHELL: '/bin/sh', PATH: '/usr/bin:/bin', ...variables }
  const core = startGate({ file: { ...file, credentials }, keychain, env })
  for (const name of ['a', 'b']) core.clients.update(core.pair(name).id, { byHost: true }, 'the user')
  const values = new Values(core)
  const decisions = new Decisions(core, values, new Uses(join(core.paths.data, 'uses.json')))
  const clear = (credential, owner = 'a', changes = {}) => {
    const target = { owner, host: 'forge.example', port: 443, command: 'curl', addresses: ['203.0.113.7'] }
    const request = { id: 1, target, credential, method: 'GET', url: '/', purpose: { kind: 'read' } }
    return decisions.clear({ ...request, ...changes }, new AbortController().signal)
  }
  const write = (name, text, mode?) => {
    const file = join(core.paths.home, name)
    mkdirSync(dirname(file), { recursive: true })
    writeFileSync(file, text, { mode })
    return file
  }
  return { ...core, values, decisions, clear, write }
}

const printedBy = (script) => ({ hosts, allow: 'read', from: { command: ['sh', '-c', script] } })

const allowingHome = (access) => ({ file: { allowlist: { folders: [{ path: '~', access }] } } })

test('a command runs outside every workspace, once for many requests, and again when its value is rejected', async () => {
  const { clear, values, paths, keychain, audit } = start({
    forge: printedBy('pwd >> ~/ran; printf "secret-value\\r\\n"'),
  })
  const ran = () => readFileSync(join(paths.home, 'ran'), 'utf8')
  expect(await clear('forge')).toEqual({ value: 'secret-value', masked: ['secret-value'] })
  await Promise.all([clear('forge'), clear('forge')])
  expect([ran(), keychain.secrets.has('secret-value')]).toEqual(['/\n', true])
  expect(audit.events.filter(({ tool, kind }) => tool === 'credential' && kind === 'call')).toHaveLength(1)
  values.expire('forge', 0)
  await clear('forge')
  expect(ran()).toBe('/\n/\n')
})

test('a client is told why there is no value, and nothing that the command printed', async () => {
  const { clear, write, paths } = start({
    failing: printedBy('echo hush >&2; exit 3'),
    lines: printedBy('echo hush; echo more'),
    planted: printedBy('~/shop/token'),
    empty: { hosts, allow: 'read' },
  })
  write('shop/token', '#!/bin/sh\ntouch ~/ran; echo hush', 0o755)
  const causes = {
    failing: 'exit code 3',
    lines: 'more than one line',
    planted: 'clients can change',
    empty: 'has no value yet',
  }
  for (const [name, cause] of Object.entries(causes)) {
    const { message } = await clear(name).catch((error) => error)
    expect(message).toContain(cause)
    expect(message).not.toContain('hush')
  }
  expect(existsSync(join(paths.home, 'ran'))).toBe(false)
})

test("no command is run from a task's folder, also once the task has ended", async () => {
  const { clear, write, paths, gate, clients, grants } = start({ forge: printedBy('~/blog/token') })
  write('blog/token', '#!/bin/sh\necho value', 0o755)
  const lines = [{ scope: { kind: 'folder', path: join(paths.home, 'blog') } }]
  const task = { for: { purpose: 'Write' }, lines, minutes: 60 }
  gate.startTask(clients.get('b'), { asked: task, allowed: task, ownsFolder: true }, 'the user')
  grants.revokeAll('the user')
  await expect(clear('forge')).rejects.toThrow('clients can change')
})

test('no command is run while clients can write the home folder', async () => {
  const { clear, values, paths } = start(
    { forge: printedBy('touch "$HOME"/ran; echo value') },
    allowingHome('write'),
  )
  await expect(clear('forge')).rejects.toThrow('clients can change the home folder')
  await expect(values.gitUserAt('https://git.example')).rejects.toThrow('clients can change the home folder')
  expect(existsSync(join(paths.home, 'ran'))).toBe(false)
})

test("a command gets the way to the user's settings and proxy, and no other variable of theirs", async () => {
  const variables = { GNUPGHOME: '/keys', HTTPS_PROXY: 'http://proxy.example:3128', OTHER: 'other' }
  const { clear } = start({ forge: printedBy('echo $GNUPGHOME $HTTPS_PROXY $OTHER') }, { variables })
  expect((await clear('forge')).value).toBe('/keys http://proxy.example:3128')
})

test('a request with no placeholder asks for the host, unless the client may read there', async () => {
  const { clear, requests, answer, settle } = start({ forge: { hosts } })
  const refused = expect(clear(null)).rejects.toThrow('denied')
  await settle()
  expect(requests.list()[0].wants).toBe('connect to forge.example:443')
  await answer('deny')
  await refused
  expect(await start({ forge: { hosts, allow: 'read' } }).clear(null)).toEqual({ value: null, masked: [] })
})

test('the reading with which a push starts is not called a fetch', async () => {
  const { clear, requests, answer, settle } = start({ forge: { hosts } })
  const url = '/shop.git/info/refs?service=git-receive-pack'
  const asking = clear('forge', 'a', {
    url,
    purpose: { kind: 'fetch', repository: 'shop.git', isForPush: true },
  })
  const refused = expect(asking).rejects.toThrow('denied')
  await settle()
  expect(requests.list()[0].wants).toBe(
    'prepare a push by reading forge.example/shop with the credential forge',
  )
  expect(requests.list()[0].mayPhoneAllow).toBe(true)
  await answer('deny')
  await refused
})

test('a lent credential serves its owner alone, with the value of the moment, until the loan ends', async () => {
  const { clear, lentCredentials, settings } = start()
  let value = 'first-value'
  const end = lentCredentials.lend({
    owner: 'a',
    name: 'model',
    credential: { hosts, allow: 'read' },
    value: () => value,
  })
  expect((await clear('model')).value).toBe('first-value')
  value = 'renewed-value'
  expect(await clear('model')).toEqual({ value, masked: [value, 'first-value'] })
  await expect(clear('model', 'b')).rejects.toThrow('There is no credential model')
  expect(settings.current.credentials).toEqual({})
  end()
  await expect(clear('model')).rejects.toThrow('There is no credential model')
})

test('a client with the open network is given no credential', () => {
  const { decisions, clients } = start({ forge: { hosts } })
  clients.update('b', { byHost: false }, 'the user')
  expect(['a', 'b', 'a server'].map((owner) => Object.keys(decisions.credentialsOf(owner)))).toEqual([
    ['forge'],
    [],
    [],
  ])
})

test('adding or widening a credential loosens, and narrowing it does not', () => {
  const of = (forge) => settingsSchema.parse({ credentials: forge ? { forge } : {} })
  const words = (before, after) =>
    findLoosenings(of(before), of(after))
      .map(({ description }) => description)
      .join()
  expect(words(null, { hosts })).toBe('Adds the credential forge for forge.example')
  expect(words({ hosts }, { hosts, from: { command: ['x'] } })).toContain('["x"], which runs unconfined')
  const narrow = { hosts, allow: 'write', writes: ['POST /a'] }
  for (const wide of [
    { ...narrow, hosts: [...hosts, 'b.example'] },
    { hosts, allow: 'write' },
  ])
    expect([words(narrow, wide) !== '', words(wide, narrow)]).toEqual([true, ''])
  expect(words(narrow, null)).toBe('')
})

const FILES = {
  '.config/gh/hosts.yml': '# Mine\ngithub.com:\n    user: me\n',
  '.npmrc': '; //old.example/:_authToken=old\n//npm.example/path/:_authToken = "npm-token" \n',
  '.config/pip/pip.conf': '[global]\nindex-url = https://me:p%40ss@pip.example:8443/simple\n',
  '.cargo/credentials.toml': '[registries.my-own]\ntoken = "cargo-token" # New\n',
  '.cargo/config.toml': '[registries.my-own]\nindex = "sparse+https://cargo.example/index/"\n',
  '.gitconfig': '[credential]\nhelper =\nhelper = store\n',
  '.git-credentials': 'https://me:git-token@git.example\nhttps://me:other@git.example%3a8443\n',
}

test.for([
  ['as programs write them', (text) => text],
  ['with a BOM and CRLF', (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`],
])('sign-ins are offered from files %s', async ([, saved]) => {
  const core = start()
  for (const [name, text] of Object.entries(FILES)) core.write(name, saved(text))
  const { found, problems } = await findOffers(core)
  expect(problems).toEqual([])
  expect(Object.fromEntries(found.map(({ id, signIn }) => [id, signIn]))).toMatchObject({
    'gh-github.com': {
      env: 'GH_TOKEN',
      from: { command: ['gh', 'auth', 'token', '--hostname', 'github.com'] },
    },
    'npm-npm.example': { value: 'npm-token' },
    'pip-pip.example:8443': { username: 'me', value: 'p@ss' },
    'cargo-cargo.example': { env: 'CARGO_REGISTRIES_MY_OWN_TOKEN', value: 'cargo-token' },
    'git-git.example': { hosts: ['git.example'] },
    'git-git.example:8443': { hosts: ['git.example:8443'] },
  })
  expect(found.map(({ id }) => id)).not.toContain('npm-old.example')
})

test("the offer from git's helper gets the value and the user's name from it", async () => {
  const core = start()
  for (const name of ['.gitconfig', '.git-credentials']) core.write(name, FILES[name])
  const { signIn, gitUrl } = (await findOffers(core)).found.find(({ id }) => id === 'git-git.example')
  expect([await core.values.of('git', signIn), await core.values.gitUserAt(gitUrl)]).toEqual([
    'git-token',
    'me',
  ])
})

test.runIf(existsSync('/usr/bin/gh'))('the offer from gh gets the value from it', async () => {
  const core = start()
  core.write('.config/gh/hosts.yml', 'forge.example:\n    user: me\n    oauth_token: gh-token\n')
  const { signIn } = (await findOffers(core)).found.find(({ id }) => id === 'gh-forge.example')
  expect([signIn.env, await core.values.of('gh', signIn)]).toEqual(['GH_ENTERPRISE_TOKEN', 'gh-token'])
})

test('a token that .npmrc takes from a variable is found in .bashrc, behind a greeting', async () => {
  const core = start({}, { variables: { SHELL: '/bin/bash' } })
  core.write('.npmrc', `//npm.example/:_authToken=\${NPM_TOKEN}\n`)
  core.write('.profile', 'printf Welcome; . ~/.bashrc')
  core.write('.bashrc', 'case $- in *i*) ;; *) return;; esac\nexport NPM_TOKEN=from=bashrc')
  const { signIn } = (await findOffers(core)).found.find(({ id }) => id === 'npm-npm.example')
  expect(await core.values.of('npm', signIn)).toBe('from=bashrc')
})

test('the page says which sign-in clients can still read in its file, also once it is a credential', async () => {
  const core = start({ pip: { hosts: ['pip.example:8443'] } }, allowingHome('read'))
  for (const [name, text] of Object.entries(FILES)) core.write(name, text)
  expect((await findOffers(core)).problems).toEqual([
    expect.stringMatching(/^~\/.config\/pip\/pip.conf holds a sign-in .* clients can read it/),
  ])
})
