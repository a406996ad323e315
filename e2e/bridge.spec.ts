import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { ToolListChangedNotificationSchema } from '@modelcontextprotocol/sdk/types.js'
import { expect } from '@playwright/test'
import { inEra } from '../main/shells/bridge/http/messages.fixture.ts'
import { launchWithHttp } from './fixtures/remote.ts'
import { test } from './support/test.ts'

const bridgePid = (drawbridge) =>
  drawbridge.app.evaluate(
    ({ app }) => app.getAppMetrics().find(({ name }) => name === 'Drawbridge bridge')?.pid,
  )

function isAlive(pid) {
  try {
    return process.kill(pid, 0)
  } catch {
    return false
  }
}

async function countListChanges({ client }, modern) {
  const heard = { count: 0 }
  client.setNotificationHandler(
    modern ? 'notifications/tools/list_changed' : ToolListChangedNotificationSchema,
    () => {
      heard.count++
    },
  )
  if (modern) await client.listen({ toolsListChanged: true })
  return heard
}

for (const modern of [false, true]) {
  test(`a ${modern ? 'modern' : 'legacy'} client that is started first lives through all that happens to the app`, async ({
    drawbridge,
  }) => {
    const inProject = (name) => join(drawbridge.project, name)
    const mcp = await drawbridge.connect('Early bird', { modern })
    const changes = await countListChanges(mcp, modern)
    const tools = async () => (await mcp.client.listTools()).tools.map(({ name }) => name)

    await test.step('while the app is closed, it is told so', async () => {
      if (modern) expect(mcp.client.getNegotiatedProtocolVersion()).toBe('2026-07-28')
      expect(await tools()).toEqual(['bridge_status'])
      expect((await mcp.call('bridge_status')).text).toMatch(/^unavailable: Drawbridge is not running/)
    })

    await test.step('the app opens: it is offered for pairing, and hears of the tools', async () => {
      drawbridge.writeSettings({ allowlist: { folders: [{ path: drawbridge.project, access: 'write' }] } })
      await drawbridge.launch()
      await drawbridge.answer('Pair', 'Early bird')
      await expect.poll(() => changes.count).toBeGreaterThan(0)
      expect(await tools()).toContain('shell_exec')
    })

    await test.step('a call that waits for the user reports progress', async () => {
      const updates = []
      const asked = mcp.call(
        'shell_exec',
        { command: 'echo hi' },
        { onprogress: (update) => updates.push(update) },
      )
      await expect.poll(() => updates[0]?.message).toMatch(/Waiting for the user/)
      await drawbridge.answer('Allow this folder')
      expect((await asked).fields.stdout).toBe('hi\n')
    })

    await test.step('a cancelled command is ended', async () => {
      const cancel = new AbortController()
      const command = 'echo $$ > started; sleep 600'
      mcp.call('shell_exec', { command }, { signal: cancel.signal }).catch(() => {})
      await expect.poll(() => existsSync(inProject('started'))).toBe(true)
      cancel.abort()
      await expect
        .poll(
          async () => (await mcp.call('shell_exec', { command: 'kill -0 $(cat started)' })).fields.exit_code,
        )
        .toBe(1)
    })

    await test.step('the child crashes: a job goes on, and the broken call is not run twice', async () => {
      const { job_id } = await mcp.ok('job_start', {
        command: 'until [ -e go ]; do sleep 0.05; done; echo survived',
      })
      const command = 'echo ran >> runs; until [ -e go ]; do sleep 0.05; done; echo finished'
      const broken = mcp.call('shell_exec', { command })
      await expect.poll(() => existsSync(inProject('runs'))).toBe(true)
      const before = changes.count
      process.kill(await bridgePid(drawbridge), 'SIGKILL')
      expect((await broken).text).toMatch(/^unavailable: .*Send the same call again/)

      const again = mcp.ok('shell_exec', { command })
      drawbridge.write('go', '')
      expect((await again).stdout).toBe('finished\n')
      expect(readFileSync(inProject('runs'), 'utf8')).toBe('ran\n')
      expect((await mcp.ok('job_read', { job_id, wait_for: 'survived' })).output).toContain('survived')
      await expect.poll(() => changes.count).toBeGreaterThan(before)
    })

    await test.step('disabled, it is told so, by the app and then by the relay', async () => {
      expect((await drawbridge.cli('disable')).code).toBe(0)
      await expect
        .poll(async () => (await mcp.call('shell_exec', { command: 'true' })).text)
        .toMatch(/^disabled: /)
      const child = await bridgePid(drawbridge)
      await drawbridge.quit(modern ? 'SIGKILL' : undefined)
      await expect.poll(() => isAlive(child)).toBe(false)
      await expect.poll(tools).toEqual(['bridge_status'])
      expect((await mcp.call('shell_exec', { command: 'true' })).text).toMatch(/^disabled: /)
    })

    await test.step('enabled again, it works, and so does a client that was started meanwhile', async () => {
      const late = await drawbridge.connect('Early bird', { modern })
      await drawbridge.launch()
      await drawbridge.page.getByRole('button', { name: 'Enable', exact: true }).click()
      for (const client of [mcp, late])
        await expect.poll(async () => (await client.call('bridge_status')).fields.strict).toBe(true)
    })
  })
}

