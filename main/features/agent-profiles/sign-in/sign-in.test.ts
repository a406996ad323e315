import { once } from 'node:events'
import { existsSync, globSync, mkdirSync, rmdirSync, statSync, utimesSync } from 'node:fs'
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import { expect, onTestFinished, test, vi } from 'vitest'
import { matchesWrite } from '../../../core/permissions/credential.ts'
import { read, startProfiles, write } from '../profiles.fixture.ts'

const jwt = (claims) => `e30.${Buffer.from(JSON.stringify(claims)).toString('base64url')}.SECRET-signature`

function allThatItHolds({ mounts, env, args, needs }) {
  const files = mounts.flatMap(({ source }) => globSync([`${source}/**/*`, `${source}/**/.*`]))
  return JSON.stringify([env, args, needs, files.filter((file) => statSync(file).isFile()).map(read)])
}

test.each([
  [
    'claude',
    {
      '.claude/.credentials.json': {
        claudeAiOauth: { accessToken: 'SECRET-1', refreshToken: 'SECRET-r', expiresAt: 4e12 },
        mcpOAuth: { other: { accessToken: 'SECRET-m' } },
      },
      '.claude/settings.json': '\uFEFF{ // Mine\r\n"env": { "ANTHROPIC_AUTH_TOKEN": "SECRET-4" }, }',
      '.claude.json': { primaryApiKey: 'SECRET-3', mcpServers: { db: { args: ['SECRET-s'] } } },
    },
    { ANTHROPIC_API_KEY: 'SECRET-2', OTHER_TOKEN: 'SECRET-o' },
    [1, 2, 3, 4].map((number) => `SECRET-${number} api.anthropic.com`),
  ],
  [
    'codex',
    {
      '.codex/auth.json': {
        tokens: { access_token: 'SECRET-1', refresh_token: 'SECRET-r', id_token: jwt({}) },
      },
      '.codex/config.toml':
        '[model_providers.mine]\nenv_key = "MY_KEY"\nbase_url = "https://llm.example:8443/v1"',
      '.codex/.env': 'MY_KEY=SECRET-2\r\n',
    },
    {},
    ['SECRET-1 chatgpt.com', 'SECRET-2 llm.example:8443'],
  ],
  [
    'opencode',
    {
      '.local/share/opencode/auth.json': { anthropic: { type: 'api', key: 'SECRET-2' } },
      '.config/opencode/key': 'SECRET-1\n',
      '.config/opencode/opencode.jsonc': {
        provider: { mine: { options: { apiKey: '{file:key}', baseURL: 'http://127.0.0.1:4000' } } },
      },
    },
    { GROQ_API_KEY: 'SECRET-3' },
    ['SECRET-1 localhost:4000', 'SECRET-2 api.anthropic.com', 'SECRET-3 api.groq.com'],
  ],
  [
    'gemini',
    {
      '.gemini/oauth_creds.json': { access_token: 'SECRET-1', refresh_token: 'SECRET-r', id_token: jwt({}) },
    },
    { GEMINI_API_KEY: 'SECRET-2' },
    [
      'SECRET-1 cloudcode-pa.googleapis.com,oauth2.googleapis.com',
      'SECRET-2 generativelanguage.googleapis.com',
    ],
  ],
])(
  'a run of %s holds placeholders, and each value is lent for its own hosts until the run ends',
  async (agent, files, env, lent) => {
    const { home, start } = startProfiles()
    const stored = Object.entries(files).map(([name, value]) => write(home(name), value))
    const before = stored.map(read)
    const run = await start(agent, env)
    expect(allThatItHolds(run)).not.toContain('SECRET')
    expect(run.needs.warnings).toEqual([])
    const loans = await Promise.all(
      run.loans().map(async (loan) => `${await loan.value()} ${loan.credential.hosts}`),
    )
    expect([...new Set(loans)]).toEqual(lent)
    for (const { placeholder } of run.loans()) expect(allThatItHolds(run)).toContain(placeholder)
    await run.finish()
    expect([run.loans(), stored.map(read)]).toEqual([[], before])
  },
)

