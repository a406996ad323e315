// The configs that Drawbridge writes, read by the real programs. None of them can reach another machine.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { globSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { expect } from '@playwright/test'
import { OWN_TOOLS } from '../renderer/onboarding/own-tools-advice.ts'
import { OPENCODE } from './fixtures/opencode.ts'
import { serve } from './fixtures/runs.ts'
import { startScriptedModel } from './fixtures/scripted-model.ts'
import { ROOT } from './support/drawbridge.ts'
import { test } from './support/test.ts'

const [CODEX] = globSync(join(ROOT, 'node_modules/@openai/codex-*/vendor/*/bin/codex'))
const INSPECTOR = join(ROOT, 'node_modules/.bin/mcp-inspector')
const WITHOUT_NETWORK = ['bwrap', '--dev-bind', '/', '/', '--unshare-net', '--die-with-parent']

async function change(drawbridge, id, action = 'connect') {
  const { hash, path } = await drawbridge.send('apps.preview', { id, action })
  await drawbridge.send('apps.change', { id, action, hash })
  return path
}

function start(drawbridge, [program, ...args], env = {}) {
  const { HOME, PATH } = drawbridge.env
  const child = spawn(program, args, { cwd: drawbridge.project, env: { HOME, PATH, ...env } })
  let output = ''
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text))
  const exited = once(child, 'exit')
  return {
    child,
    output: () => output,
    async [Symbol.asyncDispose]() {
      child.kill('SIGKILL')
      await exited
    },
  }
}

test('the real Codex, MCP Inspector and opencode make a call through the written config', {
  tag: '@slow',
}, async ({ drawbridge }) => {
  test.slow()
  drawbridge.writeSettings({ allowlist: { folders: [{ path: drawbridge.project, access: 'write' }] } })
  const note = drawbridge.write('note.txt', 'Read through the bridge')
  await drawbridge.launch()
  await drawbridge.open('Clients')
  const inHome = (path, text) => drawbridge.write(join(drawbridge.home, path), text)
  const labels = drawbridge.page.getByRole('group').getByRole('button', { name: 'Own tools not covered' })
  const pair = async () => {
    await expect(drawbridge.requests('wants to connect')).toBeVisible({ timeout: 90_000 })
    await drawbridge.answer('Pair')
  }

  await test.step('Codex', async () => {
    const quiet = 'check_for_update_on_startup = false # Mine\nanalytics.enabled = false\n'
    inHome('.codex/config.toml', `${quiet}${OWN_TOOLS.codex.snippet}\nplugins = false\napps = false\n`)
    await change(drawbridge, 'codex')
    await using codex = start(drawbridge, [...WITHOUT_NETWORK, CODEX, 'app-server'])
    const lines = createInterface(codex.child.stdout)[Symbol.asyncIterator]()
    const ask = async (method, params) => {
      codex.child.stdin.write(`${JSON.stringify({ id: method, method, params })}\n`)
      for (;;) {
        const { id, result, error } = JSON.parse((await lines.next()).value)
        if (error) throw new Error(error.message)
        if (id === method) return result
      }
    }
    await ask('initialize', { clientInfo: { name: 'test', version: '1' } })
    const { thread } = await ask('thread/start', {})
    await pair()
    const call = { threadId: thread.id, server: 'drawbridge', tool: 'fs_read', arguments: { path: note } }
    expect(JSON.stringify(await ask('mcpServer/tool/call', call))).toContain('Read through the bridge')
    await expect(labels).toHaveCount(1)
  })

  await test.step('MCP Inspector, on the config of Claude Desktop', async () => {
    const config = await change(drawbridge, 'claude-desktop')
    const call = ['--method', 'tools/call', '--tool-name', 'fs_read', '--tool-arg', `path=${note}`]
    const command = [INSPECTOR, '--cli', '--config', config, '--server', 'drawbridge', ...call]
    await using inspector = start(drawbridge, [...WITHOUT_NETWORK, ...command])
    await pair()
    await expect.poll(inspector.output).toContain('Read through the bridge')
  })

  await test.step('opencode, whose own shell the advice turns off', async () => {
    const config = inHome(
      '.config/opencode/opencode.jsonc',
      `{\n  // Mine\n  ${OWN_TOOLS.opencode.snippet}\n}\n`,
    )
    await change(drawbridge, 'opencode')
    const model = await startScriptedModel()
    const nowhere = await serve((_, response) => response.writeHead(404).end())
    const proxy = `http://127.0.0.1:${nowhere.port}`
    const prompt = model.script(
      { tool: 'bash', input: { command: 'echo ran > own-shell.txt', description: 'Write' } },
      { tool: 'drawbridge_fs_read', input: { path: note } },
    )
    await using opencode = start(drawbridge, [OPENCODE, 'run', prompt], {
      OPENCODE_CONFIG_CONTENT: JSON.stringify(model.config),
      OPENCODE_DISABLE_MODELS_FETCH: '1',
      OPENCODE_DISABLE_AUTOUPDATE: '1',
      npm_config_registry: proxy,
      HTTP_PROXY: proxy,
      HTTPS_PROXY: proxy,
      NO_PROXY: '127.0.0.1',
    })
    opencode.child.stdin.end()
    await pair()
    await expect
      .poll(() => JSON.stringify(model.requests.at(-1)) ?? '', { timeout: 90_000 })
      .toContain('Read through the bridge')
    expect(globSync(join(drawbridge.project, '*'))).toEqual([note])
    await expect(labels).toHaveCount(2)
    await nowhere.close()

    // opencode has added "$schema" to its file by now.
    await change(drawbridge, 'opencode', 'undo')
    expect(readFileSync(config, 'utf8')).toMatch(/\$schema.*Mine/s)
    expect(readFileSync(config, 'utf8')).not.toContain('"drawbridge"')
  })
})
