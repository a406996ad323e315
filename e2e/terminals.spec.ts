import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { test } from './support/test.ts'

const PROMPT = '[$#] $'

async function openTerminal(mcp, input) {
  const { pty_id, screen } = await mcp.ok('pty_start', input)
  const write = (input) => mcp.ok('pty_write', { pty_id, timeout_ms: 30_000, ...input })
  return { pty_id, screen, write }
}

test('a confined client drives an editor, a REPL and a shell', async ({ drawbridge }) => {
  const mcp = await drawbridge.start({ strictApprovals: false })

  await test.step('a full-screen editor, with named keys and a resize', async () => {
    drawbridge.write('notes.txt', 'one\ntwo\n')
    const { pty_id, screen, write } = await openTerminal(mcp, {
      command: 'vi -u NONE -N notes.txt',
      wait_for: 'two',
    })
    expect(screen).toMatch(/^one\ntwo\n~\n~\n/)
    const edited = await write({ keys: ['Down', 'A', '!', 'Escape'], wait_for: 'two!' })
    expect(edited.screen).toMatch(/^one\ntwo!\n~\n/)
    expect(
      (await mcp.ok('pty_resize', { pty_id, cols: 40, rows: 6 })).screen.split('\n').length,
    ).toBeLessThanOrEqual(6)
    expect(await write({ text: ':wq\n', wait_for: 'never' })).toMatchObject({ running: false, exit_code: 0 })
    expect(readFileSync(join(drawbridge.project, 'notes.txt'), 'utf8')).toBe('one\ntwo!\n')
  })

  await test.step('a REPL, which another client cannot touch', async () => {
    const { pty_id, write } = await openTerminal(mcp, { command: 'node', wait_for: '^> ' })
    expect((await write({ text: '6 * 7\n', wait_for: '^42' })).screen).toContain('> 6 * 7\n42\n')
    const other = await drawbridge.pair('Other client')
    for (const [tool, more] of [
      ['pty_read'],
      ['pty_write', { text: '1' }],
      ['pty_resize', { cols: 9, rows: 9 }],
      ['pty_close'],
    ]) {
      expect((await other.call(tool, { pty_id, ...more })).text).toMatch(/^not_found:/)
    }
    expect((await mcp.call('pty_write', { pty_id, text: 'x', keys: ['Entr'] })).text).toMatch(
      /^invalid_input:/,
    )
    expect(await write({ keys: ['Ctrl+D'], wait_for: 'never' })).toMatchObject({ exit_code: 0 })
  })

  await test.step('a shell has job control, /dev/tty and /dev/stderr, and closing it ends all that it started', async () => {
    const { pty_id, write, screen } = await openTerminal(mcp, { wait_for: PROMPT })
    expect(screen).not.toContain('job control')
    await write({
      text: 'read -rp "name? " name </dev/tty; echo "hi $name" >/dev/stderr\n',
      wait_for: 'name? ',
    })
    expect(await write({ text: 'shop\n', wait_for: 'hi shop' })).toMatchObject({ matched: true })
    await write({ text: 'setsid sleep 600 &\n', wait_for: PROMPT })
    await expect
      .poll(async () => (await mcp.ok('shell_exec', { command: 'pgrep -x sleep' })).exit_code)
      .toBe(0)
    await mcp.ok('pty_close', { pty_id })
    expect(await mcp.ok('shell_exec', { command: 'pgrep -x sleep' })).toMatchObject({ exit_code: 1 })
  })
})

test('under Strict a terminal is a grant, and the user can watch it, take it over and stop it', async ({
  drawbridge,
}) => {
  const mcp = await drawbridge.start()
  const { page } = drawbridge
  const row = page.getByRole('list', { name: 'Terminals' }).getByRole('listitem')
  const grants = async () => (await drawbridge.state()).grants

  const opening = openTerminal(mcp, { wait_for: PROMPT })
  await expect(drawbridge.requests()).toContainText('covers whatever is typed')
  await drawbridge.answer('Allow once')
  const { pty_id, write } = await opening

  await test.step('typing is covered until the grant ends, and then asks', async () => {
    const [grant] = await grants()
    expect(grant).toMatchObject({ scope: { kind: 'terminal', terminalId: pty_id }, durationMs: 15 * 60_000 })
    await write({ text: 'echo $((6 * 7))\n', wait_for: '42' })
    await drawbridge.send('grant.revoke', { id: grant.id })
    const typing = write({ text: 'echo again\n', wait_for: 'again' })
    await drawbridge.answer('Allow for 15 minutes', 'echo again')
    await typing
  })

  await test.step('Activity shows what was there, and what comes', async () => {
    await drawbridge.open('Activity')
    await expect(row).toContainText('42')
    await write({ text: 'read -rsp "Password: " word; echo "length ${#word}"\n', wait_for: 'Password' })
    await expect(row).toContainText('Password:')
  })

  await test.step('while the user has taken over, the client can neither write nor read', async () => {
    await row.getByRole('button', { name: 'Take over' }).click()
    await expect(row.getByRole('textbox')).toBeFocused()
    for (const [tool, more] of [
      ['pty_read'],
      ['pty_write', { text: 'x' }],
      ['pty_resize', { cols: 9, rows: 9 }],
      ['pty_close'],
    ]) {
      expect((await mcp.call(tool, { pty_id, ...more })).text).toMatch(/^denied: The user has taken over/)
    }
    await page.keyboard.type('correcthorse\n')
    await expect(row).toContainText('length 12')
  })

  await test.step('the keyboard finds the way out, and the client has it back', async () => {
    await page.keyboard.press('Shift+Escape')
    await expect(row.getByRole('button', { name: 'Hand back' })).toBeFocused()
    await page.keyboard.press('Enter')
    await expect(row.getByRole('button', { name: 'Take over' })).toBeVisible()
    expect((await mcp.ok('pty_read', { pty_id })).screen).toContain('length 12')
  })

  await test.step('Stop ends it and its grant, and the log has the actions but no keys', async () => {
    await row.getByRole('button', { name: 'Stop' }).click()
    await expect(row).toContainText('Stopped by you')
    await expect.poll(grants).toEqual([])
    const byUser = () => drawbridge.events().filter(({ kind }) => kind === 'user')
    await expect
      .poll(() => byUser().map(({ summary }) => summary))
      .toEqual(['Took over', 'Handed back', 'Stopped'].map((action) => `${action} terminal ${pty_id}`))
    expect(JSON.stringify(drawbridge.events()) + drawbridge.log).not.toContain('horse')
  })
})
