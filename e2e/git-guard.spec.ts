import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { test } from './support/test.ts'

test('a rebase onto a changed hook takes one refusal and one request', async ({ drawbridge }, testInfo) => {
  const { home, project } = drawbridge
  const user = (script) =>
    execFileSync('sh', ['-ec', script], {
      cwd: project,
      env: { HOME: home, PATH: process.env.PATH },
    }).toString()
  drawbridge.write(join(home, '.gitconfig'), '[user]\nname = Test User\nemail = user@example.com\n')
  user(`git init -qb main; mkdir .husky; echo one | tee .husky/pre-commit .env.example > app
    git add -A; git commit -qm first; git branch fix
    echo two > .husky/pre-commit; git commit -qam hook; git switch -q fix`)
  const mcp = await drawbridge.start({
    strictApprovals: false,
    allowlist: { folders: [{ path: project, access: 'write', hide: ['.env*'] }] },
  })
  const command = 'git rebase main'
  await mcp.ok('shell_exec', { command: 'echo fixed > app; git commit -qam fix' })
  await expect(drawbridge.page.getByText("Git's history holds a file that you have hidden")).toBeVisible()

  const { stderr, note } = await mcp.ok('shell_exec', { command })
  expect(note).toContain('protected_files')
  expect(note).not.toContain('unconfined')
  const protected_files = JSON.parse(/protected_files: (\[.*\])/.exec(stderr)[1])
  expect(user('git status --short; git log --format=%s')).toBe('fix\nfirst\n')

  for (const name of ['.env.example', '.git/config', '.husky', '../.bashrc']) {
    const refused = await mcp.call('shell_exec', { command, protected_files: [name] })
    expect(JSON.stringify(refused), name).toContain('No command may change')
  }

  const rebased = mcp.ok('shell_exec', { command, protected_files })
  await expect(drawbridge.requests()).toContainText(/changes protected files.*~\/shop\/\.husky\/pre-commit/s)
  await expect(drawbridge.requests().getByRole('button', { name: /Always|minutes/ })).toHaveCount(0)
  await drawbridge.page.screenshot({ path: testInfo.outputPath('request.png') })
  await drawbridge.answer('Allow once')
  expect((await rebased).exit_code).toBe(0)
  expect(user('git status --short; git log --format=%s; cat app .husky/pre-commit')).toBe(
    'fix\nhook\nfirst\nfixed\ntwo\n',
  )
  expect((await mcp.ok('shell_exec', { command: 'echo x > .husky/pre-commit' })).exit_code).not.toBe(0)
})
