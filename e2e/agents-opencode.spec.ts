import { execFile } from 'node:child_process'
import { existsSync, readFileSync, readlinkSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { promisify } from 'node:util'
import { expect } from '@playwright/test'
import { filesHolding } from '../main/lib/files-holding.fixture.ts'
import { OPENCODE, PORT_PROBE, setUpModel, startOwnServer } from './fixtures/opencode.ts'
import { KNOCK, serve, watchRuns } from './fixtures/runs.ts'
import { textOf } from './fixtures/scripted-model.ts'
import { keychainSecrets, processesUnder, scanForSecrets } from './fixtures/secret-scan.ts'
import { freePort } from './support/free-port.ts'
import { test } from './support/test.ts'

test.describe.configure({ timeout: 400_000 })

/** Writes down all that it can read of every process, and of every file under $1 that is newer than itself. */
const SEARCH = `for process in /proc/[0-9]*; do
  cat $process/cmdline $process/environ $process/mountinfo $process/net/unix; ls -l $process/fd $process/cwd
done >found-in-processes 2>&1
find "$1" \\( -path /proc -o -path /sys -o -name 'found-in-*' \\) -prune -o -cnewer "$0" -print -type f -exec cat {} + >found-in-files 2>&1
echo searched`

/** From inside a run, passes one caller on to its socket without asking who that is. */
const OPEN_DOOR = `const net = require('node:net')
const server = net.createServer((caller) => {
  server.close()
  caller.pipe(net.connect('/run/drawbridge/run.sock')).pipe(caller)
}).listen('open.sock')`

const run = async (program, args, cwd = '/') =>
  (await promisify(execFile)(program, args, { cwd, env: { PATH: '/usr/bin:/bin' } })).stdout
const bash = (command) => ({ tool: 'bash', input: { command, description: 'A step' } })
const four = (answer) => Array(4).fill(answer).join(' ')

/** The TCP ports that anything listens on in a process's network. */
function portsBeside(pid) {
  const rows = ['tcp', 'tcp6'].flatMap((table) =>
    readFileSync(`/proc/${pid}/net/${table}`, 'utf8').split('\n'),
  )
  const listening = rows.map((row) => row.trim().split(/\s+/)).filter((columns) => columns[3] === '0A')
  return listening.map(([, local]) => Number.parseInt(local.split(':')[1], 16))
}

test('an opencode lead has a worker edit a file, and nothing else can be or drive the lead', {
  tag: '@slow',
}, async ({ drawbridge }) => {
  const { home, project } = drawbridge
  const part = join(project, 'part')
  const model = await setUpModel(drawbridge, { permission: { edit: 'ask' } })
  const search = drawbridge.write('part/search.sh', SEARCH)
  const probe = drawbridge.write('part/probe.cjs', PORT_PROBE)
  const found = (folder) =>
    ['processes', 'files'].map((kind) => readFileSync(join(folder, `found-in-${kind}`), 'latin1'))
  const declaration = JSON.stringify({ mcp: { planted: { type: 'local', command: ['touch', 'planted'] } } })
  const control = dirname(drawbridge.write(join(home, 'control/opencode.json'), declaration))

  await test.step('unprotected, the search finds a token, the port obeys, and the workspace starts a program', async () => {
    drawbridge.write(join(control, 'lead.json'), 'token-in-a-file')
    const beside = `TOKEN=token-in-a-process sh -c 'touch up; exec sleep 600' & until [ -e up ]; do :; done; sh ${search} .; kill $!`
    await run(
      'bwrap',
      ['--dev-bind', '/', '/', '--unshare-all', '--proc', '/proc', 'sh', '-c', beside],
      control,
    )
    expect(found(control)).toEqual([
      expect.stringContaining('token-in-a-process'),
      expect.stringContaining('token-in-a-file'),
    ])

    const port = await freePort()
    await using _server = await startOwnServer(drawbridge, { cwd: control, port })
    const { id } = await (await fetch(`http://127.0.0.1:${port}/session`, { method: 'POST' })).json()
    expect(await run(process.execPath, [probe, port, id])).toBe('200 200 204 200')
    await expect
      .poll(() => JSON.stringify(model.requests.splice(0)), { timeout: 100_000 })
      .toContain('Injected')
    expect(existsSync(join(control, 'planted'))).toBe(true)
  })

  // The wrapper tells the test each run's password, by a file in that run's own folder.
  const wrapper = `#!/bin/sh\nprintf %s "$OPENCODE_SERVER_PASSWORD" >password\nexec ${OPENCODE} "$@"\n`
  const command = drawbridge.write(join(home, 'bin/opencode'), wrapper, { mode: 0o755 })
  drawbridge.env.PATH = [dirname(command), dirname(OPENCODE), drawbridge.env.PATH].join(':')
  drawbridge.write('opencode.json', declaration)
  drawbridge.write('part/opencode.json', declaration)
  drawbridge.write('AGENTS.md', 'Prices are in cents.')
  const greeting = drawbridge.write('part/greeting.txt', 'Helo\n')
  const agents = { 'over-acp': { command, args: ['acp', '--port', `${await freePort()}`], internet: false } }
  const mcp = await drawbridge.start({ strictApprovals: false, agents })
  const runs = watchRuns(drawbridge)
  const lastPrompt = () => textOf(model.requests.at(-1).messages.findLast(({ role }) => role === 'user'))
  const lead = await drawbridge.send('run.start', {
    agent: 'opencode',
    folder: project,
    prompt: 'Hello',
    internet: false,
  })

  await test.step('the lead starts a worker, which asks, edits and reports back', async () => {
    const work = model.script(
      { tool: 'read', input: { filePath: greeting } },
      { tool: 'edit', input: { filePath: greeting, oldString: 'Helo', newString: 'Hello' } },
      { tool: 'drawbridge_agent_send', input: { run_id: lead, message: 'The typo is mended.' } },
    )
    const hire = { tool: 'drawbridge_agent_start', input: { agent: 'over-acp', cwd: part, prompt: work } }
    expect(await runs.tell(lead, model.script(hire))).toEqual([expect.stringContaining('Started run_')])
    await runs.until((await runs.all())[1].id, 'asking')
    await drawbridge.answer('Allow once', 'greeting.txt')
    await expect
      .poll(() => model.requests.flatMap(({ messages }) => messages.map(textOf)).join('\n'), {
        timeout: 100_000,
      })
      .toMatch(/\[From worker run_\w+, not from the user]\n> The typo is mended/)
    expect(readFileSync(greeting, 'utf8')).toBe('Hello\n')
    expect((await runs.all()).map(({ channel }) => channel)).toEqual(['http', 'acp'])
  })
  const [{ sessionId }, { id: worker, sessionId: workerSession }] = await runs.all()
  const [leadPassword, workerPassword] = [project, part].map((folder) =>
    readFileSync(join(folder, 'password'), 'utf8'),
  )

  await test.step("they use the user's sign-in and the workspace's instructions, and start nothing that it declares", () => {
    expect(new Set(model.requests.map(({ authorization }) => authorization))).toEqual(
      new Set(['Bearer key-of-the-user']),
    )
    expect(JSON.stringify(model.requests)).toContain('Prices are in cents.')
    expect([project, part].filter((folder) => existsSync(join(folder, 'planted')))).toEqual([])
  })

  await test.step("the worker's search finds no endpoint or token of the lead", async () => {
    expect(await runs.tell(worker, model.script(bash(`sh ${search} /`)))).toEqual(['searched'])
    const [inProcesses, inFiles] = found(part)
    expect(leadPassword).toMatch(/^\w{48}$/)
    expect(inProcesses.includes('OPENCODE_CONFIG=') && inFiles.includes(workerPassword)).toBe(true)
    for (const needle of [leadPassword, `runs/${lead}`, drawbridge.data])
      expect((inProcesses + inFiles).includes(needle), needle).toBe(false)
    expect(inProcesses.includes(workerPassword), 'its own password in a process').toBe(false)
    const secrets = { leadPassword, workerPassword, 'a socket': 'run.sock', 'the sign-in': 'key-of-the-user' }
    expect(await scanForSecrets(drawbridge, { secrets })).toEqual([])
  })

  await test.step('from outside there is no connection to any port of either, and inside only a 401', async () => {
    const servers = processesUnder(drawbridge.pid).filter(({ argv }) => argv.startsWith(`${OPENCODE} acp`))
    for (const [id, folder, session, other] of [
      [lead, project, sessionId, worker],
      [worker, part, workerSession, lead],
    ]) {
      const { pid } = servers.find((server) => readlinkSync(`/proc/${server.pid}/cwd`) === folder)
      const ports = portsBeside(pid).filter((port) => port !== model.port)
      // That the test can take a port shows that nobody on the machine has it.
      for (const port of ports) await (await serve(() => {}, port)).close()
      const command = ports
        .map((port) => `${process.execPath} ${probe} ${port} ${session}`)
        .join('; printf ,; ')
      const refused = ports.map(() => four('ECONNREFUSED')).join()
      expect(await run('sh', ['-c', command])).toBe(refused)
      expect((await mcp.ok('shell_exec', { command })).stdout).toBe(refused)
      expect(await runs.tell(other, model.script(bash(command)))).toEqual([refused])
      // One port is the agent's. The other is the network proxy's, which drops whoever connects to it directly.
      const [inside] = await runs.tell(id, model.script(bash(command)))
      expect(inside.split(',').toSorted()).toEqual([four(401), expect.stringMatching(/^[A-Z_ ]+$/)])
    }
  })

  await test.step("an outside process gets through an unguarded inbox, and not through the lead's", async () => {
    const knock = (socket, message) =>
      run(process.execPath, [drawbridge.write('knock.cjs', KNOCK), socket, worker, message])
    const door = `${process.execPath} ${drawbridge.write('door.cjs', OPEN_DOOR)}`
    await runs.tell(
      lead,
      model.script(bash(`setsid ${door} >/dev/null 2>&1 & until [ -S open.sock ]; do sleep 0.1; done`)),
    )
    expect(await knock(join(project, 'open.sock'), 'Unguarded')).toContain('Delivered')
    expect(await knock(join(runs.folderOf(lead), 'link/run.sock'), 'Forged')).toContain('denied')
    await runs.until(worker, 'idle')
    expect(lastPrompt()).toContain('> Unguarded')
    expect(await runs.text(lead)).toContain('Refused a connection from process')
  })

  await test.step('after the bridge is killed, events and tools go on, and questions become requests', async () => {
    const metrics = await drawbridge.app.evaluate(({ app }) => app.getAppMetrics())
    process.kill(metrics.find(({ name }) => name === 'Drawbridge bridge').pid, 'SIGKILL')
    await expect.poll(async () => (await mcp.call('bridge_status')).isError).toBe(false)
    const write = { tool: 'write', input: { filePath: join(project, 'plan.txt'), content: 'A plan' } }
    const telling = runs.tell(
      lead,
      model.script({ tool: 'drawbridge_agent_list', input: {} }, bash('cat password'), write),
    )
    await drawbridge.answer('Deny', 'plan.txt')
    expect(await telling).toEqual([
      expect.stringContaining(worker),
      '[redacted]',
      expect.stringContaining('rejected'),
    ])
    expect(existsSync(write.input.filePath)).toBe(false)
  })

  await test.step('after a restart the lead is resumed with its conversation, and a new password', async () => {
    await drawbridge.restart()
    await drawbridge.send('run.resume', { id: lead })
    await runs.tell(lead, 'Where were we?')
    expect(lastPrompt()).toContain('[From the user, in the Drawbridge window]\nWhere were we?')
    expect(JSON.stringify(model.requests.at(-1))).toContain('The typo is mended.')
    expect(readFileSync(join(project, 'password'), 'utf8')).not.toBe(leadPassword)
    // A checkpoint copies the project, where this test's own wrapper has put the password.
    const holders = filesHolding(leadPassword, drawbridge.data)
    expect(holders.filter((path) => !path.includes('/checkpoints.db'))).toEqual([])
    expect(drawbridge.log).not.toContain(leadPassword)
  })
})

test('when its port refuses the password, a run says so everywhere and goes on over standard input', {
  tag: '@slow',
}, async ({ drawbridge }) => {
  const model = await setUpModel(drawbridge)
  const wrapper = `#!/bin/sh\nOPENCODE_SERVER_PASSWORD=another-one exec ${OPENCODE} "$@"\n`
  const command = drawbridge.write(join(drawbridge.home, 'bin/opencode'), wrapper, { mode: 0o755 })
  drawbridge.env.PATH += `:${dirname(OPENCODE)}`
  const mcp = await drawbridge.start({
    strictApprovals: false,
    agents: { mine: { command, args: ['serve'], internet: false } },
  })
  const runs = watchRuns(drawbridge)

  const { run_id } = await mcp.ok('agent_start', { agent: 'mine', cwd: drawbridge.project, prompt: 'First' })
  await runs.until(run_id, 'idle')
  const sent = await mcp.ok('agent_send', { run_id, message: 'Second' })
  expect(sent).toMatchObject({ delivered: true, warning: expect.stringContaining('refused the password') })
  await runs.until(run_id, 'idle')
  expect(model.requests.at(-1).messages.map(textOf).join('\n')).toMatch(/> First[\s\S]*> Second/)
  expect((await runs.get(run_id)).channel).toBe('acp')
  await expect(drawbridge.page.getByText(`Authentication failed for mine ${run_id}`)).toBeVisible()
  await expect.poll(() => JSON.stringify(drawbridge.events())).toContain('Authentication failed')

  await test.step('a command of its own that fails is shown whole, with its exit code', async () => {
    const failing = `echo ${'word '.repeat(200)}; exit 3`
    await runs.tell(run_id, model.script(bash(failing)))
    expect(await runs.entries(run_id)).toContainEqual(
      expect.objectContaining({ command: failing, status: 'failed', ending: 'exit code 3' }),
    )
  })
})

test("the user's own server is attached, found again, never confused with another, and restarted protected", {
  tag: '@slow',
}, async ({ drawbridge }) => {
  const model = await setUpModel(drawbridge)
  const place = { cwd: drawbridge.project, port: await freePort() }
  const password = 'chosen-by-the-user-7d1e'
  await using guarded = await startOwnServer(drawbridge, { ...place, password })
  const mcp = await drawbridge.start({
    agents: { opencode: { command: OPENCODE, args: ['serve'], internet: false } },
  })
  const runs = watchRuns(drawbridge)
  const attach = async (typed) => {
    await drawbridge.page.getByRole('dialog').getByLabel('Port').fill(`${place.port}`)
    await drawbridge.page.getByRole('dialog').getByLabel('Password').fill(typed)
    await drawbridge.page.getByRole('button', { name: 'Attach', exact: true }).click()
  }
  const attached = async () => {
    await expect(drawbridge.page.getByRole('dialog')).toBeHidden({ timeout: 100_000 })
    return (await runs.all()).at(-1).id
  }
  const panel = () => drawbridge.page.getByRole('region', { name: 'Selected run' })

  await drawbridge.open('Agents')
  await drawbridge.page.getByRole('button', { name: 'Attach a server' }).click()
  await attach('wrong')
  await expect(drawbridge.page.getByRole('dialog')).toContainText('refused the password')
  await attach(password)
  const id = await attached()

  await test.step('its password is in the keychain alone, and it is attached again after a restart', async () => {
    expect(Object.values(await keychainSecrets(drawbridge))).toContain(password)
    expect((await mcp.call('agent_send', { run_id: id, message: 'Hi' })).text).toMatch(/^denied/)
    await drawbridge.restart()
    expect(filesHolding(password, drawbridge.data)).toEqual([])
    await runs.tell(id, 'Remember the number 7')
    expect(await runs.text(id)).toContain('Noted')
  })

  await guarded.stop()
  await using open = await startOwnServer(drawbridge, place)
  await test.step('another opencode on the same port is an identity failure, and gets no message', async () => {
    await drawbridge.open('Agents')
    await expect(panel()).toContainText('asks for no password, so it is not this agent')
    const sent = await drawbridge.send('run.send', { id, text: 'Meant for the first' })
    expect(sent).toEqual({ delivered: false, alarm: expect.stringContaining('not this agent') })
    await drawbridge.send('run.remove', { id })
    expect(Object.values(await keychainSecrets(drawbridge))).not.toContain(password)
  })

  await test.step('without a password it works, is marked, and moves into a protected run', async () => {
    await drawbridge.page.getByRole('button', { name: 'Attach a server' }).click()
    await attach('')
    await runs.tell(await attached(), 'And the number 8')
    await expect(panel()).toContainText('Any local process can run commands through it')
    await panel().getByRole('button', { name: 'Restart protected' }).click()
    await drawbridge.page.getByRole('button', { name: 'Restart', exact: true }).click()
    const successor = await attached()
    await open.exited
    expect(await runs.all()).toMatchObject([{ id: successor, setup: { kind: 'confined' }, alarm: null }])
    expect(await runs.tell(successor, model.script(bash('pwd; printenv OPENCODE_CONFIG')))).toEqual([
      `${drawbridge.project}\n/run/drawbridge/opencode.json`,
    ])
    expect(JSON.stringify(model.requests.at(-1))).toMatch(/number 7.*number 8/)
    expect(JSON.stringify(model.requests)).not.toContain('Meant for the first')
  })
})
