// A packaged Electron ignores NODE_EXTRA_CA_CERTS, so only the package can show that the app reads it itself.
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { SITE } from '../../main/core/confinement/company/company.fixture.ts'
import { startIntranet } from '../fixtures/intranet.ts'
import { commandShownBy } from './main-job.ts'
import { test } from './ordinary-user.ts'
import { makePackage } from './packages.ts'

test("the packaged app reaches an HTTPS child server through a company's proxy", async ({ user }) => {
  test.slow()
  await user.run('dpkg-deb', ['--extract', await makePackage(user, 'deb'), 'app'])
  const company = await startIntranet(join(user.home, 'certs'))
  try {
    user.own(join(user.home, 'certs'))
    user.write(
      '.profile',
      `export https_proxy=${company.proxy} NODE_EXTRA_CA_CERTS=${company.authority.file}\n`,
    )
    user.write('shop/.mcp.json', JSON.stringify({ mcpServers: { corp: { url: `https://${SITE}/mcp` } } }))
    const terminal = user.terminal(join(user.home, 'app/usr/bin/drawbridge'))
    const command = await commandShownBy(terminal)
    terminal.type('allow shop')
    await terminal.allow(SITE)
    const mcp = await user.connect(command)
    await terminal.allow('Editor wants to connect')
    await expect
      .poll(async () => (await mcp.client.listTools()).tools.map(({ name }) => name))
      .toContain('corp__hello')
    expect(company.asked).toContain(`CONNECT ${SITE}:443`)
  } finally {
    company.close()
  }
})
