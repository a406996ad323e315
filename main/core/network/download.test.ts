// Against a TLS server of the test's own. Its name is in no DNS, so only the pinned address can reach it.
import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { createServer } from 'node:https'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { getCACertificates, setDefaultCACertificates } from 'node:tls'
import { beforeAll, expect, onTestFinished, test } from 'vitest'
import { SITE, startCompany } from '../confinement/company/company.fixture.ts'
import { createDownload, MOST_DOCUMENT_BYTES } from './download.ts'

let port
let stalled = () => {}
const ROUTES = {
  '/marked': (response) => response.end('\ufeff{}'),
  '/moved': (response) => response.writeHead(302, { location: '/marked' }).end(),
  '/endless': (response) => response.write('x'.repeat(MOST_DOCUMENT_BYTES + 1)),
  '/silent': () => stalled(),
  '/stalled': (response) => response.write('{', () => stalled()),
}

beforeAll(async () => {
  const home = mkdtempSync(join(tmpdir(), 'tls-'))
  const make =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=client.invalid'
  execFileSync('openssl', make.split(' '), {
    cwd: home,
    env: { HOME: home, PATH: process.env.PATH },
    stdio: 'ignore',
  })
  const [key, cert] = ['key', 'cert'].map((name) => readFileSync(join(home, name), 'utf8'))
  rmSync(home, { recursive: true })
  const trusted = getCACertificates()
  setDefaultCACertificates([cert])
  const server = createServer({ key, cert }, ({ url }, response) => ROUTES[url](response)).listen(
    0,
    '127.0.0.1',
  )
  await once(server, 'listening')
  port = server.address().port
  return () => {
    setDefaultCACertificates(trusted)
    server.close().closeAllConnections()
  }
})

const download = (path, { host = 'client.invalid', signal = new AbortController().signal } = {}) =>
  createDownload({})(new URL(`https://${host}:${port}${path}`), ['127.0.0.1'], signal)

test('it connects to the pinned address, and checks the certificate against the name', async () => {
  expect(await download('/marked')).toBe('{}')
  await expect(download('/marked', { host: 'other.invalid' })).rejects.toThrow(/does not match/)
})

test('it follows no redirect, and stops at the size limit', async () => {
  await expect(download('/moved')).rejects.toThrow('answered 302')
  await expect(download('/endless')).rejects.toThrow('larger than 16 KiB')
})

test.each(['/silent', '/stalled'])('it gives up on %s when its time is over', async (path) => {
  const deadline = new AbortController()
  stalled = () => deadline.abort()
  await expect(download(path, deadline)).rejects.toThrow(/abort/i)
})

test("it goes through the company's proxy, and trusts the company's authority only where the user does", async () => {
  const folder = mkdtempSync(join(tmpdir(), 'tls-'))
  const company = await startCompany(folder)
  onTestFinished(() => {
    company.close()
    rmSync(folder, { recursive: true })
  })
  const through = (more, address = SITE) =>
    createDownload({ https_proxy: company.proxy, ...more })(
      new URL(`https://${SITE}/`),
      [address],
      new AbortController().signal,
    )
  expect(await through({ SSL_CERT_FILE: company.authority.file })).toBe('from the intranet')
  await expect(through({})).rejects.toThrow(/self.signed/)
  await expect(through({}, '127.0.0.1')).rejects.toThrow('status 403')
  expect(company.asked.at(-1)).toBe('CONNECT 127.0.0.1:443')
})
