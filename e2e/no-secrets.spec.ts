import { expect } from '@playwright/test'
import { keychainSecrets, processesUnder, scanForSecrets } from './fixtures/secret-scan.ts'
import { freePort } from './support/free-port.ts'
import { test } from './support/test.ts'

test.skip(process.platform !== 'linux', 'The scan reads /proc.')

test('no long-lived process has a secret, the data folder or an address in its argv or environment', async ({
  drawbridge,
}) => {
  const inherited = 'sk-inherited-4f0c9a7e1b'
  drawbridge.env.APP_TOKEN = inherited
  // With all of home allowed, the sandbox has to be told where the data folder is.
  const folders = [{ path: drawbridge.home, access: 'write' }]
  const http = { enabled: true, port: await freePort() }
  const mcp = await drawbridge.start({ strictApprovals: false, http, allowlist: { folders } })
  const { token } = await drawbridge.send('remote.issueToken', { name: 'Remote client' })
  const { seal } = await keychainSecrets(drawbridge)

  await test.step('the scan finds what is planted', async () => {
    const command = `PLANTED=${seal} exec tail -F ${drawbridge.data}`
    const { job_id } = await mcp.ok('job_start', { command })
    await expect
      .poll(() => scanForSecrets(drawbridge))
      .toEqual(['the data folder in the argv of tail', 'seal in the environment of tail'])
    await mcp.ok('job_kill', { job_id })
  })

  const typed = 'typed-into-a-command-93b1'
  await mcp.ok('job_start', { command: `: ${typed}; sleep 101; :` })
  await mcp.ok('shell_exec', { command: 'sleep 102 &' })
  await mcp.ok('pty_start', { command: 'echo up; sleep 103' })
  await mcp.ok('pty_start')
  const unconfined = mcp.ok('job_start', { command: 'sleep 104', unconfined: true })
  await drawbridge.answer('Allow once')
  await unconfined

  await test.step('every kind of process is running', async () => {
    const kinds = ['drawbridge-keeper', 'bwrap', 'keeper confined', '--type=zygote', 'node.mojom.NodeService']
    for (const kind of [...kinds, 'sleep 101', 'sleep 102', 'sleep 103', 'sleep 104'])
      await expect
        .poll(() =>
          processesUnder(drawbridge.pid)
            .map(({ argv }) => argv)
            .join('\n'),
        )
        .toContain(kind)
  })

  const secrets = { typed, token, 'the HTTP address': `127.0.0.1:${http.port}` }
  const relay = mcp.client.transport.pid
  expect(await scanForSecrets(drawbridge, { secrets, pids: [relay] })).toEqual([])

  await test.step("nothing of the app's own environment is below the keeper", () => {
    const keeper = processesUnder(drawbridge.pid).find(({ argv }) => argv === 'drawbridge-keeper')
    const all = [keeper, ...processesUnder(keeper.pid)]
    const environmentsOf = (processes) => processes.map(({ environment }) => environment).join('\n')
    expect(environmentsOf(all)).toContain(`HOME=${drawbridge.home}`)
    for (const leak of [inherited, 'ELECTRON', 'CHROME']) expect(environmentsOf(all)).not.toContain(leak)

    // Only the unconfined job, which the user approved, gets the desktop.
    const sandbox = all.find(({ name }) => name === 'bwrap')
    const others = [keeper, sandbox, ...processesUnder(sandbox.pid)]
    expect(others.map(({ argv }) => argv)).toContain('sleep 103')
    expect(environmentsOf(others)).not.toMatch(/DISPLAY|DBUS/)
  })
})
