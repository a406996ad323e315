import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { expect } from '@playwright/test'
import { spawn as spawnInTerminal } from 'node-pty'
import { CLI } from './support/drawbridge.ts'
import { test } from './support/test.ts'

const withoutDisplay = ({ DISPLAY: _display, ...env }) => env

test('with no display, the terminal pairs, answers, disables and enables', async ({ drawbridge }) => {
  const terminal = spawnInTerminal(CLI, [], {
    env: withoutDisplay(drawbridge.env),
    cwd: drawbridge.home,
    cols: 200,
  })
  const exited = new Promise((resolve) => terminal.onExit(resolve))
  let screen = ''
  terminal.onData((text) => (screen += text))
  const sees = (text) => expect.poll(() => screen).toContain(text)
  const type = (line, text) => {
    screen = ''
    terminal.write(`${line}\r`)
    return sees(text)
  }
  // An answer is not taken until the request has been on screen for a moment.
  const allow = () =>
    expect(async () => {
      screen = ''
      terminal.write('y\r')
      await expect.poll(() => screen).toMatch(/only just appeared|Nothing is waiting/)
      expect(screen).toContain('Nothing is waiting')
    }).toPass({ intervals: [300] })
  try {
    await sees('"args":["connect"]')
    await type('allow shop', `Folder: ${drawbridge.project} (write)`)
    const mcp = await drawbridge.connect('Remote shell')
    await sees('Remote shell wants to connect')
    await allow()

    const asked = mcp.ok('shell_exec', { command: 'echo done # \x1b[2J' })
    await sees('│ echo done # [ESC][2J')
    await allow()
    expect((await asked).stdout).toBe('done\n')

    const denied = mcp.call('shell_exec', { command: 'echo again' })
    await sees('│ echo again')
    await type('n', 'Nothing is waiting')
    expect((await denied).text).toMatch(/^denied: /)

    await type('disable', 'Survivors: none')
    expect((await mcp.call('bridge_status')).text).toMatch(/^disabled: /)
    await type('enable', 'Drawbridge is on.')
    await mcp.ok('bridge_status')
    terminal.write('\x03')
    expect(await exited).toMatchObject({ exitCode: 0 })
  } finally {
    terminal.kill('SIGKILL')
  }
})

test('with no terminal either, whatever would ask is denied with that reason', async ({ drawbridge }) => {
  const mcp = await drawbridge.start()
  await drawbridge.quit()
  const app = spawn(CLI, [], { env: withoutDisplay(drawbridge.env), stdio: ['pipe', 'pipe', 'ignore'] })
  try {
    await once(app.stdout, 'data')
    await mcp.ok('fs_list', { path: drawbridge.project })
    app.stdin.write('y\n')
    expect((await mcp.call('shell_exec', { command: 'true' })).text).toMatch(
      /^denied: .*no window and no terminal/,
    )
  } finally {
    app.kill()
    await once(app, 'exit')
  }
})
