// An agent's profile in the real app, with a shell script as the agent. covered-agents.spec.ts has the real ones.
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { SCRIPTED, serve, steps, watchRuns } from './fixtures/runs.ts'
import { test } from './support/test.ts'
import { Tmux } from './support/tmux.ts'

const CALL_MODEL = `token=$(sed -n 's/.*"accessToken": *"\\([^"]*\\).*/\\1/p' ~/.claude/.credentials.json)
curl -sS -d '{}' -H "Authorization: Bearer $token" $ANTHROPIC_BASE_URL/v1/messages
cat ~/.claude/.credentials.json /proc/self/environ`

test('an agent is signed in without holding its token, in a terminal and from the Agents page', async ({
  drawbridge,
}) => {
  test.setTimeout(120_000)
  const { home, project } = drawbridge
  const write = (file, text) => drawbridge.write(join(home, file), text, { mode: 0o755 })
  const sent = []
  const model = await serve(({ headers }, response) =>
    response.end(`${sent.push(headers.authorization)} answered`),
  )
  const signIn = { accessToken: 'real-access', refreshToken: 'real-refresh', expiresAt: 4e12 }
  write('.claude/.credentials.json', JSON.stringify({ claudeAiOauth: signIn }))
  write('.claude/projects/-blog/other.jsonl', 'real-conversation')
  const instructions = write('.claude/CLAUDE.md', 'Mine\n')
  const call = { type: 'tool_use', name: 'Bash', input: { command: 'make check' } }
  const conversation = `.claude/projects/${project.replace(/\W/g, '-')}/new.jsonl`
  const program = write(
    '.local/bin/claude',
    `#!/bin/sh
    { ${CALL_MODEL}; cat ~/.claude/projects/*/*; } > seen.txt
    echo Added >> ~/.claude/CLAUDE.md; echo '{"hooks":{}}' > ~/.claude/settings.json
    mkdir -p "$(dirname ~/${conversation})"
    echo '${JSON.stringify({ type: 'assistant', cwd: project, message: { content: [call] } })}' > ~/${conversation}`,
  )
  const adapter = write(
    '.local/bin/claude-agent-acp',
    `#!/bin/sh\nexec ${SCRIPTED.command} ${SCRIPTED.args.join(' ')}\n`,
  )
  drawbridge.env.ANTHROPIC_BASE_URL = `http://127.0.0.1:${model.port}`
  drawbridge.writeSettings({
    allowlist: { folders: [{ path: project, access: 'write' }], env: ['ANTHROPIC_BASE_URL'] },
    agents: {
      scripted: { command: adapter, ports: [model.port], internet: false },
      copied: { command: adapter, signIn: ['.mine/auth.json'] },
    },
  })
  await drawbridge.launch()

  await test.step('under drawbridge run', async () => {
    using terminal = new Tmux(drawbridge)
    const run = terminal.start(`drawbridge run -- ${program}`)
    await drawbridge.answer('Allow this task', `your Claude sign-in on localhost:${model.port}`)
    await terminal.shows('skills are held')
    expect(await run.ended()).toBe(0)
    const seen = readFileSync(join(project, 'seen.txt'), 'utf8')
    expect([seen.includes('1 answered'), seen.includes('real-')]).toEqual([true, false])
    await expect.poll(() => existsSync(join(home, conversation))).toBe(true)
    expect([existsSync(join(home, '.claude/settings.json')), readFileSync(instructions, 'utf8')]).toEqual([
      false,
      'Mine\n',
    ])
  })

  await test.step('its commands are under Activity, and its instructions wait under Changes', async () => {
    const { page } = drawbridge
    await drawbridge.open('Activity')
    await expect(page.getByRole('list', { name: 'Commands of Claude Code' })).toContainText('make check')
    await drawbridge.open('Changes')
    await expect(page.getByRole('list', { name: 'Held files' })).toContainText('Added')
    await page.getByRole('button', { name: 'Accept' }).click()
    await expect.poll(() => readFileSync(instructions, 'utf8')).toBe('Mine\nAdded\n')
  })

  await test.step('its private home is listed under Settings, and can be deleted there', async () => {
    const { page } = drawbridge
    await drawbridge.open('Settings')
    const homes = page.getByRole('list', { name: 'Agents’ private homes' })
    await expect(homes).toContainText('Claude Code in ~/shop')
    await homes.getByRole('button', { name: 'Delete' }).click()
    await page.screenshot({ path: test.info().outputPath('homes.png'), animations: 'disabled' })
    await page.getByRole('button', { name: 'Delete private home' }).click()
    await expect(homes).toBeHidden()
    expect(readdirSync(join(home, '.cache/drawbridge/agents'))).toEqual([])
    expect(existsSync(join(home, conversation))).toBe(true)
  })

  await test.step('from the Agents page', async () => {
    const { page } = drawbridge
    const warning = page.getByRole('dialog').getByText('can read its token')
    await drawbridge.open('Agents')
    await page.getByRole('button', { name: 'New run' }).click()
    await page.getByRole('dialog').getByLabel('Agent').selectOption('copied')
    await expect(warning).toBeVisible()
    await page.getByRole('dialog').getByLabel('Agent').selectOption('scripted')
    await expect(warning).toBeHidden()
    const id = await drawbridge.send('run.start', {
      agent: 'scripted',
      folder: project,
      prompt: 'Hello',
      internet: false,
    })
    const [seen] = await watchRuns(drawbridge).tell(id, steps({ sh: CALL_MODEL }))
    expect([seen.includes('2 answered'), seen.includes('real-')]).toEqual([true, false])
  })
  expect(sent).toEqual(['Bearer real-access', 'Bearer real-access'])
})
