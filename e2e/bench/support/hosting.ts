import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { type Drawbridge, ROOT } from '../../support/drawbridge.ts'

/** Has the app run the fixture server under each of the names. `special` has more servers, with keys of their own. Gives that server's command. */
export async function host(drawbridge: Drawbridge, names: string[], special = {}) {
  const script = drawbridge.write('server.mjs', readFileSync(join(ROOT, 'e2e/fixtures/child-server.mjs')))
  const launch = { command: process.execPath, args: [script], cwd: drawbridge.project }
  drawbridge.writeSettings({
    ...drawbridge.readSettings(),
    mcpServers: Object.fromEntries(
      [...names, ...Object.keys(special)].map((name) => [name, { ...launch, ...special[name] }]),
    ),
  })
  await expect
    .poll(async () => (await drawbridge.state()).servers.map(({ state }) => state.kind), { timeout: 120_000 })
    .toEqual([
      ...names.map(() => 'running'),
      ...Object.keys(special).map(() => expect.stringMatching(/running|idle/)),
    ])
  return [process.execPath, script]
}
