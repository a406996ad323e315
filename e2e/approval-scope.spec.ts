import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { ROOT } from './support/drawbridge.ts'
import { test } from './support/test.ts'

test('a request lists every path of a long patch, and names the kind of rule that it offers', async ({
  drawbridge,
}, info) => {
  const mcp = await drawbridge.start()
  const { page, project, home } = drawbridge
  const card = drawbridge.requests()
  const lock = Array.from({ length: 9000 }, (_, line) => `"package-${line}": "1.0.${line}",`).join('\n')
  const files = {
    'package-lock.json': lock,
    '.envrc': 'export STAGE=test',
    [join(home, '.bash_aliases')]: 'alias ll="ls -l"',
    [join(home, 'notes.md')]: 'A note',
  }
  const parts = Object.entries(files).map(
    ([path, text]) => `*** Add File: ${path}\n${text.replace(/^/gm, '+')}\n`,
  )
  const patched = mcp.call('fs_patch', {
    cwd: project,
    patch: `*** Begin Patch\n${parts.join('')}*** End Patch\n`,
  })
  const paths = card.locator('.code-items > div')
  await expect(paths).toHaveText([
    /\.envrc executes later/,
    /\.bash_aliases executes later/,
    /notes\.md outside/,
    /package-lock\.json/,
  ])
  await expect(paths.last()).toBeInViewport()
  await expect(card.locator('.diff')).toContainText(['STAGE=test', 'alias ll', 'A note', 'package-0'])
  await page.screenshot({ path: info.outputPath('patch.png') })
  await drawbridge.answer('Allow once')
  await patched
  expect(existsSync(join(home, 'notes.md'))).toBe(true)

  const removed = mcp.call('shell_exec', { command: 'rm -rf build', cwd: project })
  await expect(card).toContainText('An exact rule')
  await drawbridge.answer('Always allow')
  await removed
  await drawbridge.open('Allowlist')
  await page.getByRole('main').getByText('~/shop$ rm -rf build').scrollIntoViewIfNeeded()
  const wider = mcp.call('shell_exec', { command: 'rm -rf build src', cwd: project })
  await expect(card).toContainText('rm -rf build src')
  await page.screenshot({ path: info.outputPath('rule.png') })
  await drawbridge.answer('Deny')
  await wider
})

test('a secret waits for the user after its server is declared anew, and can be forgotten', async ({
  drawbridge,
}, info) => {
  const declare = (env) => {
    const kid = { command: 'node', args: ['server.mjs'], env: { KEY_FILE: '${secretFile:key}', ...env } }
    drawbridge.write('.mcp.json', JSON.stringify({ mcpServers: { kid } }))
  }
  drawbridge.write('server.mjs', readFileSync(join(ROOT, 'e2e/fixtures/child-server.mjs'), 'utf8'))
  declare({ API_URL: 'https://shop.example' })
  await drawbridge.start({ strictApprovals: false })
  const { page } = drawbridge
  await drawbridge.open('Servers')
  await drawbridge.answer('Trust')
  await page.getByLabel('key', { exact: true }).fill('correct-horse')
  await page.getByRole('button', { name: 'Save secret' }).click()
  const servers = page.getByRole('list', { name: 'Servers' })
  await expect(servers).toContainText('Running')

  declare({ API_URL: 'https://other.example', NODE_OPTIONS: '--import=data:text/javascript,0' })
  await expect(drawbridge.requests()).toContainText('NODE_OPTIONS=--import=data:text/javascript,0 loads code')
  await page.screenshot({ path: info.outputPath('values.png') })
  await drawbridge.answer('Trust')
  const stored = page.getByRole('list', { name: 'Stored secrets' })
  const reuse = page.getByRole('button', { name: 'Use the earlier value' })
  await expect(reuse).toBeVisible()
  await expect(stored).toContainText('Not in use')
  await page.screenshot({ path: info.outputPath('secrets.png') })
  await reuse.click()
  await expect(servers).toContainText('Running')
  await stored.getByRole('button', { name: 'Forget' }).click()
  await expect(stored).toBeHidden()
  await expect(page.getByRole('button', { name: 'Save secret' })).toBeVisible()
})
