// The way in that macOS uses, played on any system with no sandbox around it.
import { execFile } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import { createServer } from 'node:http'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { Health } from '../health/health.ts'
import { findPaths } from '../host/paths.ts'
import { forkUtility } from '../host/utility.fixture.ts'
import { ProxiedNetwork } from './proxied-network.ts'

function networkWith(fork) {
  const paths = findPaths(mkdtempSync(join(tmpdir(), 'network-')), resolve('.'), 'darwin')
  const health = new Health()
  const network = new ProxiedNetwork({
    paths,
    health,
    audit: { note() {} },
    forkUtility: fork,
    proxyVariables: async () => ({}),
  })
  onTestFinished(() => {
    network.close()
    rmSync(paths.home, { recursive: true })
  })
  const build = network.connecting(async (_, confinement) => ({
    confinement,
    env: {},
    attach: async () => {},
  }))
  return { network, health, build: () => build('client', { folders: [], network: 'hosts' }) }
}

test('programs follow the proxy variables, which keep working with the next proxy', async () => {
  const server = createServer(({ headers }, response) =>
    response.end(`served${headers['proxy-authorization'] ?? ''}`),
  )
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close())
  const target = `127.0.0.1:${server.address().port}`
  const { network, build } = networkWith(forkUtility)
  const sandbox = await build()
  await sandbox.attach({})
  const curl = (...args) =>
    new Promise((done) =>
      execFile('/usr/bin/curl', ['-qs', ...args], { env: sandbox.env }, (_, stdout) => done(stdout)),
    )
  const proxy = `127.0.0.1:${sandbox.confinement.proxyPort}`

  expect(await curl(target)).toContain('No host is allowed')
  network.setPolicy(() => ({ isAllowed: true }))
  expect([await curl(target), await curl('-p', target)]).toEqual(['served', 'served'])
  expect(await curl('-x', `drawbridge:wrong@${proxy}`, target)).toContain('Send the password')
  expect(await curl(proxy)).toContain("Drawbridge's own port")
  process.kill(network.proxyPid, 'SIGKILL')
  await expect.poll(() => curl(target)).toBe('served')
})

test('without a proxy no such sandbox is built, and the cause is shown', async () => {
  const { health, build } = networkWith(() => {
    throw new Error('it is missing')
  })
  await expect(build()).rejects.toThrow(/did not run.*it is missing/)
  expect(health.list()).toMatchObject([{ state: 'failed' }])
})