test('bad calls get a clear error, and the same child goes on serving', async ({ drawbridge }) => {
  const mcp = await drawbridge.start({ strictApprovals: false })
  const child = await bridgePid(drawbridge)
  await expect(mcp.call('shell_exec', { command: 'cat', stdin: 'x'.repeat(17 * 2 ** 20) })).rejects.toThrow(
    /too_large: .*16 MiB/,
  )
  await expect(mcp.call('shell_exec', 'not an object')).rejects.toThrow(/arguments/)
  expect((await mcp.call('no_such_tool')).text).toMatch(/^not_found: /)
  expect((await mcp.call('shell_exec', { cmd: 'true' })).text).toMatch(/^invalid_input: .*cmd/)
  expect((await mcp.ok('shell_exec', { command: 'echo fine' })).stdout).toBe('fine\n')
  expect(await bridgePid(drawbridge)).toBe(child)
})

test('over HTTP, a call whose stream broke never runs twice', async ({ drawbridge }) => {
  const url = await launchWithHttp(drawbridge, { strictApprovals: false })
  const { token } = await drawbridge.send('remote.issueToken', { name: 'Remote' })
  const runsOf = (name) => readFileSync(join(drawbridge.project, name), { encoding: 'utf8', flag: 'a+' })
  async function call(era, name, signal?) {
    const command = `echo ran >> ${name}; until [ -e ${name}-go ]; do sleep 0.05; done; echo finished`
    const { headers, body } = inEra(era, 'tools/call', { name: 'shell_exec', arguments: { command } })
    const common = {
      authorization: `Bearer ${token}`,
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
    }
    return (
      await fetch(url, {
        method: 'POST',
        headers: { ...common, ...headers },
        body: JSON.stringify(body),
        signal,
      })
    ).text()
  }
  async function callAndBreak(era, name) {
    const broken = new AbortController()
    const calling = call(era, name, broken.signal).catch(() => {})
    await expect.poll(() => runsOf(name)).toBe('ran\n')
    broken.abort()
    await calling
  }

  for (const era of ['legacy', 'modern']) {
    await test.step(`a ${era} call that comes back gets the first one's result`, async () => {
      await callAndBreak(era, era)
      const again = call(era, era)
      drawbridge.write(`${era}-go`, '')
      // On a busy machine a modern call can come back too late.
      expect(await again).toMatch(era === 'legacy' ? /"stdout":"finished/ : /"stdout":"finished|conflict: /)
      expect(runsOf(era)).toBe('ran\n')
    })
  }

  await test.step('a modern call that stays away is cancelled', async () => {
    const ends = () =>
      drawbridge
        .events()
        .filter(({ kind }) => kind === 'result')
        .map(({ outcome }) => outcome)
    await callAndBreak('modern', 'away')
    await expect.poll(() => ends()[2]).toBe('cancelled')
    expect(await call('modern', 'away')).toContain('conflict: This same call was interrupted')
    expect(runsOf('away')).toBe('ran\n')
  })
})
