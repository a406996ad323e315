import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { SCRIPTED, steps, watchRuns } from './fixtures/runs.ts'
import { scanForSecrets } from './fixtures/secret-scan.ts'
import { Axe } from './support/axe.ts'
import { test } from './support/test.ts'

const agents = { scripted: SCRIPTED }

test('the user starts, answers, directs, stops and resumes a run on the Agents page', {
  tag: '@slow',
}, async ({ drawbridge }) => {
  const mcp = await drawbridge.start()
  const runs = watchRuns(drawbridge)
  const { page } = drawbridge
  const panel = () => drawbridge.page.getByRole('region', { name: 'Selected run' })
  const transcript = () => drawbridge.page.getByRole('log', { name: 'Transcript' })
  const say = async (text) => {
    await drawbridge.page.getByRole('textbox', { name: 'Message' }).fill(text)
    await drawbridge.page.getByRole('button', { name: 'Send' }).click()
  }
  const agentTools = async () =>
    (await mcp.client.listTools()).tools.filter(({ name }) => /^agent_/.test(name))

  await test.step('the tools are listed once there is an agent', async () => {
    await drawbridge.open('Agents')
    await expect(page.getByText('No agent is installed')).toBeVisible()
    expect(await agentTools()).toEqual([])
    drawbridge.writeSettings({ ...drawbridge.readSettings(), agents })
    await expect.poll(agentTools).toHaveLength(5)
    await drawbridge.app.evaluate(({ powerSaveBlocker }) => {
      const start = powerSaveBlocker.start.bind(powerSaveBlocker)
      powerSaveBlocker.start = (kind) => (globalThis.blocker = start(kind))
    })
  })
  const isKeptAwake = () =>
    drawbridge.app.evaluate(({ powerSaveBlocker }) => powerSaveBlocker.isStarted(globalThis.blocker))

  await test.step('a folder that is not allowed is refused, and the form keeps its text', async () => {
    await page.getByRole('button', { name: 'New run' }).click()
    await page
      .getByLabel('Task')
      .fill(`Tidy <b>up</b>\n${steps({ ask: 'rm -r build' }, { sh: 'echo hi >made' })}`)
    await page.getByLabel('Folder').fill('~')
    await page.setViewportSize({ width: 760, height: 520 })
    await page.getByRole('button', { name: 'Start' }).click()
    await expect(page.getByRole('alert').getByText('outside the allowed folders')).toBeInViewport()
    await page.setViewportSize({ width: 1200, height: 800 })
    await page.getByLabel('Folder').fill('~/shop')
    await page.getByRole('button', { name: 'Start' }).click()
  })

  await test.step("the agent's question is a request that does not lapse", async () => {
    await expect(panel()).toContainText('Waiting for you')
    expect((await drawbridge.state()).requests).toMatchObject([{ lapsesAt: null }])
    await drawbridge.answer('Allow once', 'rm -r build')
    await expect(transcript()).toContainText('Done.')
    await expect(transcript()).toContainText('Tidy <b>up</b>')
    expect(readFileSync(join(drawbridge.project, 'made'), 'utf8')).toBe('hi\n')
    expect(await isKeptAwake()).toBe(true)
  })
  const [{ id }] = await runs.all()

  await test.step('a denial reaches the agent, and a message waits for the turn to end', async () => {
    await say(steps({ ask: 'git push' }, { wait: true }))
    await drawbridge.answer('Deny', 'git push')
    await say('And then this')
    await expect(transcript()).toContainText('You · waiting')
    await expect.poll(() => runs.text(id)).toMatch(/allow_once[\s\S]*reject_once/)
    expect((await new Axe(page).analyze()).violations).toEqual([])
    await page.getByRole('button', { name: 'Interrupt' }).click()
    await expect(panel()).toContainText('Idle')
    await expect(transcript()).not.toContainText('waiting')
  })

  await test.step('a draft waits while another run is shown', async () => {
    const draft = page.getByRole('textbox', { name: 'Message' })
    await draft.fill('Half a thought')
    const order = { agent: 'scripted', folder: drawbridge.project, prompt: 'Another task' }
    const other = await drawbridge.send('run.start', order)
    await page.getByText('Another task').first().click()
    await expect(draft).toHaveValue('')
    await drawbridge.send('run.remove', { id: other })
    await expect(draft).toHaveValue('Half a thought')
  })

  await test.step("its processes hold no secret, and it is told to leave the workspace's hooks alone", async () => {
    const [, opening] = await runs.tell(id, steps({ tools: true }, { opening: true }))
    expect(await scanForSecrets(drawbridge, { secrets: { 'its socket': 'run.sock' } })).toEqual([])
    expect(JSON.parse(opening)._meta.claudeCode.options.settingSources).toEqual(['user'])
  })

  await test.step('Stop withdraws its question, unpairs it and lets the machine sleep', async () => {
    await say(steps({ ask: 'one more thing' }))
    await expect(drawbridge.requests('one more thing')).toBeVisible()
    await panel().getByRole('button', { name: 'Stop' }).click()
    await expect(transcript()).toContainText('stopped by the user')
    await expect(drawbridge.requests()).toHaveCount(0)
    expect((await drawbridge.state()).clients.map((client) => client.id)).not.toContain(id)
    expect(await isKeptAwake()).toBe(false)
  })

  await test.step('after a restart it is resumed with its conversation', async () => {
    await drawbridge.restart()
    await drawbridge.open('Agents')
    await expect(transcript()).toContainText('And then this')
    await panel().getByRole('button', { name: 'Resume' }).click()
    const [recalled] = await runs.tell(id, steps({ recall: true }))
    expect(recalled).toContain('[From the user, in the Drawbridge window]\nAnd then this')
  })

  await test.step('the kill switch ends it, and Remove deletes what it kept', async () => {
    await drawbridge.page.getByRole('button', { name: 'Disable everything' }).click()
    await expect(transcript()).toContainText('stopped by the kill switch')
    await expect(drawbridge.send('run.resume', { id })).rejects.toThrow(/^disabled/)
    await panel().getByRole('button', { name: 'Remove' }).click()
    await drawbridge.page.getByRole('dialog').getByRole('button', { name: 'Remove' }).click()
    await expect(drawbridge.page.getByText('No runs yet')).toBeVisible()
    await expect.poll(() => existsSync(runs.folderOf(id))).toBe(false)
  })
})

