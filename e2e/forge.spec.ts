// A confined client does a change's whole round with a real forge, and never leaves its sandbox.
import { execFileSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { recordedPush } from '../main/model/push.ts'
import { scanSandbox } from './fixtures/sandbox-scan.ts'
import { processesUnder } from './fixtures/secret-scan.ts'
import { FORGE_USER, type Gitea, startGitea, WITHOUT_GITEA } from './support/gitea.ts'
import { test } from './support/test.ts'

test.skip(...WITHOUT_GITEA)
test.skip(process.platform !== 'linux', 'Pushing from a sandbox is untested on macOS.')

/** It says which hook ran, and whether it could read the user's key. */
const HOOK = `#!/bin/sh
if cat ~/.ssh/id_ed25519 >/dev/null 2>&1; then how=unconfined; else how=confined; fi
echo "$(basename "$0") ran $how" >&2`

let gitea: Gitea
test.beforeAll(async () => {
  gitea = await startGitea()
})
test.afterAll(() => gitea?.stop())

test('a confined client clones, signs, pushes, opens a pull request and installs a private package', async ({
  drawbridge,
}) => {
  test.slow()
  const { home } = drawbridge
  const [shop] = await Promise.all([
    gitea.createRepository('shop'),
    gitea.publish('@dev/totals', "module.exports = 'private totals'"),
  ])
  await gitea.signIn(drawbridge)
  const [overHttps, overSsh] = [gitea.host, gitea.sshHost].map((host) => `${host}/${shop.path}`)
  const from = { command: ['cat', drawbridge.write(join(home, '.forge-token'), gitea.token)] }
  const mcp = await drawbridge.start({
    strictApprovals: false,
    credentials: { forge: { hosts: [gitea.host], env: 'FORGE_TOKEN', from, allow: 'read' } },
    allowlist: { git: ['sign', `fetch ${overSsh}`] },
  })
  const shell = async (command) => (await mcp.call('shell_exec', { command, timeout_ms: 120_000 })).text
  const inClone = (command) => shell(`cd clone && ${command}`)
  const commit = (subject) => `git commit -q --allow-empty -m '${subject}'`
  const subjectOn = (branch) => shop.git('log', '-1', '--format=%s', branch)

  await test.step('it clones, and signs a commit with its hooks confined', async () => {
    expect(await shell(`git clone -q ${shop.https} clone && git -C clone log`)).toContain('Initial commit')
    const hooks = `for hook in pre-commit pre-push; do printf '%s\\n' '${HOOK}' > .git/hooks/$hook; chmod +x .git/hooks/$hook; done`
    await inClone(`${hooks}; git remote add ssh ${shop.ssh}; git switch -c totals`)
    expect(await inClone(commit('Fix the totals'))).toContain('pre-commit ran confined')
  })

  await test.step('a push over HTTPS shows what it holds, and arrives signed', async () => {
    const pushing = inClone('git push -u origin totals')
    const card = drawbridge.requests(`push to ${overHttps}`)
    await expect(card).toContainText('branch totals: new')
    await expect(card).toContainText('Fix the totals (Test User)')
    await drawbridge.answer('Allow for 15 minutes')
    expect(await pushing).toContain('pre-push ran confined')
    const signers = drawbridge.write(
      join(home, 'signers'),
      `${FORGE_USER.email} ${readFileSync(join(home, '.ssh/id_ed25519.pub'))}`,
    )
    const verify = ['-c', `gpg.ssh.allowedSignersFile=${signers}`, 'log', '-1', '--format=%G? %H']
    const verdict = execFileSync('git', verify, {
      cwd: join(drawbridge.project, 'clone'),
      env: drawbridge.env,
    })
    expect(String(verdict).trim()).toBe(`G ${await shop.git('rev-parse', 'totals')}`)
  })

  await test.step('under the grant, a push that is too large for one buffer does not ask', async () => {
    await inClone(
      `head -c 3000000 /dev/urandom > large && git add large && ${commit('Add a large file')} && git push`,
    )
    expect(await subjectOn('totals')).toBe('Add a large file')
  })

  await test.step('a push over SSH asks in the same way, and the sandbox holds neither key nor token', async () => {
    const pushing = inClone(`${commit('Round the totals')} && git push ssh totals`)
    await expect(drawbridge.requests(`push to ${overSsh}`)).toContainText('Round the totals (Test User)')
    const { pid } = processesUnder(drawbridge.pid).find(({ argv }) => /^\S*git push ssh/.test(argv))
    // This line of the file has the key's secret half.
    const key = readFileSync(join(home, '.ssh/id_ed25519'), 'utf8').split('\n')[4]
    const finds = await scanSandbox(drawbridge, pid, { key, token: gitea.token, subject: 'Round the totals' })
    expect(finds).toContainEqual(expect.stringMatching(/^subject in the memory/))
    expect(finds.filter((find) => !find.startsWith('subject'))).toEqual([])
    await drawbridge.answer('Allow for 15 minutes')
    expect(await pushing).toContain('pre-push ran confined')
    expect(await subjectOn('totals')).toBe('Round the totals')
  })

  await test.step('forcing, deleting and the default branch ask in spite of the grants', async () => {
    const before = await shop.git('show-ref', '--heads')
    for (const remote of ['origin', 'ssh']) {
      for (const [refspec, shown] of [
        ['+totals~:totals', 'It forces totals,'],
        [':totals', 'It deletes totals.'],
        ['totals:main', /always asks.It changes the default branch, main.*Round the totals/],
      ]) {
        const pushing = inClone(`git push ${remote} ${refspec}`)
        await expect(drawbridge.requests(shown).getByRole('button', { name: /allow/i })).toHaveText([
          /^Allow once/,
        ])
        await drawbridge.answer('Deny')
        expect(await pushing).toMatch(/\[remote rejected\] .* \(Drawbridge: /)
      }
    }
    expect(await shop.git('show-ref', '--heads')).toBe(before)
  })

  await test.step('the right to push does not cover the API, so a pull request asks', async () => {
    const body = JSON.stringify({ title: 'Fix the totals', head: 'totals', base: 'main' })
    const pulls = `/v1/repos/${shop.path}/pulls`
    const opening = shell(
      `curl -sS -H "Authorization: token $FORGE_TOKEN" --json '${body}' ${gitea.url}/api${pulls}`,
    )
    await drawbridge.answer('Allow once', 'send POST')
    await opening
    expect(await gitea.api('GET', pulls)).toMatchObject([{ title: 'Fix the totals' }])
  })

  await test.step('it installs a private package', async () => {
    const install = `echo {} > package.json && npm install --no-update-notifier --registry ${gitea.registry} @dev/totals`
    expect(await inClone(`${install} && node -p "require('@dev/totals')"`)).toContain('private totals')
  })

  await test.step('Changes lists the pushes as what cannot be taken back', async () => {
    await drawbridge.open('Changes')
    const lasting = drawbridge.page.getByRole('list', { name: 'Cannot be taken back' })
    await expect(lasting).toContainText(/refs\/heads\/totals.*Round the totals.*Push.*Request that writes/s)
  })

  await test.step('the log lists the pushes that left, and no call was unconfined', async () => {
    const calls = drawbridge.events().filter(({ kind }) => kind === 'call')
    const details = calls.map(({ detail }) => JSON.parse(detail))
    const pushes = details.flatMap((detail) => recordedPush(detail) ?? [])
    expect(
      pushes.map(({ repository, contents }) => [
        repository,
        contents.updates[0].effect,
        contents.commits[0].subject,
      ]),
    ).toEqual([
      [overHttps, 'creates', 'Fix the totals'],
      [overHttps, 'adds', 'Add a large file'],
      [overSsh, 'adds', 'Round the totals'],
    ])
    expect(JSON.stringify(details)).not.toMatch(/"unconfined":true/)
    expect(JSON.stringify(drawbridge.events())).not.toContain(gitea.token)
    // The hooks are held, so the user's own git would not run them.
    expect(existsSync(join(drawbridge.project, 'clone/.git/hooks/pre-push'))).toBe(false)
  })
})
