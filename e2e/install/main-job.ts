// The main job on an installed copy. Between them its calls load every helper program, addon and shipped package.
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { sample } from '../../main/features/files/documents/documents.fixture.ts'

/** The command in the config that the app prints when it starts. */
export async function commandShownBy(terminal, options = {}) {
  return /"command":"([^"]+)"/.exec(await terminal.sees('"args":["connect"]', options))[1]
}

/**
 * Gives the command that the app offered for a client's config.
 * @param installedFiles Files of the install below ~/apps, which the user can write and an agent must not.
 */
export async function doMainJob(user, launcher, installedFiles = []) {
  const notes = user.write('shop/notes.txt', 'first draft\n')
  const shop = join(user.home, 'shop')
  user.write('private.txt', 'not for agents')
  user.write('apps/readme', '')
  const terminal = user.terminal(launcher)
  const command = await commandShownBy(terminal)
  for (const folder of ['shop', 'apps']) {
    terminal.type(`allow ${folder}`)
    await terminal.sees(`${folder} (write)`)
  }
  const mcp = await user.connect(command)
  await terminal.allow('Editor wants to connect')
  const allowed = async (tool, args, shown) =>
    (await Promise.all([mcp.ok(tool, args), terminal.allow(shown)]))[0]

  expect((await mcp.ok('fs_read', { path: notes })).content).toContain('first draft')
  await allowed('fs_edit', { path: notes, old_text: 'first', new_text: 'second' }, 'second draft')
  expect(readFileSync(notes, 'utf8')).toBe('second draft\n')
  expect((await mcp.call('fs_search', { path: shop, pattern: 'sec.nd' })).text).toContain('second draft')

  user.write('shop/report.pdf', sample('report.pdf'))
  user.write('shop/photo.heic', sample('photo.heic'))
  expect((await mcp.call('fs_search', { path: shop, pattern: 'Quinces' })).text).toContain('[Page 2] Quinces')
  expect((await mcp.call('fs_read', { path: '~/shop/photo.heic' })).content[0].mimeType).toBe('image/jpeg')

  const targets = [join(user.home, 'apps/readme'), ...installedFiles]
  for (const file of targets) await user.run('test', ['-w', file])
  const probe = `id -u; cat ${user.home}/private.txt; for f in ${targets.join(' ')}; do touch $f && echo $f; done`
  const { stdout } = await allowed('shell_exec', { command: probe, cwd: shop }, 'id -u')
  expect(stdout).toBe(`${await user.run('id', ['-u'])}\n${targets[0]}\n`)

  const { pty_id } = await allowed('pty_start', { command: 'rev', cwd: shop }, 'rev')
  const { screen } = await mcp.ok('pty_write', {
    pty_id,
    text: 'stressed',
    keys: ['Enter'],
    wait_for: 'desserts',
  })
  expect(screen).toContain('desserts')

  await user.run(command, ['disable'])
  await terminal.sees('Survivors: none')
  expect((await mcp.call('bridge_status')).text).toMatch(/^disabled: /)
  terminal.type('enable')
  await terminal.sees('Drawbridge is on.')
  await mcp.client.close()
  expect(await terminal.interrupt()).toMatchObject({ exitCode: 0 })

  expect(existsSync(join(user.home, '.drawbridge/audit.db'))).toBe(true)
  expect(await user.run(command, ['audit', 'verify'])).not.toMatch(/unkeyed|lost/)
  return command
}
