import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import { withoutSignIn } from '../../../lib/company-network.ts'
import { findPaths } from '../../host/paths.ts'
import { sandboxWorld } from '../world.fixture.ts'
import { makeAuthority, PROXY_PASSWORD, SITE, startCompany } from './company.fixture.ts'

const NODE_FETCH = (url) =>
  `node -e 'fetch("${url}").then((r) => r.text()).then(console.log, (e) => console.log(e.cause.code))'`

async function atWork(profileFor) {
  const home = mkdtempSync(join(tmpdir(), 'drawbridge-'))
  const company = await startCompany(join(home, 'certs'))
  writeFileSync(
    join(home, 'certs/both.pem'),
    company.authority.key + company.authority.cert.replaceAll('\n', '\r\n'),
  )
  writeFileSync(join(home, '.profile'), profileFor(company))
  const world = sandboxWorld({ paths: findPaths(home, join(import.meta.dirname, '../../../..')) })
  onTestFinished(async () => {
    await world.close()
    company.close()
    rmSync(home, { recursive: true })
  })
  return { world, company }
}

const withProxy = ({ proxy }) =>
  `export https_proxy=${proxy} http_proxy=${proxy} NODE_USE_ENV_PROXY=1 SSL_CERT_FILE=~/certs/both.pem NODE_EXTRA_CA_CERTS=~/certs/both.pem`

describe.runIf(process.platform === 'linux')("a company's network", () => {
  test("commands use the profile's proxy and authority, confined or not", async () => {
    const { world } = await atWork(withProxy)
    const command = `curl -sS https://${SITE}/; curl -sS http://${SITE}/; ${NODE_FETCH(`https://${SITE}/`)} 2>/dev/null`
    const expected = 'from the intranetplain from the intranetfrom the intranet\n'
    expect((await world.inside(command)).output).toBe(expected)
    expect((await world.run(command)).output).toBe(expected)
  })

  test("neither the proxy's password nor a key beside a certificate enters a sandbox", async () => {
    const { world, company } = await atWork(withProxy)
    world.settings.current.allowlist.env = ['https_proxy']
    const echoes = `curl -si -X TRACE http://${SITE}/; curl -si http://${SITE}/gone; curl -sv https://${SITE}:1/`
    for (const network of ['open', 'off']) {
      const { output } = await world.inside(`env; cat /run/sandbox/config/*; ${echoes}`, { network })
      expect(output).toContain('BEGIN CERTIFICATE')
      for (const secret of ['pr0xy', btoa(`me:${PROXY_PASSWORD}`), 'PRIVATE KEY'])
        expect(output).not.toContain(secret)
    }
    expect(company.asked).toEqual([`GET http://${SITE}/gone`, `CONNECT ${SITE}:1`])
  })

  test('the relay serves nobody who lacks its own password', async () => {
    const { world, company } = await atWork(withProxy)
    const relay = withoutSignIn((await world.inside('printf $https_proxy')).output)
    const { output } = await world.run(
      `for s in http https; do curl -s -x ${relay} -w '%{http_code}%{http_connect} ' $s://${SITE}/; done`,
    )
    expect(output).toBe('407000 000407 ')
    expect(company.asked).toEqual([])
  })

  test("an added authority is trusted in sandboxes alone, beside the user's and the system's", async () => {
    const { world, company } = await atWork(() => 'export REQUESTS_CA_BUNDLE=~/certs/other.pem')
    const other = makeAuthority(join(world.home, 'certs'), 'other')
    world.authorities.add((owner) => (owner === 'client' ? company.authority.cert : null))
    const url = `https://localhost:${company.sitePort}/`
    const command = `curl -s ${url}; ${NODE_FETCH(url)}`
    expect((await world.inside(command)).output).toBe('from the intranetfrom the intranet\n')
    expect((await world.inside(command, {}, { owner: 'other' })).output).toMatch(/^\w*SELF_SIGNED/)
    expect((await world.run(command)).output).toMatch(/^\w*SELF_SIGNED/)
    expect((await world.inside('cat $REQUESTS_CA_BUNDLE')).output).toBe(other.cert + company.authority.cert)
    expect(Number((await world.inside('grep -c BEGIN $GIT_SSL_CAINFO')).output)).toBeGreaterThan(50)
  })
})

test.for([
  ['http://me:a@b/c#d@proxy:3128', 'http://proxy:3128'],
  ['me:word@proxy:3128', 'proxy:3128'],
  ['socks5h://me:word@proxy', 'socks5h://proxy'],
  ['http://proxy:3128/', 'http://proxy:3128/'],
])('the proxy address %s loses its sign-in', ([address, expected]) => {
  expect(withoutSignIn(address)).toBe(expected)
})
