import { execFile, execFileSync } from 'node:child_process'
import { mkdtempSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { startConformanceProxy } from './fixtures/conformance-proxy.ts'
import { launchWithHttp } from './fixtures/remote.ts'
import { ROOT } from './support/drawbridge.ts'
import { test } from './support/test.ts'

const SUITE = join(ROOT, 'node_modules/@modelcontextprotocol/conformance/dist/index.js')

/** What does not apply, and why. A pattern matches `scenario:check`. */
const NOT_APPLICABLE = {
  'Drawbridge declares no logging: the record of a call is the audit log': [
    /^logging-set-level:/,
    /^tools-call-with-logging:/,
  ],
  "It answers a server's request for roots itself, and never asks a client for them": [
    /^input-required-result-(basic-list-roots|multiple-input-requests):/,
  ],
  'It needs no capability of a client: a question that the client cannot take goes to the window': [
    /^server-stateless:sep-2575-(server-rejects-undeclared-capability|missing-capability-http-400)/,
  ],
  'It never closes a stream in mid-call to have it resumed: a broken call is sent again': [
    /^server-sse-polling:/,
  ],
  'It lists no argument that is repeated in a header': [/^http-custom-header-server-validation:/],
  'It offers neither the tasks nor the skills extension': [/^tasks-/, /^sep-2640-skills-/],
}
const applies = (id) =>
  !Object.values(NOT_APPLICABLE)
    .flat()
    .some((pattern) => pattern.test(id))

async function runSuite(drawbridge, url, args) {
  const folder = mkdtempSync(join(drawbridge.home, 'results-'))
  const options = { env: { HOME: drawbridge.home }, maxBuffer: 2 ** 26 }
  // Its exit code also counts what does not apply.
  await new Promise((resolve) =>
    execFile(process.execPath, [SUITE, 'server', '--url', url, '-o', folder, ...args], options, resolve),
  )
  return readdirSync(folder)
    .flatMap((name) => {
      const scenario = /^server-(.+)-\d{4}-\d\d-\d\dT/.exec(name)[1]
      const checks = JSON.parse(readFileSync(join(folder, name, 'checks.json'), 'utf8'))
      return checks.map(({ id, status, errorMessage }) => ({
        scenario,
        id: `${scenario}:${id}`,
        status,
        errorMessage,
      }))
    })
    .filter(({ id, status }) => applies(id) && status !== 'INFO')
}

const faultsOf = (checks) => checks.filter(({ status }) => status === 'FAILURE' || status === 'WARNING')

test('every server scenario of the MCP conformance suite passes, or is listed as not applying', async ({
  drawbridge,
}) => {
  const server = { command: process.execPath, args: [join(ROOT, 'e2e/fixtures/conformance-server.ts')] }
  const url = await launchWithHttp(drawbridge, {
    strictApprovals: false,
    mcpServers: { c: server },
    allowlist: { serverTools: ['c__sampling/createMessage'] },
  })
  const { token } = await drawbridge.send('remote.issueToken', { name: 'Conformance' })
  const proxy = await startConformanceProxy({ port: Number(new URL(url).port), token, prefix: 'c__' })
  const mcp = await drawbridge.pair()
  await expect
    .poll(async () => (await mcp.client.listTools()).tools.map(({ name }) => name))
    .toContain('c__spare_0')
  await expect.poll(async () => (await mcp.client.listPrompts()).prompts).not.toEqual([])
  const passed = new Set()

  for (const revision of ['2025-11-25', '2026-07-28']) {
    await test.step(revision, async () => {
      const run = async (...args) => {
        const checks = await runSuite(drawbridge, proxy.url, ['--spec-version', revision, ...args])
        expect(checks.length).toBeGreaterThan(0)
        for (const { scenario, status } of checks) if (status === 'SUCCESS') passed.add(scenario)
        return faultsOf(checks)
      }
      // Some checks allow half a second, which a busy machine can miss.
      for (const scenario of new Set((await run('--suite', 'all')).map((fault) => fault.scenario))) {
        await expect.poll(() => run('--scenario', scenario), { timeout: 90_000 }).toEqual([])
      }
    })
  }
  proxy.close()

  const listed = execFileSync(process.execPath, [SUITE, 'list', '--server'], { encoding: 'utf8' })
  const scenarios = [...listed.matchAll(/^ {2}- (\S+)/gm)].map(([, name]) => name)
  expect([...passed].sort()).toEqual(scenarios.filter((name) => applies(`${name}:`)).sort())
  // The suite takes any text for a tool's answer, a refusal's too.
  const ran = () => drawbridge.events().flatMap(({ kind, tool }) => (kind === 'result' ? [tool] : []))
  await expect.poll(ran).toEqual(expect.arrayContaining(['c__test_simple_text', 'c__test_error_handling']))
})
