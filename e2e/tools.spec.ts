import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { test } from './fixtures/browsing.ts'
import { SCRIPTED } from './fixtures/runs.ts'
import { toolsPage } from './fixtures/tools-page.ts'
import { ROOT } from './support/drawbridge.ts'

test('with every group on, tools/list is under 20 KB and is what docs/tools.md says', async ({ begin }, {
  config,
}) => {
  const { client } = await begin({ agents: { scripted: SCRIPTED } })
  const names = async () => (await client.listTools()).tools.map(({ name }) => name)
  await expect.poll(names).toEqual(expect.arrayContaining(['agent_start', 'browser_open', 'gui_act']))
  const listed = await client.listTools()
  expect(Buffer.byteLength(JSON.stringify(listed))).toBeLessThan(20_000)

  const page = join(ROOT, 'docs/tools.md')
  if (config.updateSnapshots === 'changed') writeFileSync(page, toolsPage(listed.tools))
  expect(toolsPage(listed.tools)).toBe(readFileSync(page, 'utf8'))
})
