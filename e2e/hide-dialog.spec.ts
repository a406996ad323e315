import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { test } from './support/test.ts'

test('the hide dialog shows what each pattern matches, and a negation works', async ({ drawbridge }) => {
  const mcp = await drawbridge.start()
  const { page, project } = drawbridge
  for (const name of ['.env', '.env.example', 'certs/a.pem']) drawbridge.write(join(project, name), 'text')
  await drawbridge.open('Allowlist')
  await page.getByRole('button', { name: 'Hide files' }).click()
  const dialog = page.getByRole('dialog')

  await dialog.getByRole('textbox').fill('.env, *.pem')
  await expect(dialog.getByRole('listitem')).toContainText([/Hides nothing now.*a line of its own/])
  await dialog.getByRole('textbox').fill('.env*\n!.env.example\n*.{pem,key}')
  await expect(dialog.getByRole('listitem')).toHaveText([
    /Hides \.env$/,
    /Keeps in sight \.env\.example$/,
    /Hides certs\/a\.pem$/,
  ])
  await dialog.getByRole('button', { name: 'Save', exact: true }).click()
  await expect(dialog).toHaveCount(0)
  expect((await mcp.call('fs_read', { path: '.env' })).text).toMatch(/^denied/)
  await mcp.ok('fs_read', { path: '.env.example' })
})

test('a pattern of unknown age keeps its first reading until the dialog confirms', async ({ drawbridge }) => {
  const { project, home } = drawbridge
  drawbridge.write(join(project, 'a.key'), 'text')
  await drawbridge.start({ allowlist: { folders: [{ path: project, hide: ['*.@(pem|key)'] }] } })
  await drawbridge.quit()
  rmSync(join(home, '.drawbridge/accepted-settings.json'))
  await drawbridge.launch()
  await drawbridge.answer('Confirm')
  const mcp = await drawbridge.pair('Second client')
  expect((await mcp.call('fs_read', { path: 'a.key' })).text).toMatch(/^denied/)

  const { page } = drawbridge
  await drawbridge.open('Allowlist')
  await expect(page.getByText('until you confirm the difference')).toBeVisible()
  await page.getByRole('button', { name: 'Hide files' }).click()
  await expect(page.getByRole('dialog')).toContainText('Clients could then read: a.key')
  await page.getByRole('button', { name: 'Save and confirm' }).click()
  await expect(page.getByText('until you confirm the difference')).toHaveCount(0)
  await mcp.ok('fs_read', { path: 'a.key' })
})
