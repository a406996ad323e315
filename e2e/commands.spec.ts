import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readdirSync } from 'node:fs'
import { connect } from 'node:net'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { freePort } from './support/free-port.ts'
import { test } from './support/test.ts'

test('commands that break other bridges get the right result, confined', async ({ drawbridge }) => {
  const { home, project } = drawbridge
  drawbridge.write(join(home, '.profile'), 'PATH="$HOME/.local/bin:$PATH"\n')
  drawbridge.write(join(home, '.local/bin/mytool'), '#!/bin/sh\necho my tool\n', { mode: 0o755 })
  drawbridge.write(
    join(home, '.gitconfig'),
    '[user]\nname=Test\nemail=test@example.com\n[core]\neditor=vi\npager=less\n',
  )
  execFileSync('git', ['init', '-q'], { cwd: project, env: drawbridge.env })
  const mcp = await drawbridge.start({ strictApprovals: false })
  const exec = (command, more = {}, options = {}) => mcp.call('shell_exec', { command, ...more }, options)
  const jobs = async () => (await mcp.ok('job_list')).jobs

  await test.step('a background process does not hold the call, and is listed and stoppable', async () => {
    const { fields } = await exec('sleep 600 & echo started')
    expect(fields).toMatchObject({ stdout: 'started\n', exit_code: 0, running: true })
    expect(await jobs()).toMatchObject([{ job_id: fields.job_id, running: true }])
    expect(await mcp.ok('job_kill', { job_id: fields.job_id })).toMatchObject({ running: false })
    expect((await exec('pgrep -x sleep')).fields).toMatchObject({ stdout: '', exit_code: 1 })
  })

  await test.step('long output is cut to head and tail, and the rest can be read', async () => {
    const { fields, text, content, structuredContent } = await exec('seq 1 3000000; echo LAST')
    expect(fields.stdout).toMatch(/^1\n2\n.*\n3000000\nLAST\n$/s)
    expect(text).toContain(
      `${fields.omitted_bytes} bytes are left out: job_read with job_id ${fields.job_id}`,
    )
    expect(JSON.stringify({ content, structuredContent }).length).toBeLessThan(36_000)
    const middle = await mcp.ok('job_read', { job_id: fields.job_id, wait_for: '^1500000$' })
    expect(middle.output).toContain('\n1499999\n1500000\n1500001\n')
    expect(readdirSync(drawbridge.data).filter((name) => name.includes('spool'))).toEqual([])
  })

  await test.step('neither an exit code nor a signal reads as success', async () => {
    expect(await exec('exit 3')).toMatchObject({
      text: '[Failed with exit code 3.]',
      fields: { exit_code: 3 },
    })
    expect(await exec('kill -KILL $$')).toMatchObject({
      text: '[Killed by SIGKILL.]',
      fields: { exit_code: null, signal: 'SIGKILL' },
    })
  })

  await test.step('a missing cwd is named, and /tmp is the one that the shell sees', async () => {
    expect((await exec('true', { cwd: 'nowhere' })).text).toContain(
      `not_found: The working folder ${project}/nowhere does not exist`,
    )
    await exec('mkdir /tmp/scratch && touch /tmp/scratch/here')
    expect((await exec('pwd; ls', { cwd: '/tmp/scratch' })).fields.stdout).toBe('/tmp/scratch\nhere\n')
  })

  await test.step('a cancelled command does nothing more', async () => {
    const cancel = new AbortController()
    const command = "trap 'touch after' TERM; touch before; until [ -e go ]; do sleep 0.02; done; touch after"
    const call = exec(command, {}, { signal: cancel.signal }).catch(() => 'cancelled')
    await expect.poll(async () => (await jobs()).some((job) => job.running)).toBe(true)
    cancel.abort()
    expect(await call).toBe('cancelled')
    await expect.poll(async () => (await jobs()).some((job) => job.running)).toBe(false)
    await exec('touch go')
    expect(existsSync(join(project, 'after'))).toBe(false)
  })

  await test.step('nothing waits for an editor, a pager or input', async () => {
    expect((await exec('git add go && git commit')).fields).toMatchObject({
      exit_code: 1,
      stderr: expect.stringContaining('empty commit message'),
    })
    expect((await exec('git commit -qm first && git --paginate log')).fields.stdout).toContain('first')
    expect((await exec('cat; read -r line; echo $?')).fields.stdout).toBe('1\n')
    expect((await exec('cat /dev/stdin', { stdin: 'given' })).fields.stdout).toBe('given')
  })

  await test.step("the user's tools are found, though the app's own PATH lacks them", async () => {
    expect((await exec('mytool')).fields.stdout).toBe('my tool\n')
  })

  await test.step("the sandbox's hint comes also with exit code 0", async () => {
    const { fields, text } = await exec('mkdir ../beside; true')
    expect(fields.exit_code).toBe(0)
    for (const told of [text, fields.note]) expect(told).toContain('The sandbox can write only')
  })

  await test.step('a secret in a command is in no audit row', async () => {
    await exec(
      "export TOKEN=hunter2hunter2; : -H 'Authorization: Bearer abcdef123456' https://me:s3cr3tpw@example.com",
    )
    const log = JSON.stringify(drawbridge.events())
    expect(log).toContain('export TOKEN=')
    expect(log).not.toMatch(/hunter2|abcdef123456|s3cr3tpw/)
  })

  await test.step('a runaway pattern is refused, and other calls go on', async () => {
    const { job_id } = await mcp.ok('job_start', { command: `echo ${'a'.repeat(80)}!` })
    const runaway = mcp.call('job_read', { job_id, wait_for: '(a+)+$' })
    expect((await exec('echo alive')).fields.stdout).toBe('alive\n')
    expect((await runaway).text).toMatch(/^invalid_input: wait_for took over a second/)
  })

  await test.step('64 commands at once lose no output', async () => {
    const numbers = Array.from({ length: 64 }, (_, index) => index)
    const results = await Promise.all(numbers.map((number) => exec(`echo ${number}`)))
    expect(results.map(({ fields }) => fields.stdout)).toEqual(numbers.map((number) => `${number}\n`))
  })
})

