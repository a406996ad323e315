// The real agents under `drawbridge run`, typed into a terminal, each against a scripted local model.
import { execFile } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, globSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs'
import { connect, createServer } from 'node:net'
import { join } from 'node:path'
import { pipeline } from 'node:stream'
import { promisify } from 'node:util'
import { expect } from '@playwright/test'
import { OPENCODE } from './fixtures/opencode.ts'
import { serve } from './fixtures/runs.ts'
import { startScriptedModel } from './fixtures/scripted-model.ts'
import { startScriptedProvider } from './fixtures/scripted-providers.ts'
import { ROOT } from './support/drawbridge.ts'
import { test } from './support/test.ts'
import { Tmux } from './support/tmux.ts'

const KEY = 'sk-the-real-key-of-the-user'
const SLOWLY = { timeout: 120_000 }
const system = `${process.platform}-${process.arch}`

/** Each gives the user their own settings for that agent, and says how its model calls its tools. */
const AGENTS = {
  async claude({ write, project }) {
    const model = await startScriptedProvider()
    write('.claude/settings.json', {
      env: { ANTHROPIC_BASE_URL: `http://127.0.0.1:${model.port}` },
      skipDangerousModePermissionPrompt: true,
      sandbox: { enabled: true, failIfUnavailable: true },
    })
    write('.claude/.credentials.json', {
      claudeAiOauth: {
        accessToken: KEY,
        refreshToken: `${KEY}-2`,
        expiresAt: 4e12,
        scopes: ['user:inference'],
      },
    })
    write('.claude.json', {
      hasCompletedOnboarding: true,
      projects: { [project]: { hasTrustDialogAccepted: true } },
    })
    write('.claude/CLAUDE.md', 'Prices are in cents.')
    return {
      model,
      title: 'Claude Code',
      program: join(ROOT, `.cache/agents/node_modules/@anthropic-ai/claude-code-${system}/claude`),
      env: { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1' },
      flags: '--dangerously-skip-permissions',
      ready: /bypass permissions on/,
      resume: ['--continue', '-p'],
      shell: (command) => ({ tool: 'Bash', input: { command } }),
      edit: (file_path) => [
        { tool: 'Read', input: { file_path } },
        { tool: 'Edit', input: { file_path, old_string: 'Helo', new_string: 'Hello' } },
      ],
      status: { tool: 'mcp__drawbridge__bridge_status', input: {} },
    }
  },

  async codex({ write, project }) {
    const model = await startScriptedProvider()
    write(
      '.codex/config.toml',
      `model = "m"\nmodel_provider = "mine"\nsandbox_mode = "workspace-write"\n[analytics]\nenabled = false
      [projects."${project}"]\ntrust_level = "trusted"
      [model_providers.mine]\nname = "Mine"\nenv_key = "MY_KEY"\nbase_url = "http://127.0.0.1:${model.port}/v1"`,
    )
    write('.codex/AGENTS.md', 'Prices are in cents.')
    const shell = (cmd) => ({ tool: 'exec_command', input: { cmd, yield_time_ms: 30_000 } })
    const patch = (file) => `*** Begin Patch\n*** Update File: ${file}\n@@\n-Helo\n+Hello\n*** End Patch`
    return {
      model,
      title: 'Codex',
      makersHost: 'raw.githubusercontent.com',
      program: globSync(join(ROOT, `node_modules/@openai/codex-${system}/vendor/*/bin/codex`))[0],
      env: { MY_KEY: KEY },
      flags: '-a never',
      ready: /m default/,
      resume: ['exec', '--skip-git-repo-check', 'resume', '--last'],
      shell,
      edit: (file) => [shell(`apply_patch <<'END'\n${patch(file)}\nEND`)],
      status: { namespace: 'mcp__drawbridge', tool: 'bridge_status', input: {} },
    }
  },

  async gemini({ write, project }) {
    const model = await startScriptedProvider()
    write('.gemini/settings.json', {
      model: { name: 'gemini-2.5-flash' },
      security: { auth: { selectedType: 'gemini-api-key' } },
      privacy: { usageStatisticsEnabled: false },
    })
    write('.gemini/trustedFolders.json', { [project]: 'TRUST_FOLDER' })
    write('.gemini/.env', `GEMINI_API_KEY=${KEY}`)
    write('.gemini/GEMINI.md', 'Prices are in cents.')
    return {
      model,
      title: 'Gemini CLI',
      program: join(ROOT, '.cache/agents/node_modules/@google/gemini-cli/bundle/gemini.js'),
      env: { GOOGLE_GEMINI_BASE_URL: `http://127.0.0.1:${model.port}` },
      flags: '--yolo',
      ready: /Type your message/,
      resume: ['--resume', 'latest', '-p'],
      shell: (command) => ({ tool: 'run_shell_command', input: { command } }),
      edit: (file_path) => [{ tool: 'write_file', input: { file_path, content: 'Hello\n' } }],
      status: { tool: 'mcp_drawbridge_bridge_status', input: {} },
    }
  },

  async opencode({ write }) {
    const model = await startScriptedModel()
    write('.config/opencode/opencode.json', { ...model.config, permission: 'allow' })
    write('.config/opencode/AGENTS.md', 'Prices are in cents.')
    write('.local/share/opencode/auth.json', { mock: { type: 'api', key: KEY } })
    return {
      model,
      title: 'opencode',
      makersHost: 'models.opencode.ai',
      program: OPENCODE,
      env: { OPENCODE_DISABLE_MODELS_FETCH: '1' },
      flags: '',
      ready: /Ask anything/,
      // It has been used before, so that the user has a database.
      before: ['session', 'list'],
      resume: ['run', '--continue'],
      shell: (command) => ({ tool: 'bash', input: { command, description: 'A step' } }),
      edit: (filePath) => [
        { tool: 'read', input: { filePath } },
        { tool: 'edit', input: { filePath, oldString: 'Helo', newString: 'Hello' } },
      ],
      status: { tool: 'drawbridge_bridge_status', input: {} },
    }
  },
}

for (const [name, prepare] of Object.entries(AGENTS))
  test(`${name} works with its own tools inside the sandbox, and ends on the kill switch`, {
    tag: '@slow',
  }, async ({ drawbridge }) => {
    test.setTimeout(600_000)
    const { home, project } = drawbridge
    const write = (file, value) =>
      drawbridge.write(join(home, file), typeof value === 'string' ? value : JSON.stringify(value))
    const agent = await prepare({ write, project })
    const { model, shell } = agent
    mkdirSync(join(home, '.local/bin'), { recursive: true })
    symlinkSync(agent.program, join(home, '.local/bin', name))
    write('diary.txt', 'dear diary')
    const greeting = drawbridge.write('greeting.txt', 'Helo\n')
    const unlisted = await serve((_, response) => response.end('reached'))
    const env = { ...agent.env, PATH: `${home}/.local/bin:${drawbridge.env.PATH}` }
    const lastRequest = () => JSON.stringify(model.requests.at(-1))

    /** Unconfined, as the user runs it, but in a network of its own where the model is all that answers. */
    async function outside(...args) {
      const socket = join(home, `model-${Date.now()}.sock`)
      const carrier = createServer((caller) =>
        pipeline(caller, connect(model.port, '127.0.0.1'), caller, () => {}),
      )
      await once(carrier.listen(socket), 'listening')
      const inner = [process.execPath, '-e', CARRY, '--', `${model.port}`, socket, name, ...args]
      const running = promisify(execFile)(
        'bwrap',
        [
          '--dev-bind',
          '/',
          '/',
          '--unshare-net',
          '--unshare-pid',
          '--proc',
          '/proc',
          '--die-with-parent',
          ...inner,
        ],
        {
          cwd: project,
          env: { HOME: home, PWD: project, GIT_CONFIG_NOSYSTEM: '1', ...env },
          ...SLOWLY,
        },
      )
      const { stdout, stderr } = await running.finally(() => carrier.close())
      return stdout + stderr
    }

    if (agent.before) await outside(...agent.before)
    await drawbridge.launch()
    using terminal = new Tmux(drawbridge, { env, rows: 50 })
    const run = terminal.start(`drawbridge run -- ${name} ${agent.flags}`)
    async function tell(...steps) {
      const prompt = model.script(...steps)
      terminal.tmux('send-keys', '-l', prompt)
      await terminal.shows(prompt, SLOWLY)
      // An Enter that follows the text closely is taken for part of a paste.
      await expect(async () => {
        terminal.press('Enter')
        await expect.poll(lastRequest, { timeout: 3000 }).toContain(prompt)
      }).toPass(SLOWLY)
    }

    await test.step('one request names the agent, its model and its key', async () => {
      await expect(drawbridge.requests()).toContainText([agent.title], SLOWLY)
      await expect(drawbridge.requests()).toContainText([`on localhost:${model.port}, and cannot read it`])
      // So that nothing leaves this machine.
      if (agent.makersHost)
        await drawbridge.requests().getByRole('checkbox', { name: agent.makersHost }).uncheck()
      await drawbridge.answer('Allow this task')
      await terminal.shows(agent.ready, SLOWLY)
    })

    await test.step('it edits a file and runs commands, but finds no file of home, no other host and no key', async () => {
      const search = `{ cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline; find ~ /run /tmp -type f -size -2000k ! -name found.txt -exec cat {} +; } >found.txt 2>&1`
      await tell(
        ...agent.edit(greeting),
        shell('echo ran > ran.txt'),
        shell('cat ~/diary.txt > diary.txt 2>&1'),
        shell(`${search}; true`),
        agent.status,
        shell(`curl -sS -m 25 http://127.0.0.1:${unlisted.port}/ > reached.txt 2>&1; touch done`),
      )
      await expect(drawbridge.requests(`localhost:${unlisted.port}`)).toBeVisible(SLOWLY)
      await drawbridge.answer('Deny', `localhost:${unlisted.port}`)
      await terminal.shows('Finished', SLOWLY)
      const read = (file) => readFileSync(join(project, file), 'latin1')
      expect([read('greeting.txt'), read('ran.txt')]).toEqual(['Hello\n', 'ran\n'])
      expect(read('diary.txt')).toContain('No such file')
      expect([existsSync(join(project, 'done')), unlisted.requests.length]).toEqual([true, 0])
      expect([read('found.txt').includes('drawbridge-placeholder'), read('found.txt').includes(KEY)]).toEqual(
        [true, false],
      )
      const keys = model.requests.map(({ key, authorization }) =>
        (key ?? authorization).replace('Bearer ', ''),
      )
      expect(new Set(keys)).toEqual(new Set([KEY]))
      expect(lastRequest()).toContain('Prices are in cents.')
      expect(drawbridge.events()).toContainEqual(expect.objectContaining({ tool: 'bridge_status' }))
      await expect(drawbridge.requests().filter({ hasNotText: agent.makersHost })).toHaveCount(0)
    })

    await test.step('Activity shows its commands as its own account', async () => {
      await drawbridge.open('Activity')
      await expect(drawbridge.page.getByRole('list', { name: `Commands of ${agent.title}` })).toContainText(
        'echo ran > ran.txt',
      )
      await expect(drawbridge.page.getByText("The agent's own account")).toBeVisible()
    })

    await test.step('the kill switch ends it in the middle of a command', async () => {
      await tell(shell('touch waiting; sleep 600'))
      await expect.poll(() => existsSync(join(project, 'waiting')), SLOWLY).toBe(true)
      await drawbridge.cli('disable')
      expect(await run.ended()).not.toBe(0)
    })

    await test.step('the conversation goes on outside, under the user’s own rules', async () => {
      const isWrittenBack = ({ summary }) => summary.includes(`${agent.title}'s conversations`)
      await expect.poll(() => drawbridge.events().some(isWrittenBack), SLOWLY).toBe(true)
      const printed = await outside(...agent.resume, 'Said outside')
      expect(lastRequest()).toMatch(/echo ran > ran.txt.*Said outside/)
      if (name === 'codex') expect(printed).toContain('sandbox: workspace-write')
    })

    await test.step('and inside again, with no new request', async () => {
      await drawbridge.page.getByRole('button', { name: 'Enable' }).first().click()
      await expect.poll(() => existsSync(join(drawbridge.data, 'disabled'))).toBe(false)
      terminal.start(`drawbridge run -- ${name} ${agent.resume.join(' ')} 'Said inside' </dev/null`)
      await expect.poll(lastRequest, SLOWLY).toMatch(/echo ran > ran.txt.*Said outside.*Said inside/)
    })
  })

/** Carries one port of its own network to a socket, and runs a command meanwhile. */
const CARRY = `const net = require('node:net')
const [port, socket, program, ...args] = process.argv.slice(1)
net.createServer((caller) => require('node:stream').pipeline(caller, net.connect(socket), caller, () => {})).listen(port, '127.0.0.1', () =>
  require('node:child_process').spawn(program, args, { stdio: ['ignore', 'inherit', 'inherit'] }).on('exit', process.exit))`