test("a client's runs pass the gate, keep to their scope and end with their allowance", async ({
  drawbridge,
}) => {
  const broken = { command: '/bin/sh', args: ['-c', 'echo no such model >&2; exit 7'], internet: false }
  const inHome = (name, text, mode?) => drawbridge.write(join(drawbridge.home, name), text, { mode })
  inHome('code/package.json', '{}')
  inHome('code/agent.mjs', readFileSync(SCRIPTED.args[0]))
  inHome('node_modules/library/index.js', '')
  inHome('code/main.mjs', "import 'library'\nimport './agent.mjs'")
  inHome('.wrapped/start', `#!/bin/sh\nexec node ${drawbridge.home}/code/main.mjs`, 0o755)
  const wrapped = { command: '~/.wrapped/start', internet: false }
  const gone = { command: 'not-installed' }
  const mcp = await drawbridge.start({
    agents: { ...agents, broken, gone, wrapped },
    allowlist: { git: ['sign'] },
  })
  const runs = watchRuns(drawbridge)
  const { project } = drawbridge
  const order = (more = {}) => ({ agent: 'scripted', cwd: project, prompt: 'Hello', ...more })
  const start = async (more) => (await mcp.ok('agent_start', order(more))).run_id

  await test.step('under Strict, starting asks, and so does directing once its grant has gone', async () => {
    const starting = start({ prompt: steps({ sh: 'echo 42' }) })
    await expect(drawbridge.requests()).toContainText([/Git.*Your allowlist has sign/])
    await drawbridge.answer('Allow once', 'start the agent scripted')
    const run_id = await starting
    const read = await mcp.ok('agent_read', { run_id, timeout_ms: 30_000 })
    expect(read).toMatchObject({
      state: 'idle',
      transcript: expect.stringContaining('  42\n[agent]\n  Done.'),
    })
    expect((await mcp.ok('agent_read', { run_id, cursor: read.cursor })).transcript).toBe('')
    expect(await mcp.ok('agent_send', { run_id, message: 'More' })).toMatchObject({ delivered: true })

    await drawbridge.send('grant.revoke', { id: (await drawbridge.state()).grants[0].id })
    const sending = mcp.call('agent_send', { run_id, message: 'Even more' })
    await drawbridge.answer('Deny', 'Even more')
    expect((await sending).text).toMatch(/^denied/)
    expect(await runs.text(run_id)).not.toContain('Even more')
    expect(await mcp.ok('agent_stop', { run_id })).toMatchObject({ state: 'stopped' })
    expect((await mcp.call('agent_send', { run_id, message: 'Hi' })).text).toMatch(/^conflict: .* has ended/)
  })

  await test.step('a run does not outlive the folder grant that allowed it', async () => {
    const starting = start()
    await drawbridge.answer('Allow this folder')
    const id = await starting
    await drawbridge.send('grant.revoke', { id: (await drawbridge.state()).grants[0].id })
    await runs.until(id, 'stopped')
    await drawbridge.page.getByRole('switch', { name: 'Strict approvals' }).click()
    await expect.poll(async () => (await drawbridge.state()).settings.strictApprovals).toBe(false)
  })

  await test.step('bad orders and failing agents are explained', async () => {
    const refusal = async (more) => (await mcp.call('agent_start', order(more))).text
    expect(await refusal({ agent: 'nobody' })).toMatch(/^not_found: .*Available: scripted/)
    expect(await refusal({ agent: 'gone' })).toMatch(/^not_found: not-installed was not found/)
    expect(await refusal({ agent: 'broken' })).toMatch(/^unavailable: .*code 7.*no such model/)
    expect(await refusal({ cwd: drawbridge.home })).toMatch(/^denied/)
    expect(await refusal({ cwd: '/tmp' })).toMatch(/^denied/)
    expect(await refusal({ prompt: ' ' })).toMatch(/^invalid_input/)
    expect(await refusal({ worktree: true })).toMatch(/^conflict: A worktree needs/)
  })

  await test.step('an agent behind a wrapper finds its own files and packages', async () => {
    await mcp.ok('agent_stop', { run_id: await start({ agent: 'wrapped' }) })
  })

  await test.step('a read-only run writes neither by itself nor through Drawbridge', async () => {
    const write = { call: ['fs_write', { path: join(project, 'b'), content: '' }] }
    const id = await start({ read_only: true, prompt: steps({ sh: 'touch a' }, write) })
    await expect(drawbridge.requests('write ~/shop/b')).toBeVisible()
    expect(await runs.text(id)).toContain('Read-only file system')
    await mcp.ok('agent_stop', { run_id: id })
    expect(['a', 'b'].filter((name) => existsSync(join(project, name)))).toEqual([])
  })

  await test.step('a run in a worktree commits on its own branch, and cannot write the checkout', async () => {
    const env = { HOME: drawbridge.home, PATH: '/usr/bin:/bin' }
    const git = (...args) => execFileSync('git', args, { cwd: project, env, encoding: 'utf8' })
    drawbridge.write(join(drawbridge.home, '.gitconfig'), '[user]\nname = Test\nemail = test@example.com\n')
    git('init', '-q')
    git('commit', '-qm', 'First', '--allow-empty')
    drawbridge.write('.git/hooks/post-checkout', `#!/bin/sh\ntouch ${drawbridge.home}/escaped; true\n`, {
      mode: 0o755,
    })
    const id = await start({ worktree: true })
    await runs.tell(
      id,
      steps({ sh: `touch ${project}/stray; touch new && git add new && git commit -m Second` }),
    )
    expect(git('log', '--format=%s', `drawbridge/${id}`)).toBe('Second\nFirst\n')
    expect(git('status', '--porcelain')).toBe('')
    expect(existsSync(join(drawbridge.home, 'escaped'))).toBe(false)
    await mcp.ok('agent_stop', { run_id: id })
  })

  await test.step('the deadline ends a run', async () => {
    await mcp.call('agent_start', order({ minutes: 0.02 }))
    const { id } = (await runs.all()).at(-1)
    await runs.until(id, 'stopped')
    expect((await runs.get(id)).ended.why).toBe('its deadline passed')
  })

  await test.step('another client finds nothing, and unpairing ends the runs', async () => {
    mkdirSync(join(project, 'part'))
    const run_id = await start({ cwd: join(project, 'part') })
    const other = await drawbridge.pair('Other client')
    expect((await other.ok('agent_list')).runs).toEqual([])
    for (const tool of ['agent_read', 'agent_stop'])
      expect((await other.call(tool, { run_id })).text).toMatch(/^not_found/)
    expect((await other.call('agent_send', { run_id, message: 'Hi' })).text).toMatch(/^denied/)
    await drawbridge.send('client.unpair', { id: (await runs.get(run_id)).starter.id })
    await runs.until(run_id, 'stopped')
  })

  await test.step('a run ends when its folder leaves the allowlist, and cannot be resumed there', async () => {
    const id = await drawbridge.send('run.start', { agent: 'scripted', folder: project, prompt: 'Hello' })
    await runs.until(id, 'idle')
    drawbridge.writeSettings({ ...drawbridge.readSettings(), allowlist: {} })
    await runs.until(id, 'stopped')
    await drawbridge.send('run.resume', { id })
    await runs.until(id, 'failed')
    expect(await runs.text(id)).toMatch(/left the allowlist[\s\S]*no longer an allowed folder/)
  })
})
