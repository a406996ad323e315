import { execFileSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { clickArmed } from './support/click-armed.ts'
import { test } from './support/test.ts'

test("a client's git config and hooks are held until the user accepts them", async ({
  drawbridge,
}, testInfo) => {
  const { home, project } = drawbridge
  const git = (...args) =>
    execFileSync('git', args, { cwd: project, env: { HOME: home, PATH: process.env.PATH } }).toString()
  const ranOutside = () => git('commit', '-qm', 'x', '--allow-empty') === '' && existsSync(join(home, 'ran'))
  const held = () => drawbridge.page.getByRole('region', { name: 'Held changes' })
  const button = (name) => held().getByRole('button', { name, exact: true })
  drawbridge.write(join(home, '.gitconfig'), '[user]\nname = Test User\nemail = user@example.com\n')
  git('init', '-q')
  let mcp = await drawbridge.start({ strictApprovals: false })
  const shell = (command) => mcp.ok('shell_exec', { command })

  await test.step('a remote arrives with the result, which names what is held', async () => {
    const { note, exit_code } = await shell(`git remote add origin https://example.com/shop.git
      git config pull.rebase true; git config alias.lg '!git log --oneline | head'
      printf '#!/bin/sh\\ntouch ~/ran\\ntrue\\n' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit`)
    expect(exit_code).toBe(0)
    expect(note).toMatch(/Held for the user: pull\.rebase, alias\.lg in .*hooks\/pre-commit/)
    expect(git('remote')).toBe('origin\n')
    expect(ranOutside()).toBe(false)
    expect((await shell('true')).note).not.toContain('Held')
  })

  await test.step('after a restart they are shown, and accepted as shown', async () => {
    await drawbridge.restart()
    mcp = await drawbridge.connect()
    await drawbridge.open('Changes')
    await expect(held()).toContainText(/~\/shop.*Test client.*rebase = true.*touch ~\/ran/s)
    await expect(button('Accept')).toBeEnabled()
    await drawbridge.page.screenshot({ path: testInfo.outputPath('held.png') })

    const [{ id }] = await drawbridge.send('held.list', {})
    await shell('git config later.key yes')
    await expect(drawbridge.send('held.accept', { id })).rejects.toThrow('no longer what was shown')
    await expect(held()).toContainText('[later]')
    await clickArmed(button('Accept'))
    await expect(held()).toBeHidden()
    expect(git('config', 'later.key')).toBe('yes\n')
    expect(ranOutside()).toBe(true)
    expect(JSON.stringify(drawbridge.events())).toContain('Accept the held changes in ~/shop')
  })

  await test.step("a fresh clone's are discarded, in the sandbox too", async () => {
    await shell('git clone -q . fresh && git -C fresh config core.fsmonitor ./watch')
    await expect(held()).toContainText(/~\/shop\/fresh.*fsmonitor/s)
    await drawbridge.page.screenshot({ path: testInfo.outputPath('held-clone.png') })
    await shell('git config other.project yes')
    await expect(button('Discard')).toHaveCount(2)
    // The second click of a double click meets the card that has moved up.
    const wouldTakeSecondClick = held().evaluate(
      (region) =>
        new Promise((resolve) =>
          new MutationObserver(() => {
            const left = [...region.querySelectorAll('button')].filter(
              (each) => each.textContent === 'Discard',
            )
            if (left.length === 1) resolve(!left[0].disabled)
          }).observe(region, { childList: true, subtree: true }),
        ),
    )
    await expect(button('Accept').last()).toBeEnabled()
    await clickArmed(button('Discard').first())
    expect(await wouldTakeSecondClick).toBe(false)
    await clickArmed(button('Discard'))
    await expect(held()).toBeHidden()
    expect((await shell('git -C fresh config core.fsmonitor')).exit_code).toBe(1)
    expect(readFileSync(join(project, 'fresh/.git/config'), 'utf8')).not.toContain('fsmonitor')
  })

  await test.step('what is too long to be shown cannot be accepted', async () => {
    await shell('seq 60000 > .git/hooks/post-merge')
    await expect(held()).toContainText('too long to be shown whole')
    const [{ id }] = await drawbridge.send('held.list', {})
    await expect(drawbridge.send('held.accept', { id })).rejects.toThrow('too long')
  })
})
