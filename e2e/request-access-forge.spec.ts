// One task covers all that a change needs of a real forge, with Strict on and no rule.
import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { type Gitea, startGitea, WITHOUT_GITEA } from './support/gitea.ts'
import { test } from './support/test.ts'

test.skip(...WITHOUT_GITEA)
test.skip(process.platform !== 'linux', 'Pushing from a sandbox is untested on macOS.')

let gitea: Gitea
test.beforeAll(async () => {
  gitea = await startGitea()
})
test.afterAll(() => gitea?.stop())

test('under one task a client installs, signs, fetches, pushes and opens a pull request', {
  tag: '@slow',
}, async ({ drawbridge }) => {
  test.slow()
  const shop = await gitea.createRepository('shop')
  await gitea.publish('@dev/totals', 'module.exports = 1')
  await gitea.signIn(drawbridge)
  const from = { command: ['cat', drawbridge.write(join(drawbridge.home, '.forge-token'), gitea.token)] }
  const mcp = await drawbridge.start({
    credentials: { forge: { hosts: [gitea.host], env: 'FORGE_TOKEN', from } },
  })
  const run = async (command) => {
    const { fields, text } = await mcp.call('shell_exec', { command })
    expect(fields.exit_code, text).toBe(0)
  }
  const setUp = `git init -q; git remote add origin ${shop.https}; git remote add ssh ${shop.ssh}`
  execFileSync('sh', ['-ec', setUp], { cwd: drawbridge.project, env: drawbridge.env })

  const asked = mcp.ok('request_access', {
    purpose: 'Fix the totals',
    folder: drawbridge.project,
    write_credentials: ['forge'],
    git: ['fetch', 'push', 'sign'],
  })
  await drawbridge.answer('Allow this task')
  await asked
  const requests = () => drawbridge.events().filter(({ kind }) => kind === 'request').length
  const before = requests()

  await run('git fetch --all && git switch -c totals origin/main')
  await run(
    `echo {} >package.json && npm install --no-update-notifier --registry ${gitea.registry} @dev/totals`,
  )
  for (const remote of ['origin', 'ssh'])
    await run(`git commit --allow-empty -S -m 'Through ${remote}' && git push ${remote} totals`)
  const pulls = `/v1/repos/${shop.path}/pulls`
  const curl = `curl -fsS -H "Authorization: token $FORGE_TOKEN" ${gitea.url}/api${pulls}`
  await run(`${curl} --json '{"title":"Fix","head":"totals","base":"main"}' && ${curl}`)

  expect(await shop.git('log', '-1', '--format=%s', 'totals')).toBe('Through ssh')
  expect(await gitea.api('GET', pulls)).toMatchObject([{ title: 'Fix' }])
  expect(requests()).toBe(before)
})
