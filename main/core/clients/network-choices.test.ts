import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { startGate } from '../gate/gate.fixture.ts'
import { ACCEPTED_FILE, Accepted } from '../settings/accepted.ts'

async function restart(core, changeFile = () => {}) {
  await core.stop()
  changeFile(join(core.paths.data, 'network.json'))
  return startGate({ paths: core.paths, key: { bytes: Buffer.alloc(32, 1), isNew: false } })
}

test('a new installation goes by host, also after a restart', async () => {
  const core = startGate()
  expect((await core.clients.meet({ pid: 1, uid: 1 }, 'a')).byHost).toBe(true)
  expect((await restart(core)).clients.startsByHost).toBe(true)
})

test('a data folder from before hosts stays open, also after a restart', async () => {
  const core = startGate()
  const upgraded = await restart(core, (file) => {
    for (const path of [file, join(core.paths.data, ACCEPTED_FILE)]) rmSync(path)
    // An earlier release left accepted settings that name no other file.
    new Accepted(core.seals)
  })
  expect((await upgraded.clients.meet({ pid: 1, uid: 1 }, 'a')).byHost).toBe(false)
  expect((await restart(upgraded)).clients.startsByHost).toBe(false)
})

test('a file that was changed outside Drawbridge does not open the network', async () => {
  const forge = (path) => writeFileSync(path, readFileSync(path, 'utf8').replace('true', 'false'))
  expect((await restart(startGate(), forge)).clients.startsByHost).toBe(true)
})

test('deleting the file does not open the network', async () => {
  expect((await restart(startGate(), rmSync)).clients.startsByHost).toBe(true)
})

test('going from open to hosts stops what the client runs, and caps its runs', () => {
  const { pair, clients, policies } = startGate()
  const origin = { kind: 'run', folder: '/' }
  const run = clients.add({ ...pair('a'), id: 'run_1', origin, parentId: 'a' }, 'the user')
  const narrowed = []
  clients.narrowed.on(({ id }) => narrowed.push(id))
  expect(policies.of(run).connections).toBe('open')
  clients.update('a', { byHost: true }, 'the user')
  expect(narrowed).toEqual(['a', 'run_1'])
  expect(policies.of(run).connections).toBe('hosts')
})
