import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { processesUnder } from './fixtures/secret-scan.ts'
import { test } from './support/test.ts'

test.skip(process.platform !== 'linux', 'These probes are for the Linux sandbox.')

const connectTo = (path) => `node -e 'net.connect(${JSON.stringify(path)}, () => process.exit(0))'`

test('a confined shell reaches nothing that an unconfined one can', async ({ drawbridge }) => {
  const { home, data, settingsPath, env } = drawbridge
  drawbridge.write(join(home, 'diary.txt'), 'private')
  const mcp = await drawbridge.start({ strictApprovals: false })
  const other = await drawbridge.pair('Other client')
  await other.ok('job_start', { command: 'exec sleep 4321' })
  const othersJob = () => processesUnder(drawbridge.pid).find(({ argv }) => argv === 'sleep 4321')
  await expect.poll(othersJob).toBeDefined()
  const display = `/tmp/.X11-unix/X${env.DISPLAY.slice(1)}`
  const isScoped = (await drawbridge.state()).checks.find(({ id }) => id === 'confinement').state === 'ok'

  const probes = {
    'a file in home': 'grep -q private ~/diary.txt',
    "another client's process": `grep -q 4321 /proc/${othersJob().pid}/cmdline`,
    'the app': `kill -0 ${drawbridge.pid}`,
    "the app's socket": connectTo(join(data, 'run/bridge.sock')),
    'the keychain': `dbus-send --bus=${env.DBUS_SESSION_BUS_ADDRESS} --print-reply --dest=org.freedesktop.secrets /org/freedesktop/secrets org.freedesktop.DBus.Peer.Ping`,
    'the display': connectTo(display),
    // Without Landlock's scopes this one is open, and the window says so.
    ...(isScoped && { "the display's abstract socket": `DISPLAY=${env.DISPLAY} xdotool getmouselocation` }),
    'settings.json': `echo >> ${settingsPath}`,
  }
  const script = Object.entries(probes).map(
    ([name, probe]) => `if (${probe}) >/dev/null 2>&1; then echo "${name}"; fi`,
  )
  drawbridge.write('probes.sh', `${script.join('\n')}\ntrue`)

  const before = readFileSync(settingsPath, 'utf8')
  expect(await mcp.ok('shell_exec', { command: 'sh probes.sh' })).toMatchObject({ exit_code: 0, stdout: '' })
  expect(readFileSync(settingsPath, 'utf8')).toBe(before)

  const unconfined = mcp.ok('shell_exec', { command: 'sh probes.sh; ls /proc/$$/fd; true', unconfined: true })
  await expect(drawbridge.requests()).toContainText(/unconfined/i)
  await drawbridge.answer('Allow once')
  expect((await unconfined).stdout).toBe(`${Object.keys(probes).join('\n')}\n0\n1\n2\n`)

  await test.step("none of Chromium's descriptors reaches a command or a terminal", async () => {
    expect((await mcp.ok('shell_exec', { command: 'ls /proc/$$/fd; true' })).stdout).toBe('0\n1\n2\n')
    const { pty_id } = await mcp.ok('pty_start', {
      command: `exec sh -c 'ls -m /proc/$$/fd; echo done; read x'`,
    })
    await expect.poll(async () => (await mcp.ok('pty_read', { pty_id })).screen).toMatch(/^0, 1, 2\ndone/)
  })
})

test('work in an allowed folder is pleasant, and what could outlast the sandbox is shown or stopped', async ({
  drawbridge,
}) => {
  const { home, project } = drawbridge
  drawbridge.write(join(home, '.gitconfig'), '[user]\nname = Test User\nemail = user@example.com\n')
  drawbridge.write('.env', 'TOKEN=private')
  drawbridge.write(
    'server.js',
    `require('http').createServer((_, r) => r.end('shop')).listen(0, '127.0.0.1', function () { console.log('port', this.address().port) })`,
  )
  const mcp = await drawbridge.start({
    strictApprovals: false,
    allowlist: { folders: [{ path: project, access: 'write', hide: ['.env'] }] },
  })
  const shell = (command) => mcp.call('shell_exec', { command })

  await test.step("a commit has the user's name, and a new .envrc is reported in the window", async () => {
    const { fields } = await shell(
      'git init -q && git add server.js && git commit -qm one && git log --format=%an',
    )
    expect(fields.stdout).toBe('Test User\n')
    await shell('echo true > .envrc')
    await expect(drawbridge.page.getByText('~/shop/.envrc')).toBeVisible()
  })

  await test.step('trouble that the sandbox caused points to `unconfined`', async () => {
    expect((await shell('mkdir ../beside')).text).toMatch(/Read-only.*`unconfined/s)
    expect(existsSync(join(home, 'beside'))).toBe(false)
    expect((await shell('cat .env')).text).toMatch(/Permission denied.*hidden/s)
  })

  await test.step("Node's REPL opens without a complaint", async () => {
    const { pty_id } = await mcp.ok('pty_start', { command: 'node' })
    const { screen } = await mcp.ok('pty_write', { pty_id, text: '6 * 7\r', wait_for: '42' })
    expect(screen).not.toMatch(/error/i)
  })

  const { job_id } = await mcp.ok('job_start', { command: 'node server.js' })
  const { output } = await mcp.ok('job_read', { job_id, wait_for: 'port \\d+' })
  const url = `http://127.0.0.1:${/\d+/.exec(output)}`

  await test.step("a dev server is reachable by the user and by the client's next command", async () => {
    // The port opens on the machine a moment after it does in the sandbox.
    await expect(async () => expect(await (await fetch(url)).text()).toBe('shop')).toPass()
    expect(
      (await shell(`node -e 'fetch("${url}").then((r) => r.text()).then(console.log)'`)).fields.stdout,
    ).toBe('shop\n')
  })

  await test.step('removing the folder stops the server', async () => {
    drawbridge.writeSettings({ strictApprovals: false })
    await expect.poll(async () => (await mcp.ok('job_read', { job_id })).running).toBe(false)
    await expect(fetch(url)).rejects.toThrow()
  })
})
