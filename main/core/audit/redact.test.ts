import { readFileSync } from 'node:fs'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { scratchHome } from './audit.fixture.ts'
import { cleanDetail, cleanText, redact } from './redact.ts'

const SECRET = 'Zq7xW2mK9vB4nR8tY5uJ3hG6fD1sA0pLe4Cw'

test.each([
  ['export TOKEN=§', 'export TOKEN=#'],
  ['export GITHUB_TOKEN="§ §"; npm test', 'export GITHUB_TOKEN="#"; npm test'],
  ["PGPASSWORD='§&§' psql", "PGPASSWORD='#' psql"],
  ['DB_PASS="a\\"§" x', 'DB_PASS="#" x'],
  ['AWS_SECRET_ACCESS_KEY=§/+§ aws s3 ls', 'AWS_SECRET_ACCESS_KEY=# aws s3 ls'],
  ['AWS_SECRET_ACCESS_KEY=//§ aws', 'AWS_SECRET_ACCESS_KEY=# aws'],
  ['SECRET_KEY_BASE=§ rails s', 'SECRET_KEY_BASE=# rails s'],
  ["curl -H 'Authorization: Bearer §' https://a.test", "curl -H 'Authorization: Bearer #' https://a.test"],
  ['curl -H "authorization: Basic §==" x', 'curl -H "authorization: Basic #" x'],
  ["curl -H 'X-Api-Key: §' x", "curl -H 'X-Api-Key: #' x"],
  ["curl -H 'Cookie: a=§; b=§' x", "curl -H 'Cookie: #' x"],
  ['curl -u me:§ x', 'curl -u me:# x'],
  ['git clone https://user:§@a.test/x.git', 'git clone https://user:#@a.test/x.git'],
  ['git clone https://§@a.test/x.git', 'git clone https://#@a.test/x.git'],
  ['psql postgres://me:§@§@db/x', 'psql postgres://me:#@db/x'],
  ['run git clone https://user:§…', 'run git clone https://user:#…'],
  ['open https://a.test/?access_token=§&page=2', 'open https://a.test/?access_token=#&page=2'],
  ['tool --password § --api-key=§ go', 'tool --password # --api-key=# go'],
  ['mysql -u root -p§ shop', 'mysql -u root -p# shop'],
  ['sshpass -p § ssh a', 'sshpass -p # ssh a'],
  ['npm config set //r.test/:_authToken §', 'npm config set //r.test/:_authToken #'],
  [`curl -d '{"password": "§", "a": 1}'`, `curl -d '{"password": "#", "a": 1}'`],
  ['curl -d "{\\"apiKey\\":\\"§\\",\\"a\\":1}"', 'curl -d "{\\"apiKey\\":\\"#\\",\\"a\\":1}"'],
  [
    'echo § | docker login -u me --password-stdin r.test',
    'echo # | docker login -u me --password-stdin r.test',
  ],
  [
    "printf '%s' '§ §' | helm registry login --password-stdin",
    "printf '%s' '#' | helm registry login --password-stdin",
  ],
  ['echo -n "§"|gh auth login --with-token', 'echo -n "#"|gh auth login --with-token'],
  ['echo § | sudo -S make', 'echo # | sudo -S make'],
  ['echo § | npx wrangler secret put N', 'echo # | npx wrangler secret put N'],
  ['podman login r.test --password-stdin <<< "§"', 'podman login r.test --password-stdin <<< "#"'],
  ['gh secret set N --body § && ls', 'gh secret set N --body # && ls'],
  ['gh secret set N \\\n  --body §', 'gh secret set N \\\n  --body #'],
  [
    'echo § \\\n  | docker login \\\n  --password-stdin',
    'echo # \\\n  | docker login \\\n  --password-stdin',
  ],
  ["gh secret set N <<'EOF'\n§\nEOF", "gh secret set N <<'EOF'\n#\nEOF"],
  ['redis-cli AUTH §', 'redis-cli AUTH #'],
  ['gh secret set N -b"§"', 'gh secret set N -b"#"'],
  ['redis-cli -h db -a § ping', 'redis-cli -h db -a # ping'],
  ['mongosh -u me -p § shop', 'mongosh -u me -p # shop'],
  [
    'kubectl create secret generic a --from-literal=db=§',
    'kubectl create secret generic a --from-literal=db=#',
  ],
  ['curl "https://a.test/v1?key=§&q=1"', 'curl "https://a.test/v1?key=#&q=1"'],
  ['open https://a.test/back?state=1&code=§', 'open https://a.test/back?state=1&code=#'],
  ['client_secret: §', 'client_secret: #'],
  ['echo ghp_§ sk-ant-§ xoxb-§ npm_§ AIza§', 'echo # # # # #'],
  ['echo eyJ§.eyJ§.§ done', 'echo # done'],
  ['-----BEGIN RSA PRIVATE KEY-----\n§\n§==\n-----END', '-----BEGIN RSA PRIVATE KEY-----#-----END'],
])('the secret is taken out of %s', (text, expected) => {
  expect(redact(text.replaceAll('§', SECRET), [])).toBe(expected.replaceAll('#', '[redacted]'))
})

