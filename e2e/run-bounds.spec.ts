// What `drawbridge run` gives to whom, and what it does when it cannot go on.
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { openGranted, test } from './fixtures/browsing.ts'
import { processesUnder } from './fixtures/secret-scan.ts'
import { Axe } from './support/axe.ts'
import { CLI } from './support/drawbridge.ts'
import { connectMcp } from './support/mcp.ts'
import { Tmux } from './support/tmux.ts'

test('a run can ask for the browser, but lends its name to nobody and starts no other run', {
  tag: '@slow',
}, async ({ drawbridge, begin, site }) => {
  test.setTimeout(300_000)
  await begin()
  using terminal = new Tmux(drawbridge)
  const listed = async () => JSON.parse((await drawbridge.cli('ps', '--json')).stdout)
  const connectThrough = (name, command) => {
    const script = `#!/bin/sh\ncd ~/shop && exec ${command}\n`
    const cli = drawbridge.write(join(drawbridge.home, name), script, { mode: 0o755 })
    return connectMcp({ cli, env: drawbridge.env, name })
  }
  const connecting = connectThrough('inside', `${CLI} run -- sh -c 'exec drawbridge connect'`)
  await drawbridge.answer('Allow this task')
  const inside = await connecting
  const [{ id }] = await listed()

  await test.step('it gets the browser under its own name', async () => {
    const tab = await openGranted(drawbridge, inside, { url: site.at('shop.test') })
    expect(tab.snapshot).toContain('heading "Signed in"')
    const { grants } = await drawbridge.state()
    expect(new Set(grants.map(({ clientName }) => clientName))).toEqual(new Set(['sh']))
  })

  await test.step('a program outside the run is refused on its socket', async () => {
    const relay = join(drawbridge.home, '.cache/drawbridge/run-links', id, 'relay')
    const stranger = await connectThrough('stranger', `${relay} connect --run`)
    expect((await stranger.call('fs_list', { path: drawbridge.project })).text).toMatch(/not part of/)
    await stranger.client.close()
  })

  await test.step('the relay inside a run does not reach the command line’s socket', async () => {
    const nested = `env -u DRAWBRIDGE_RUN /run/drawbridge/relay run -- sh -c ": > nested"`
    expect(await terminal.run(`drawbridge run -- sh -c '${nested}'`)).toBe(125)
    expect(existsSync(join(drawbridge.project, 'nested'))).toBe(false)
  })

  await test.step('the pages that show a run are accessible', async () => {
    await terminal.run(`drawbridge run --detach -- sh -c 'echo ready; sleep 1000'`)
    for (const [name, text] of [
      ['Clients', 'Own tools covered'],
      ['Activity', 'drawbridge attach'],
    ]) {
      await drawbridge.open(name)
      await expect(drawbridge.page.getByRole('main')).toContainText(text)
      const { violations } = await new Axe(drawbridge.page).analyze()
      expect(violations.filter(({ impact }) => impact === 'serious' || impact === 'critical')).toEqual([])
    }
    for (const run of await listed()) await drawbridge.send('terminalRun.stop', { id: run.id })
    await inside.client.close()
    await expect.poll(listed).toEqual([])
  })

  for (const option of ['', '--detach'])
    await test.step(`Ctrl+C cancels \`run ${option}\` while its sandbox is being built`, async () => {
      // Nothing starts while the outer keeper is suspended.
      const keeper = processesUnder(drawbridge.pid).find(
        ({ pid, argv }) =>
          argv === 'drawbridge-keeper' &&
          readFileSync(`/proc/${pid}/status`, 'utf8').includes(`PPid:\t${drawbridge.pid}\n`),
      )
      process.kill(keeper.pid, 'SIGSTOP')
      try {
        terminal.type(`clear; drawbridge run ${option} -- sh -c 'trap "" HUP INT; sleep 1000'`)
        await expect.poll(listed).toHaveLength(1)
        terminal.press('C-c')
        await terminal.shows(/\^C\n\$/)
      } finally {
        process.kill(keeper.pid, 'SIGCONT')
      }
      await expect.poll(listed).toEqual([])
    })
})

test('without a display, a first run says how to answer its request', { tag: '@slow' }, async ({
  drawbridge,
}) => {
  test.setTimeout(180_000)
  delete drawbridge.env.DISPLAY
  using terminal = new Tmux(drawbridge, { cols: 250 })
  const first = terminal.start('drawbridge run -- touch made')
  try {
    await terminal.shows('needs your approval, but nobody can answer', { timeout: 90_000 })
    expect(await first.ended()).toBe(125)
    expect(existsSync(join(drawbridge.project, 'made'))).toBe(false)
  } finally {
    const app = Number(readFileSync(join(drawbridge.data, 'run/main.pid'), 'utf8'))
    process.kill(app, 'SIGTERM')
    await expect(async () => expect(() => process.kill(app, 0)).toThrow()).toPass({ timeout: 30_000 })
  }
})
