// The app starts as a launcher starts it, without the variables of the user's profile.
import { join } from 'node:path'
import { toNodeHandler } from '@modelcontextprotocol/node'
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server'
import { expect } from '@playwright/test'
import { SITE, startCompany } from '../main/core/confinement/company/company.fixture.ts'
import { test } from './support/test.ts'

function intranetServer() {
  const server = new McpServer({ name: 'intranet', version: '1' })
  server.registerTool('hello', {}, () => ({ content: [{ type: 'text', text: 'hi from the intranet' }] }))
  return server
}

test("a company's proxy and authority apply, and an unconfined command's request names a planted script", async ({
  drawbridge,
}, testInfo) => {
  const company = await startCompany(
    join(drawbridge.home, 'certs'),
    toNodeHandler(createMcpHandler(intranetServer)),
  )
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
    await expect(drawbridge.requests()).toContainText('while Test client could write there')
    await drawbridge.page.screenshot({ path: testInfo.outputPath('request.png') })
    await drawbridge.answer('Allow once')
    expect((await call).text).toContain(`display ${drawbridge.env.DISPLAY}`)
  } finally {
    company.close()
  }
})
