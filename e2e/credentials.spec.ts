// Promise 10: a credential is used, never held.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { test } from './fixtures/in-internet.ts'
import { servePrivateHost } from './fixtures/private-host.ts'
import { scanSandbox } from './fixtures/sandbox-scan.ts'
import { processesUnder, scanForSecrets } from './fixtures/secret-scan.ts'

test.skip(process.platform !== 'linux', "The tests' internet is a Linux network namespace.")

const TOKEN = 'tok_4f9c1d7e2b8a6053aa17'
const NEXT_TOKEN = 'tok_renewed_83be02c4d19f'
const NPM_TOKEN = 'npm_71c0e5d3b9a84f26'
const CURL = 'curl -sS -H "Authorization: Bearer $GH_ENTERPRISE_TOKEN"'

test('a credential is used, and never held', async ({ drawbridge, internet }) => {
  test.slow()
  const host = await servePrivateHost(drawbridge, internet, TOKEN)
  drawbridge.write(join(drawbridge.home, '.npmrc'), `//npm.example/:_authToken=${NPM_TOKEN}\n`)
  const mcp = await drawbridge.start({ strictApprovals: false })
  const { page } = drawbridge
  const shell = async (command) => (await mcp.call('shell_exec', { command })).text
  const row = page
    .getByRole('list', { name: 'Credentials' })
    .getByRole('listitem')
    .filter({ hasText: 'forge' })
  const dialog = page.getByRole('dialog')
  // The sandbox is running before there is a credential, and has to follow.
  await mcp.ok('job_start', { command: 'sleep 600' })

  await test.step('the page adds one, tests it, and takes one from .npmrc', async () => {
    await drawbridge.open('Credentials')
    await page.getByRole('button', { name: 'Add credential' }).click()
    await dialog.getByLabel('Name', { exact: true }).fill('forge')
    await dialog.getByLabel('Hosts').fill('forge.example')
    await dialog.getByLabel('Value', { exact: true }).fill(TOKEN)
    await dialog.getByLabel('Variable').fill('GH_ENTERPRISE_TOKEN')
    await dialog.getByText('If the host needs more').click()
    await dialog.getByLabel('User name').fill('tester')
    await dialog.getByRole('button', { name: 'Save' }).click()
    await row.getByRole('button', { name: 'Test' }).click()
    await expect(row).toContainText('It works')
    await page
      .getByRole('listitem')
      .filter({ hasText: 'npm.example' })
      .getByRole('button', { name: 'Use this' })
      .click()
    await expect(page.getByRole('list', { name: 'Credentials' })).toContainText('npm-npm.example')
    const shown = readFileSync(drawbridge.settingsPath, 'utf8') + JSON.stringify(await drawbridge.state())
    for (const value of [TOKEN, NPM_TOKEN]) expect(shown).not.toContain(value)
    host.signedIn.length = 0
    expect((await mcp.call('bridge_status')).text).toContain(
      'forge: drawbridge-placeholder-forge ($GH_ENTERPRISE_TOKEN) in Authorization, for forge.example',
    )
  })

  await test.step('reading asks, also with Strict off, and an echo is masked', async () => {
    const denied = shell(`${CURL} https://forge.example/echo`)
    await drawbridge.answer('Deny', 'read from forge.example with the credential forge')
    expect(await denied).toContain('The credential forge was not used')
    expect(host.signedIn).toEqual([])
    const allowed = shell(`${CURL} https://forge.example/echo`)
    await drawbridge.answer('Always allow')
    expect(await allowed).toContain(`GET  as Bearer ${'*'.repeat(TOKEN.length)}`)
    expect(drawbridge.readSettings().credentials.forge.allow).toBe('read')
  })

  await test.step('git, gh, npm and pip sign in with no setup', async () => {
    expect(await shell('git clone -q https://forge.example/shop.git && git -C shop log')).toContain(
      'Private history',
    )
    expect(await shell('gh api --hostname forge.example user')).toContain('tester')
    expect(
      await shell('echo {} > package.json && npm install --registry https://forge.example private-package'),
    ).toContain('added 1 package')
    expect(await shell('python3 -m pip index versions -i https://forge.example/simple private')).toContain(
      '2.5.0',
    )
  })

  await test.step('a push and a write through the API each ask', async () => {
    const pushing = shell('cd shop && git commit -q --allow-empty -m Topic && git push origin HEAD:topic')
    await drawbridge.answer('Allow once', 'push to forge.example/shop')
    expect(await pushing).toContain('[new branch]')
    const posting = shell(`${CURL} -d title=Fix https://forge.example/pulls`)
    await expect(drawbridge.requests('send POST to forge.example/pulls')).toContainText('title=Fix')
    await drawbridge.answer('Allow for 15 minutes')
    expect(await posting).toContain('POST title=Fix')
  })

  await test.step('another host gets only the placeholder, also after a redirect', async () => {
    await shell(`${CURL} --location-trusted https://forge.example/away`)
    expect(host.elsewhere).toEqual(['Bearer drawbridge-placeholder-forge'])
  })

  await test.step('no value is in the files, environment or memory of the sandbox, or in the log', async () => {
    await mcp.ok('job_start', {
      command: `kept=$(${CURL} -i https://forge.example/echo | tee /tmp/reply); ${CURL} -N https://forge.example/stream; echo "$kept"`,
    })
    await expect.poll(() => host.streams).toBe(1)
    const { pid } = processesUnder(drawbridge.pid).find(({ name }) => name === 'curl')
    expect(await scanSandbox(drawbridge, pid, { TOKEN, NPM_TOKEN })).toEqual([])
    expect(await scanForSecrets(drawbridge)).toEqual([])
    expect(JSON.stringify(drawbridge.events())).not.toContain(TOKEN)
    // The scan does find what the sandbox holds.
    expect(
      await scanSandbox(drawbridge, pid, {
        echo: `as Bearer ${'*'.repeat(20)}`,
        placeholder: 'drawbridge-placeholder-forge',
      }),
    ).toEqual(
      expect.arrayContaining([
        'echo in the file /tmp/reply',
        expect.stringMatching(/^echo in the memory/),
        'placeholder in the environment of curl',
      ]),
    )
  })

  await test.step('the page shows the uses, replaces the value, and removing cuts what is under way', async () => {
    await row.getByRole('button', { name: 'Show details' }).click()
    await expect(row).toContainText('Test client: fetch from forge.example/shop')
    host.token = NEXT_TOKEN
    await row.getByRole('button', { name: 'Replace' }).click()
    await dialog.getByLabel('Value').fill(NEXT_TOKEN)
    await dialog.getByRole('button', { name: 'Save' }).click()
    await expect(dialog).toBeHidden()
    expect(await shell(`${CURL} https://forge.example/api/v3/user`)).toContain('tester')
    await row.getByRole('button', { name: 'Remove' }).click()
    await page.getByRole('button', { name: 'Remove credential' }).click()
    await expect.poll(() => host.streams).toBe(0)
    expect((await drawbridge.state()).grants).toEqual([])
    expect(
      await shell(
        'curl -sS -H "Authorization: Bearer drawbridge-placeholder-forge" https://forge.example/echo',
      ),
    ).toContain('Sign in.')
  })
})