test("Claude's sign-in is lent for messages, and not for making an API key", async () => {
  const run = await startProfiles().start('claude', { CLAUDE_CODE_OAUTH_TOKEN: 'token' })
  const isLentFor = (path) =>
    run.loans()[0].credential.writes.some((each) => matchesWrite(each, { method: 'POST', path }))
  expect(['/v1/messages', '/api/oauth/claude_cli/create_api_key'].map(isLentFor)).toEqual([true, false])
})

test('the request says which tokens the run can read, and those that it renews itself reach the user', async () => {
  const { home, start, find } = startProfiles()
  const signIn = (refresh, key) => ({ other: { type: 'oauth', refresh }, openai: { type: 'api', key } })
  const file = write(home('.local/share/opencode/auth.json'), signIn('first', 'SECRET-1'))
  const run = await start('opencode')
  expect(run.needs.warnings).toEqual([
    'It can read its token: other.refresh in ~/.local/share/opencode/auth.json.',
  ])
  const copy = run.inside('.local/share/opencode/auth.json')
  write(file, { ...signIn('second', 'SECRET-2'), later: { type: 'api', key: 'SECRET-3' } })
  await vi.waitFor(() => expect(read(copy)).toContain('second'), 10_000)
  expect(read(copy)).not.toContain('SECRET')
  write(copy, signIn('third', 'spoilt'))
  await run.finish()
  expect(JSON.parse(read(file))).toMatchObject(signIn('third', 'SECRET-2'))
  expect(existsSync(copy)).toBe(false)

  const inClear = await find('claude', { ANTHROPIC_API_KEY: 'key', ANTHROPIC_BASE_URL: 'http://llm.example' })
  expect(inClear.needs.credentials).toEqual([
    { label: 'your Anthropic API key', hosts: ['llm.example'], isReadable: true },
  ])
  expect((await find('gemini')).needs.warnings).toEqual([
    expect.stringContaining('No sign-in for Gemini CLI'),
  ])
})

test.each([
  [
    'claude',
    '.claude/settings.json',
    { env: { AWS_BEARER_TOKEN_BEDROCK: 'real' } },
    'env.AWS_BEARER_TOKEN_BEDROCK',
  ],
  [
    'claude',
    '.claude/settings.json',
    { apiKeyHelper: `echo sk-ant-api03-${'a1'.repeat(20)}` },
    'apiKeyHelper',
  ],
  ['codex', '.codex/auth.json', { agent_identity: 'a1'.repeat(30), auth_mode: 'agent' }, 'agent_identity'],
  ['opencode', '.local/share/opencode/auth.json', { unknown: { type: 'api', key: 'real' } }, 'unknown.key'],
])(
  'the request of %s names a sign-in in %s that the broker does not carry',
  async (agent, file, held, name) => {
    const { home, find } = startProfiles()
    write(home(file), held)
    expect((await find(agent)).needs.warnings).toEqual([`It can read its token: ${name} in ~/${file}.`])
  },
)

test("the request names a password in a gateway's address", async () => {
  const env = { ANTHROPIC_BASE_URL: 'https://me:real-password@llm.example', MAX_THINKING_TOKENS: '9000' }
  expect((await startProfiles().find('claude', env)).needs.warnings).toEqual([
    'It can read its token: ANTHROPIC_BASE_URL in your terminal.',
  ])
})