test('a job is approved with its facts, watched and stopped by the user, and unseen by other clients', async ({
  drawbridge,
}) => {
  drawbridge.write(
    'server.mjs',
    `import { createServer } from 'node:http'
     createServer((request, response) => { console.log('GET', request.url); response.end() })
       .listen(process.argv[2], '127.0.0.1', () => console.log('listening on', process.argv[2]))`,
  )
  const mcp = await drawbridge.start()
  const { page } = drawbridge
  const row = (hasText) => page.getByRole('list', { name: 'Jobs' }).getByRole('listitem').filter({ hasText })

  await test.step('a request shows the text, the input, the folder and the confinement', async () => {
    const confined = mcp.call('shell_exec', { command: 'sh', stdin: 'echo from stdin' })
    for (const fact of [
      'echo from stdin',
      '~/shop',
      'Confined to the allowed folders',
      'Each host is decided',
    ]) {
      await expect(drawbridge.requests()).toContainText(fact)
    }
    await drawbridge.answer('Deny')
    expect((await confined).text).toMatch(/^denied:/)

    const unconfined = mcp.ok('shell_exec', { command: 'ls -d ~/.drawbridge', unconfined: true })
    await expect(drawbridge.requests('an unconfined command')).toContainText('Unconfined: no sandbox')
    await drawbridge.answer('Allow once')
    expect(await unconfined).toMatchObject({ exit_code: 0 })
  })

  await drawbridge.send('strict.set', { on: false })
  // Chosen this late, since the app and other tests take free ports too.
  const port = await freePort()
  const { job_id } = await mcp.ok('job_start', { command: `node server.mjs ${port}` })

  await test.step('one call waits for its port, or its log line', async () => {
    expect(await mcp.ok('job_read', { job_id, wait_for_port: port })).toMatchObject({ port_open: true })
    expect(await mcp.ok('job_read', { job_id, wait_for: 'listening on \\d+' })).toMatchObject({
      matched: true,
      running: true,
    })
  })

  await test.step('another client can neither list, read nor kill it', async () => {
    const other = await drawbridge.pair('Other client')
    expect((await other.ok('job_list')).jobs).toEqual([])
    for (const tool of ['job_read', 'job_kill'])
      expect((await other.call(tool, { job_id })).text).toMatch(/^not_found:/)
  })

  await test.step('Activity shows its output as it comes', async () => {
    await drawbridge.open('Activity')
    await expect(row('server.mjs').getByRole('log')).toContainText(`listening on ${port}`)
    await fetch(`http://127.0.0.1:${port}/cart`)
    await expect(row('server.mjs').getByRole('log')).toContainText('GET /cart')
  })

  await test.step('Stop ends a flood that a call is waiting for, tells the client, and is recorded', async () => {
    const call = mcp.call('shell_exec', { command: "while echo '<b>flood</b>'; do :; done" })
    await expect(row('flood').getByRole('log')).toContainText('<b>flood</b>')
    await row('flood').getByRole('button', { name: 'Stop' }).click()
    expect((await call).text).toContain('Stopped by the user.')
    await expect(row('flood')).toContainText('Stopped by you')
    await expect
      .poll(() => drawbridge.events().filter(({ kind }) => kind === 'user'))
      .toMatchObject([{ summary: expect.stringMatching(/^Stopped job /) }])
  })

  await test.step('the kill switch ends the server', async () => {
    const socket = connect(port, '127.0.0.1').on('error', () => {})
    await once(socket, 'connect')
    const closed = new Promise((resolve) => socket.resume().on('close', resolve))
    await page.getByRole('button', { name: 'Disable everything' }).click()
    await closed
    await expect(row('server.mjs')).toContainText('Stopped by the kill switch')
  })
})
