// A confined client's commit is signed with the user's key, which stays outside the sandbox.
import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { test } from './support/test.ts'

test('a signed commit asks, and its hook runs where the key cannot be read', async ({ drawbridge }) => {
  const { home, project, env } = drawbridge
  const user = (command) => String(execFileSync('sh', ['-ec', command], { cwd: project, env }))
  user('mkdir -p ~/.ssh; ssh-keygen -q -t ed25519 -N "" -f ~/.ssh/key; git init -q -b main')
  drawbridge.write(join(home, '.ssh/signers'), `user@example.com ${readFileSync(join(home, '.ssh/key.pub'))}`)
  drawbridge.write(
    join(home, '.gitconfig'),
    `[user]\nname = Test User\nemail = user@example.com\nsigningKey = ~/.ssh/key\n[commit]\ngpgSign = true
[gpg]\nformat = ssh\n[gpg "ssh"]\nallowedSignersFile = ~/.ssh/signers\n`,
  )
  const hook = '#!/bin/sh\ncat ~/.ssh/key || echo The hook has no key\n'
  drawbridge.write(join(project, '.git/hooks/pre-commit'), hook, { mode: 0o755 })
  const mcp = await drawbridge.start({ strictApprovals: false })
  const commit = async () =>
    (await mcp.call('shell_exec', { command: 'git commit --allow-empty -m "Fix the totals"' })).text

  const denied = commit()
  await expect(drawbridge.requests('sign the commit "Fix the totals"')).toContainText('user@example.com')
  await drawbridge.answer('Deny')
  expect(await denied).toContain('Drawbridge: The user denied this')
  expect(await denied).not.toContain('unconfined')

  const allowed = commit()
  await drawbridge.answer('Allow once')
  expect(await allowed).toContain('The hook has no key')
  expect(user('git log --format=%G?')).toBe('G\n')
  expect(drawbridge.events().filter(({ tool }) => tool === 'git sign').length).toBeGreaterThan(1)
})