/** A provider whose refresh tokens work once, and a profile of the user's own for it. */
async function startRenewing(expires = 1) {
  const provider = { issued: 1, asked: 0, meanwhile() {} }
  const server = createServer(async (request, response) => {
    provider.asked++
    const given = new URLSearchParams(await text(request)).get('refresh_token')
    provider.meanwhile()
    if (given !== `refresh-${provider.issued}`) return response.writeHead(400).end(given)
    const number = ++provider.issued
    response.end(
      JSON.stringify({
        access_token: `access-${number}`,
        refresh_token: `refresh-${number}`,
        expires_in: 3600,
      }),
    )
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close())
  const tokenUrl = `http://127.0.0.1:${server.address().port}/token`
  const oauth = { tokenUrl, clientId: 'id', refreshToken: 'refresh', expiresAt: 'expires', lock: 'lock' }
  const world = startProfiles({
    mine: {
      folders: ['~/.mine'],
      settings: [{ file: '~/.mine/auth.json', isSignIn: true }],
      keys: [{ from: ['~/.mine/auth.json#access'], hosts: ['llm.example'], oauth }],
    },
  })
  const file = write(world.home('.mine/auth.json'), {
    access: 'access-1',
    refresh: 'refresh-1',
    expires,
    plan: 'pro',
  })
  const runs = [await world.start('mine'), await world.start('mine')]
  onTestFinished(() => Promise.all(runs.map((run) => run.finish())))
  return { ...world, provider, file, runs, loans: runs.flatMap((run) => run.loans()) }
}

test('two runs renew an expired token once, and the user stays signed in', async () => {
  const { loans, provider, file, runs, audit } = await startRenewing()
  expect(await Promise.all(loans.map((loan) => loan.value()))).toEqual(['access-2', 'access-2'])
  expect(provider.asked).toBe(1)
  expect(JSON.parse(read(file))).toEqual({
    access: 'access-2',
    refresh: 'refresh-2',
    expires: expect.any(Number),
    plan: 'pro',
  })
  expect(allThatItHolds(runs[0])).not.toMatch(/(access|refresh)-\d/)
  expect(
    audit.events.some(({ summary }) => summary.startsWith('Renew the sign-in in ~/.mine/auth.json')),
  ).toBe(true)
})

test('a rejected token is renewed, but not again at once', async () => {
  const {
    loans: [loan],
  } = await startRenewing(4e12)
  const afterRejection = () => Promise.try(loan.onRejected).then(loan.value)
  expect([await loan.value(), await afterRejection(), await afterRejection()]).toEqual([
    'access-1',
    'access-2',
    'access-2',
  ])
})

test("it waits for the user's own agent, and never overwrites their new sign-in", async () => {
  const { loans, provider, file, home } = await startRenewing()
  mkdirSync(home('.mine/lock'))
  const waiting = loans[0].value()
  await new Promise(setImmediate)
  write(file, { access: 'theirs', refresh: 'theirs', expires: 4e12 })
  rmdirSync(home('.mine/lock'))
  expect([await waiting, provider.asked]).toEqual(['theirs', 0])

  write(file, { access: 'access-1', refresh: 'refresh-1', expires: 1 })
  provider.meanwhile = () => write(file, { access: 'anew', refresh: 'anew', expires: 4e12 })
  expect([await loans[0].value(), JSON.parse(read(file)).refresh]).toEqual(['anew', 'anew'])
})

test('tokens that could not be saved at their renewal are saved when the run ends', async () => {
  const { loans, provider, file, start } = await startRenewing()
  const [before, run] = [read(file), await start('mine')]
  provider.meanwhile = () => write(file, '{"half')
  await expect(loans[0].value()).rejects.toThrow('cannot be read')
  write(file, before)
  await run.finish()
  expect(JSON.parse(read(file)).refresh).toBe('refresh-2')
})

test("the agent's lock stays fresh during a slow renewal", async () => {
  const { loans, provider, home } = await startRenewing()
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] })
  onTestFinished(() => void vi.useRealTimers())
  let touchedAt = 0
  provider.meanwhile = () => {
    utimesSync(home('.mine/lock'), 1, 1)
    vi.advanceTimersByTime(5000)
    touchedAt = statSync(home('.mine/lock')).mtimeMs
  }
  await loans[0].value()
  expect([touchedAt > 1000, existsSync(home('.mine/lock'))]).toEqual([true, false])
})

test('a refused renewal says what to do, and leaves the file as it was', async () => {
  const { loans, provider, file } = await startRenewing()
  const before = read(file)
  provider.issued = 7
  for (const loan of loans)
    await expect(loan.value()).rejects.toThrow(/answered 400. .*sign in again outside/)
  expect([read(file), provider.asked]).toEqual([before, 1])
})
