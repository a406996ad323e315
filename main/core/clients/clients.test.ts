import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { startGate } from '../gate/gate.fixture.ts'
import { programBehind, programKey } from './program.ts'

const SAME_KEY = { bytes: Buffer.alloc(32, 1), isNew: false }

function withFullAccess() {
  const { paths, pair, clients, stop } = startGate()
  clients.update(pair('a').id, { access: 'full' }, 'the user')
  stop()
  return { paths, file: join(paths.data, 'clients.json') }
}

test('a pairing is for one name and one program', async () => {
  const { clients, answer } = startGate()
  const { id } = await clients.meet({ pid: 1, uid: 0 }, 'Editor')
  await answer('pair')
  expect(await clients.meet({ pid: 1, uid: 0 }, 'Editor')).toMatchObject({ id, pairedAt: expect.any(Number) })
  expect((await clients.meet({ pid: 2, uid: 0 }, 'Editor')).pairedAt).toBeNull()
  expect((await clients.meet({ pid: 1, uid: 0 }, 'Other')).pairedAt).toBeNull()
})

test('pairings survive a restart, but full access needs the keychain', () => {
  const { paths } = withFullAccess()
  expect(startGate({ paths, key: null }).clients.get('a').access).toBe('confined')
  expect(startGate({ paths, key: SAME_KEY }).clients.get('a').access).toBe('full')
})

test('pairing while the keychain is locked costs no earlier pairing, and unpairing then still lasts', () => {
  const { paths } = withFullAccess()
  const idsWith = (key) =>
    startGate({ paths, key })
      .clients.list()
      .map(({ id }) => id)
  const { clients, pair } = startGate({ paths, key: null })
  for (const id of ['b', 'c']) pair(id)
  clients.update('b', { network: false }, 'the user')
  clients.remove('c', 'the user')
  expect(idsWith(SAME_KEY)).toEqual(['a'])
  startGate({ paths, key: null }).clients.remove('a', 'the user')
  expect([idsWith(null), idsWith(SAME_KEY)]).toEqual([[], []])
})

test('a machine that never had a keychain keeps its pairings', () => {
  const { paths, pair } = startGate({ key: null })
  pair('a')
  expect(startGate({ paths, key: null }).clients.get('a')).toBeDefined()
})

test('a forged pairing is not believed, and the user is told', () => {
  const { paths, file } = withFullAccess()
  writeFileSync(file, readFileSync(file, 'utf8').replace('/opt/a', '/opt/intruder'))
  const { clients, notices } = startGate({ paths, key: SAME_KEY })
  expect([clients.list(), notices.list()[0].title]).toEqual([[], 'clients.json was not used'])
})

test('a file from a later release is neither used nor overwritten', () => {
  const { paths, file } = withFullAccess()
  const later = readFileSync(file, 'utf8').replace('"version": 1', '"version": 2')
  writeFileSync(file, later)
  const { clients, pair } = startGate({ paths, key: SAME_KEY })
  pair('b')
  expect([clients.get('a'), readFileSync(file, 'utf8')]).toEqual([undefined, later])
})

test('a run has its folder only, never more than its parent, and goes with it', () => {
  const { clients, policies, pair, shop } = startGate({
    file: {
      allowlist: {
        folders: [{ path: '~/shop', access: 'write', hide: ['api/secret.json'] }, { path: '~/blog' }],
      },
    },
  })
  clients.update(pair('a').id, { network: false }, 'the user')
  const folder = join(shop, 'api')
  const run = clients.add(
    {
      id: 'run',
      name: 'run',
      origin: { kind: 'run', folder },
      parentId: 'a',
      access: 'confined',
      network: true,
      pairedAt: null,
    },
    'a',
  )
  expect(policies.of(run)).toMatchObject({
    network: false,
    folders: [{ path: folder, hide: [{ patterns: ['api/secret.json'], prefix: 'api' }] }],
  })
  clients.remove('a', 'the user')
  expect([clients.get('run'), policies.of(run).folders]).toEqual([undefined, []])
})

test.each([
  [[['/opt/editor/editor', '--type=utility']], { executable: '/opt/editor/editor' }],
  [
    [['/usr/bin/node', '-r', 'hook.js', '--no-warnings', 'cli.js', 'x']],
    { executable: '/usr/bin/node', script: '/work/cli.js' },
  ],
  [[['/usr/bin/python3.12', '-m', 'agent']], { executable: '/usr/bin/python3.12', script: '-m agent' }],
  [
    [['/usr/bin/dash', '-c', 'drawbridge connect'], ['/opt/editor/editor']],
    { executable: '/opt/editor/editor' },
  ],
])('the program behind the relay is found in %j', async (ancestors, program) => {
  const chain = [['/opt/app/dist/native/relay', 'connect'], ...ancestors]
  const read = (pid) => ({
    parentPid: pid + 1,
    executable: chain[pid - 10][0],
    argv: chain[pid - 10],
    cwd: '/work',
  })
  expect(await programBehind(10, '/dist/native/relay', read)).toEqual(program)
})

test('an update in the same install folder is the same program, and its neighbour is not', () => {
  const same = (one, other) => programKey({ executable: one }) === programKey({ executable: other })
  expect(same('/opt/tool/versions/2.1.3', '/opt/tool/versions/2.2.0')).toBe(true)
  expect(same('/snap/code/181/code', '/snap/code/182/code')).toBe(true)
  expect(same('/usr/bin/editor', '/usr/bin/curl')).toBe(false)
  expect(same('/opt/tool/versions/2.1.3', '/opt/other/versions/2.1.3')).toBe(false)
})
