import { execFileSync } from 'node:child_process'
import { renameSync, rmSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { startGate } from '../../../core/gate/gate.fixture.ts'
import { writeIn } from '../servers.fixture.ts'
import { Sources } from './sources.ts'

function watching(files = {}) {
  const world = startGate()
  const write = (name, content) => writeIn(world.shop, name, content)
  for (const [name, content] of Object.entries(files)) write(name, content)
  const sources = new Sources(world)
  sources.followSettings()
  onTestFinished(() => sources.close())
  const summary = () => sources.list().map(({ name, cause }) => (cause ? `${name}: ${cause}` : name))
  return { ...world, sources, write, summary }
}

const STD = { command: 'run', args: ['a'], env: { K: 'v' } }
const HTTP = { url: 'https://example.com/mcp', headers: { K: 'v' } }

test.each([
  ['LLM.config.json', { provider: 'ollama', mcpServers: { a: STD, b: HTTP } }],
  ['LLM.config.json', { mcp_servers: { a: STD }, mcp: { b: { transport: 'streamable-http', ...HTTP } } }],
  [
    'LLM.config.json',
    {
      mcp: {
        servers: [
          { name: 'a', ...STD },
          { name: 'b', ...HTTP },
        ],
      },
    },
  ],
  ['.mcp.json', { mcpServers: { a: STD, b: { type: 'http', ...HTTP } } }],
  ['.cursor/mcp.json', { mcpServers: { a: STD, b: HTTP } }],
  [
    '.vscode/mcp.json',
    { inputs: [], servers: { a: { type: 'stdio', ...STD }, b: { type: 'http', ...HTTP } } },
  ],
  [
    'opencode.json',
    {
      mcp: {
        a: { type: 'local', command: ['run', 'a'], environment: { K: 'v' } },
        b: { type: 'remote', ...HTTP },
      },
    },
  ],
])('%s is read in its own shape, also with a BOM, comments and CRLF', (name, config) => {
  const saved = `\uFEFF// ours\n${JSON.stringify(config, null, '\t')}`.replaceAll('\n', '\r\n')
  for (const content of [config, saved]) {
    expect(watching({ [name]: content }).sources.list()).toMatchObject([
      { name: 'a', declaration: { transport: 'stdio', ...STD, confined: true } },
      { name: 'b', declaration: { transport: 'http', ...HTTP } },
    ])
  }
})

test("each file's variables are read as its own editor reads them", () => {
  const { sources, shop } = watching({
    'LLM.config.json': { mcp: { a: { command: 'sh', args: ['-c', 'echo ${PLAIN}'] } } },
    '.mcp.json': { mcpServers: { b: { command: 'x', args: ['${A}', '${B:-b}'] } } },
    '.vscode/mcp.json': {
      servers: { c: { command: 'x', args: ['${workspaceFolder}${/}x', '${input:key}'] } },
    },
    'opencode.json': { mcp: { d: { command: ['x', '{env:A}'] } } },
  })
  expect(sources.list().map(({ declaration }) => declaration.args)).toEqual([
    ['-c', 'echo ${PLAIN}'],
    ['${env:A}', '${env:B:-b}'],
    [`${shop}/x`, '${input:key}'],
    ['${env:A}'],
  ])
})

test('a broken entry or file is named with its cause, and hides no other', () => {
  const { summary, shop, sources } = watching({
    'LLM.config.json': '{\n  "mcp": { "a" }\n}',
    '.mcp.json': {
      mcpServers: {
        a: { command: 'x', args: 'y' },
        b: { args: ['x'] },
        c: 7,
        d: { type: 'ws', ...HTTP },
        e: { ...STD, startTimeoutMs: 60 },
        f: { ...STD, env: { KEY: '${input:api key}' } },
        g: { ...STD, confined: false, network: false },
        h: { ...HTTP, network: false },
        good: STD,
      },
    },
    '.cursor/mcp.json': '['.repeat(200_000),
    '.vscode/mcp.json': { mcpServers: { a: STD } },
    'opencode.json': ' '.repeat(2 ** 21),
  })
  execFileSync('mkfifo', [join(shop, 'opencode.jsonc')])
  sources.refresh(shop)
  expect(summary()).toEqual([
    'LLM.config.json: Line 2, column 16: colon expected at }',
    'a: "args" must be a list, such as ["--port", "80"].',
    'b: It has neither a "command" nor a "url".',
    'c: The entry must be an object with "command" or "url".',
    'd: The transport "ws" is not supported. Use "stdio", "http" or "sse".',
    'e: "startTimeoutMs" must be a whole number from 100 to 600000.',
    'f: The name in ${input:api key} may have only letters, digits, ".", "-" and "_".',
    'g: "network": false needs a sandbox, so it cannot go with "confined": false.',
    'h: "network": false needs a sandbox, so it cannot go with "url".',
    'good',
    '.cursor/mcp.json: It is nested too deeply.',
    '.vscode/mcp.json: This file lists servers under "servers", not "mcpServers".',
    'opencode.json: It is larger than 1 MB.',
    'opencode.jsonc: It is not a file.',
  ])
})

test('a server that is repeated for each editor is hosted once', () => {
  const mcpServers = { a: STD }
  expect(watching({ '.mcp.json': { mcpServers }, '.cursor/mcp.json': { mcpServers } }).summary()).toEqual([
    'a',
  ])
})

test.each([
  { command: 'drawbridge', args: ['connect'] },
  { command: '/opt/Drawbridge/resources/bin/drawbridge', args: ['connect'] },
  { command: 'sh', args: ['-c', 'exec drawbridge connect'] },
  { command: join(process.cwd(), 'native/cli/drawbridge') },
  { url: 'http://localhost:7428/mcp' },
])('%j is Drawbridge itself, and is skipped', (entry) => {
  const { summary } = watching({ '.mcp.json': { mcpServers: { a: entry, drawbridge: STD } } })
  expect(summary()).toEqual(['a: This entry is Drawbridge itself.', 'drawbridge'])
})

test('files are watched: in a new folder, replaced, behind a link, and removed', async () => {
  const { write, summary, shop } = watching()
  const declaring = (name) => ({ mcpServers: { [name]: STD } })
  write('.cursor/mcp.json', declaring('made'))
  await expect.poll(summary).toEqual(['made'])
  renameSync(write('next', declaring('replaced')), join(shop, '.cursor/mcp.json'))
  await expect.poll(summary).toEqual(['replaced'])
  rmSync(join(shop, '.cursor'), { recursive: true })
  await expect.poll(summary).toEqual([])
  symlinkSync(write('config/real.json', declaring('linked')), join(shop, '.mcp.json'))
  await expect.poll(summary).toEqual(['linked'])
  write('config/real.json', declaring('edited'))
  await expect.poll(summary).toEqual(['edited'])
})
