import { existsSync } from 'node:fs'
import { expect, onTestFinished, test, vi } from 'vitest'
import { startBroker, USER } from './broker.fixture.ts'

vi.setConfig({ testTimeout: 60_000 })

const COMMIT = 'git commit -q --allow-empty -m "Fix the totals"'
const signingWith = (key) =>
  `${USER}signingKey = ${key}\n[commit]\ngpgSign = true\n[gpg]\nformat = ssh\n[gpg "ssh"]\nallowedSignersFile = ~/.ssh/signers\n`

function signingWithSsh(allowlist) {
  const broker = startBroker(allowlist)
  broker.write('.gitconfig', signingWith('~/.ssh/key'))
  broker.write('.ssh/signers', `user@example.com namespaces="git" ${broker.read('.ssh/key.pub')}`)
  return broker
}

test('an SSH signature asks, is recorded, and verifies inside and outside', async () => {
  const { inside, answer, user, eventsOf, requests } = signingWithSsh()
  const denied = inside(COMMIT)
  const asked = await answer('deny')
  expect(asked.wants).toBe('sign the commit "Fix the totals" in your name')
  expect(await denied).toMatch(/Drawbridge: The user denied this.*exit 128/s)

  const signing = inside(`${COMMIT} && git tag -s -m First v1`)
  await answer('once')
  expect((await answer('minutes')).wants).toBe('sign the tag v1 in your name')
  expect(await signing).toBe('exit 0')
  expect(await inside(`${COMMIT} && git verify-commit HEAD && git verify-tag v1`)).toMatch(
    /Good.*Good.*exit 0/s,
  )
  expect(await inside('git log -1 --show-signature')).toContain('Good "git" signature for user@example.com')
  expect(user('git -C shop log --format=%G?')).toBe('G\nG')
  expect(requests.list()).toEqual([])
  expect(eventsOf('git sign').map(({ kind, outcome }) => outcome ?? kind)).toEqual([
    'denied',
    ...['call', 'ok', 'call', 'ok', 'call', 'ok'],
  ])
  expect(await inside('echo "[$SSH_AUTH_SOCK]"; cat ~/.ssh/key; grep -rl PRIVATE /run/sandbox/*/')).toMatch(
    /^\[\]\ncat: [^\n]*\n(.*(ssh|gpg|ssh-keygen)\n)*exit/,
  )
})

test("the signer takes the user's name and key from the user's own config, and signs nothing else", async () => {
  const { inside, user, write, home, eventsOf } = signingWithSsh({ git: ['sign'] })
  user('ssh-keygen -q -t ed25519 -N "" -f .ssh/other')
  expect(await inside(`GIT_COMMITTER_EMAIL=boss@example.com ${COMMIT}`)).toContain(
    "The committer is Test Üser <boss@example.com>, but the user's key signs only as",
  )
  expect(await inside(`GIT_COMMITTER_NAME=Boss ${COMMIT}`)).toContain('The committer is Boss')
  const signFile = '"$(git config gpg.ssh.program)" -Y sign -n file -f key /tmp/text'
  expect(await inside(`echo Pay > /tmp/text; ${signFile}`)).toContain('only well-formed commits and tags')
  expect(await inside(`head -c 2000000 /dev/zero > /tmp/text; ${signFile}`)).toContain('larger than 1 MB')
  expect(await inside(COMMIT.replace('git', 'git -c gpg.format=openpgp'))).toContain('signs with ssh')
  expect(eventsOf('git sign').filter(({ kind }) => kind === 'call')).toEqual([])

  await inside(`${COMMIT} -S${home}/.ssh/other --author "Colleague <colleague@example.com>"`)
  expect(user('git -C shop log --format="%G? %an"')).toBe('G Colleague')

  write('work.config', '[user]\nsigningKey = ~/.ssh/other\n')
  write('shop/planted.config', `[gpg "ssh"]\nprogram = /bin/false\n`)
  const includes = '[includeIf "gitdir:~/shop/"]\npath = work.config\n[include]\npath = shop/planted.config\n'
  write('.gitconfig', signingWith('~/.ssh/key') + includes)
  expect(await inside(COMMIT)).toBe('exit 0')
  expect(user('ssh-keygen -lf .ssh/other')).toContain(
    user('git -C shop -c gpg.ssh.program=ssh-keygen log -1 --format=%GK'),
  )

  write('shop/signer', `#!/bin/sh\ntouch ${home}/ran\n`, 0o755)
  write('.gitconfig', `${signingWith('~/.ssh/key')}program = ${home}/shop/signer\n`)
  expect(await inside(COMMIT)).toContain('~/shop/signer is in a folder that clients can write')
  expect(existsSync(`${home}/ran`)).toBe(false)
})

test("the user's config is not trusted if clients can write the whole home folder", async () => {
  const { inside } = signingWithSsh({ git: ['sign'], folders: [{ path: '~', access: 'write' }] })
  expect(await inside(COMMIT)).toContain('is in a folder that clients can write')
})

test("a locked key says so, and signs once the user's agent holds it", async () => {
  const { inside, user, write, read, startAgent } = signingWithSsh({ git: ['sign'] })
  await startAgent()
  user('cp .ssh/key unlocked; ssh-keygen -q -p -N "a passphrase" -f .ssh/key')
  expect(await inside(COMMIT)).toContain('The signing key is locked')
  user('ssh-add -q unlocked')
  write('.gitconfig', signingWith(`key::${read('.ssh/key.pub')}`))
  expect(await inside(`${COMMIT} && git log --format=%G?`)).toBe('G\nexit 0')
})

test('gpg signs and verifies, and a refusal reaches the command', async () => {
  const { inside, user, answer } = startBroker()
  onTestFinished(() => void user('gpgconf --kill all'))
  user(
    'gpg --batch --passphrase "" --quick-gen-key "Test Üser <user@example.com>" ed25519 sign never; gpg -k',
  )
  const denied = inside(`${COMMIT} -S`)
  await answer('deny')
  expect(await denied).toContain('Drawbridge: The user denied this')
  const signing = inside(`${COMMIT} -S && git tag -s -m First v1`)
  await answer('minutes')
  expect(await signing).toBe('exit 0')
  expect(user('git -C shop log --format=%G?')).toBe('G')
  expect(await inside('git verify-commit HEAD && git verify-tag v1')).toMatch(/Good.*Good.*exit 0/s)
  const forge = 'git cat-file commit HEAD | sed s/totals/lot/ | git hash-object -t commit -w --stdin'
  expect(await inside(`git log --format=%G? $(${forge})`)).toBe('B\nexit 0')
})

test("one client's grant does not sign for another, and a server has no broker", async () => {
  const { inside, answer, pair } = signingWithSsh()
  pair('other')
  const first = inside(COMMIT)
  await answer('minutes')
  await first
  const second = inside(COMMIT, { owner: 'other' })
  expect((await answer('deny')).client.id).toBe('other')
  expect(await second).toContain('denied')
  expect(await inside('echo "[$GIT_SSH_COMMAND]"', { owner: 'server' })).toBe('[]\nexit 0')
})