test.each([
  'git commit -m "Fix the token parser" --author=me',
  'cat src/token.ts:12 /etc/passwd',
  'curl http://localhost:3000/a@b max_tokens=100',
  'git checkout 48c9931f0c2a4d1e8b7a6c5d4e3f2a1b0c9d8e7f',
  'docker run -u 1000:1000 -p 80:80 task-runner-with-a-long-name',
  'curl -H "Authorization: Bearer $TOKEN" x',
  'TOKEN=$(rm -rf ~) go',
  'TOKEN="`rm -rf ~`" go',
  'echo "rm -rf build" | sh -s -- --password-stdin',
  'echo "$TOKEN" | docker login --password-stdin',
  'echo hello | grep login',
  'redis-cli ping; ls -a src',
  'redis-cli ping\nls -a src',
  'curl https://a.test/?keyword=cats',
  'PATH=/bin PWD=/tmp make',
])('%s stays as it is', (text) => {
  expect(redact(text, [])).toBe(text)
})

test('a command does not hide by posing as a secret', () => {
  expect(redact("echo 'TOKEN='x; rm -rf ~; echo ''", [])).toContain('rm -rf ~')
  expect(redact('TOKEN=x;rm -rf ~', [])).toContain('rm -rf ~')
  expect(redact('TOKEN="x$(rm -rf ~)"', [])).toContain('rm -rf ~')
})

test('secrets are taken out of fields, their names and lists of arguments', () => {
  const detail = {
    env: { API_KEY: SECRET },
    args: ['--token', SECRET, 'go'],
    [`ghp_${SECRET}`]: 1,
    key: 'Enter',
  }
  expect(JSON.parse(cleanDetail(detail, []))).toEqual({
    env: { API_KEY: '[redacted]' },
    args: ['--token', '[redacted]', 'go'],
    '[redacted]': 1,
    key: 'Enter',
  })
})

test('the standard input of a command is taken out only if the command reads a secret from it', () => {
  const stored = (command) => JSON.parse(cleanDetail({ plan: { command, stdin: SECRET } }, [])).plan.stdin
  expect(stored('docker login -u me --password-stdin')).toBe('[redacted]')
  expect(stored('sh; docker login --password-stdin')).toBe(SECRET)
})

test('no cut leaves a part of a secret, and both ends of a long text stay', async () => {
  await fc.assert(
    fc.property(fc.nat(1100), fc.nat(400), fc.constantFrom(0, 300_000), (before, after, middle) => {
      const url = `https://me:${SECRET}@a.test`
      const text = `first ${' '.repeat(before)}${url}${' '.repeat(middle)}${url}${' '.repeat(after)} last`
      const cleaned = cleanText(text, 1000, [])
      expect(cleaned).toMatch(/^first .* last$/)
      expect(cleaned).not.toMatch(/Zq|Cw/)
    }),
    { seed: 1, numRuns: 200 },
  )
})

test('a detail of any size or depth is stored small, with the fields beside the large one', () => {
  const loop = {
    plan: { touches: Array(50_000).fill({ path: 'x'.repeat(5000) }), kind: 'files' },
    change_id: 'c',
  }
  loop.self = loop
  const stored = cleanDetail(loop, [])
  expect(stored.length).toBeLessThan(600_000)
  expect(JSON.parse(stored)).toMatchObject({ plan: { kind: 'files' }, change_id: 'c' })
})

test('neither our own secret nor a recognised one reaches the file', async () => {
  const home = scratchHome()
  const { recorder, core, quit } = await home.start()
  core.keychain.secrets.add('our"own\\value')
  const text = `echo our"own\\value; export TOKEN=${SECRET}`
  recorder.record({ kind: 'call', summary: text, decidedBy: text, detail: { plan: { command: text } } })
  recorder.note({ kind: 'result', summary: text, client: { id: 'c', name: text }, tool: text })
  await quit()
  const file = readFileSync(home.paths.audit, 'latin1')
  expect(file).toContain('echo [redacted]; export TOKEN=[redacted]')
  expect(file).not.toMatch(new RegExp(`${SECRET}|own`))
})
