import { lookup } from 'node:dns/promises'
import { expect, test, vi } from 'vitest'
import { startBroker, startServer } from './broker.fixture.ts'

vi.setConfig({ testTimeout: 60_000 })
// Only this process knows the name, so ssh reaches the server only by the address that was decided on.
vi.mock('node:dns/promises', async (original) => ({
  ...(await original()),
  lookup: vi.fn(async (name) => [{ address: name === 'forge.example' ? '127.0.0.1' : name }]),
}))

const commit = (subject) => `git commit -q --allow-empty -m '${subject}'`
const SOON = { timeout: 20_000 }

async function withServer() {
  const broker = startBroker()
  return { ...broker, server: await startServer(broker) }
}

test("a clone and pushes go through the gate, by the user's alias and key", async () => {
  const { inside, answer, server, requests, eventsOf, startAgent } = await withServer()
  await startAgent()
  const denied = inside(`git ls-remote ${server.address}`)
  expect((await answer('deny')).wants).toBe(`fetch from ${server.repository} over SSH`)
  expect(await denied).toContain('Drawbridge: The user denied this')
  expect(server.served()).toBe('')

  const cloning = inside(`git clone -q ${server.address} clone && cd clone && git switch -qc topic`)
  await answer('minutes')
  expect(await cloning).toBe('exit 0')
  const pushing = inside(`cd clone; ${commit('Fix the totals')}; git push -q origin topic`)
  const asked = await answer('minutes')
  expect(asked.wants).toBe(`push to ${server.repository} over SSH`)
  expect(JSON.stringify(asked.blocks)).toMatch(/branch topic: new.*Fix the totals/)
  expect(await pushing).toBe('exit 0')

  const large = `head -c 5000000 /dev/urandom > large; git add large; ${commit('Large')}`
  const again = `git push -q origin topic && git push -q origin topic && git clone -qb topic ${server.address} /tmp/again`
  expect(await inside(`cd clone; ${large}; ${again} && cmp large /tmp/again/large`)).toBe('exit 0')

  const refs = server.git('show-ref')
  for (const refspec of ['+topic~:topic', 'topic:main', ':topic']) {
    const refused = inside(`cd clone; git push origin ${refspec}`)
    expect((await answer('deny')).reason).toBe('Such a push always asks.')
    expect(await refused).toMatch(/remote rejected.*The user denied this/)
  }
  expect(server.git('show-ref')).toBe(refs)
  expect(requests.list()).toEqual([])
  expect(server.served()).toMatch(/^(git-(upload|receive)-pack '[^']*'\n)+$/)
  const results = eventsOf('git push').filter(({ kind }) => kind === 'result')
  expect(results.map(({ outcome }) => outcome)).toEqual(['ok', 'ok'])
  expect(results[1].detail.sent).toBeGreaterThan(5_000_000)
})

test('an unknown host, a changed key, a locked key and a closed network each say what is wrong', async () => {
  const { inside, allow, server, user, write, read, startAgent } = await withServer()
  allow({ git: [`fetch ${server.repository}`] })
  const list = `git ls-remote ${server.address}`
  const known = read('.ssh/known_hosts')
  write('.ssh/known_hosts', '')
  expect(await inside(list)).toContain('The user must run `ssh forge` once in their own terminal')
  expect(read('.ssh/known_hosts')).toBe('')
  write('.ssh/known_hosts', `[127.0.0.1]:${server.port} ${read('.ssh/key.pub')}`)
  expect(await inside(list)).toContain("The host key of forge is not the one in the user's known_hosts")
  write('.ssh/known_hosts', known)
  user('cp .ssh/key unlocked; ssh-keygen -q -p -N "a passphrase" -f .ssh/key')
  expect(await inside(list)).toContain('the user must unlock it with `ssh-add`')
  await startAgent()
  user('ssh-add -q unlocked')
  expect(await inside(list, { network: 'off' })).toContain('The network is off for this client')
  expect(await inside('eval "$GIT_SSH_COMMAND forge id"')).toContain("Only git's fetch and push")
  expect(server.served()).toBe('')
  expect(await inside(list)).toMatch(/refs\/heads\/main\nexit 0/)
})

test('a name is looked up only once it is allowed, and asks again if it leads to this machine', async () => {
  const { inside, answer, request, server, home, clients, grants } = await withServer()
  clients.add({ ...clients.get('client'), id: 'by-host', byHost: true }, 'the test')
  const listing = inside(`git ls-remote forge.example:${home}/server.git`, { owner: 'by-host' })
  await request()
  expect(lookup).not.toHaveBeenCalledWith('forge.example', expect.anything())
  await answer('once')
  const asked = await answer('once')
  expect(asked.wants).toBe(`connect to forge.example:${server.port} for git over SSH`)
  expect(JSON.stringify(asked)).toContain('leads to 127.0.0.1')
  expect(await listing).toMatch(/refs\/heads\/main\nexit 0/)
  await expect.poll(() => grants.of('by-host').map(({ scope }) => scope.kind)).toEqual(['repositories'])
})

test('a phone may allow both requests of a push, but no fetch and no server at a private address', async () => {
  const { inside, answer, server, home } = await withServer()
  const named = `forge.example:${home}/server.git`
  const pushing = inside(
    `git init -q new; cd new; ${commit('New')}; git push -q ${named} HEAD:refs/heads/new`,
  )
  expect([await answer('once'), await answer('once')]).toMatchObject([
    { wants: expect.stringMatching(/^prepare a push/), mayPhoneAllow: true },
    { wants: expect.stringMatching(/^push to/), mayPhoneAllow: true },
  ])
  expect(await pushing).toBe('exit 0')
  for (const command of [`git ls-remote ${named}`, `cd new; git push ${server.address} HEAD:other`]) {
    const refused = inside(command)
    expect((await answer('deny')).mayPhoneAllow).toBe(false)
    await refused
  }
})

test('revoking the grant, removing the rule and the kill switch each cut a transfer', async () => {
  const { inside, answer, allow, server, home, grants, killSwitch } = await withServer()
  const hold = () =>
    inside(
      `rm -f /tmp/in; mkfifo /tmp/in; eval "$GIT_SSH_COMMAND forge \\"git-upload-pack '${home}/server.git'\\"" 0<>/tmp/in`,
    )
  const cutBy = async (holding, count, cut) => {
    await expect.poll(() => server.served().split('\n').length - 1, SOON).toBe(count)
    await cut()
    await expect.poll(server.connections, SOON).toBe(0)
    return holding
  }
  const underGrant = hold()
  await answer('minutes')
  expect(await cutBy(underGrant, 1, () => grants.revokeAll('the user'))).toContain(
    'that allowed it has ended',
  )
  allow({ git: [`fetch ${server.repository}`] })
  expect(await cutBy(hold(), 2, () => allow({}))).toContain('that allowed it has ended')
  allow({ git: [`fetch ${server.repository}`] })
  await cutBy(hold(), 3, () => killSwitch.disable('the test'))
})

test('malformed requests and a flood get a bounded refusal, and hold up no other client', async () => {
  const { inside, write, pair } = startBroker()
  pair('other')
  write(
    'shop/send.py',
    `import os, socket, sys
def connect():
    one = socket.socket(socket.AF_UNIX)
    one.connect(os.path.dirname(os.environ['GIT_SSH_COMMAND'].strip("'")) + '/socket')
    return one
for request in [b'zzzz', b'0005a' * 99, b'0008rm -0000']:
    one = connect(); one.sendall(request); print(one.makefile('rb').read())
silent = [connect() for _ in range(40)]
print(silent[-1].recv(1), flush=True)
open('flooded', 'w').close()
while not os.path.exists('served'): __import__('time').sleep(0.02)`,
  )
  const flooding = inside('python3 send.py')
  const ask = 'until [ -e flooded ]; do sleep 0.02; done; eval "$GIT_SSH_COMMAND forge id"; touch served'
  expect(await inside(ask, { owner: 'other' })).toContain("Only git's fetch and push")
  expect(await flooding).toMatch(/impossible length.*too many arguments.*no such request.*\nb''\nexit 0/s)
})
