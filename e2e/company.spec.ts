// The app starts as a launcher starts it, without the variables of the user's profile.
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { SITE } from '../main/core/confinement/company/company.fixture.ts'
import { startIntranet } from './fixtures/intranet.ts'
import { test } from './support/test.ts'

test("a company's proxy and authority apply, and an unconfined command's request names a planted script", async ({
  drawbridge,
}, testInfo) => {
  const company = await startIntranet(join(drawbridge.home, 'certs'))
  try {
    const profile = `export https_proxy=${company.proxy} SSL_CERT_FILE=${company.authority.file}\n`
    drawbridge.write(join(drawbridge.home, '.profile'), profile)
    drawbridge.write('.mcp.json', JSON.stringify({ mcpServers: { corp: { url: `https://${SITE}/mcp` } } }))
    drawbridge.write('package.json', '{"scripts": {"postinstall": "node setup.js"}}')
    const mcp = await drawbridge.start({ strictApprovals: false })
    await drawbridge.answer('Trust')
    await expect
      .poll(async () => (await mcp.call('corp__hello').catch(() => ({}))).text)
      .toBe('hi from the intranet')

    await mcp.call('shell_exec', { command: 'echo 1 > setup.js' })
    const command = 'echo "display $DISPLAY"; exit; npm install'
    const call = mcp.call('shell_exec', { command, unconfined: true })
    await expect(drawbridge.requests()).toContainText('Script "postinstall" of package.json: node setup.js')
    await expect(drawbridge.requests()).toContainText('Test client may have changed it')
    await drawbridge.page.screenshot({ path: testInfo.outputPath('request.png') })
    await drawbridge.answer('Allow once')
    expect((await call).text).toContain(`display ${drawbridge.env.DISPLAY}`)
  } finally {
    company.close()
  }
})
