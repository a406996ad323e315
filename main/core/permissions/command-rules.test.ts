import { execFileSync } from 'node:child_process'
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { array, assert, constantFrom, property, sample } from 'fast-check'
import { expect, onTestFinished, test } from 'vitest'
import { matchRules, needsExactRule, proposeRules, warningFor } from './command-rules.ts'

const RULES = ['git status', 'npm test', 'grep', 'CI=1 npm run build', 'echo $HOME', 'git commit']

test.each([
  'git status',
  '  git   status --short ',
  `"git" 'status'`,
  'git status && npm test; git status | grep x &',
  'npm test 2>&1 >/dev/null',
  'grep -r "a; b" src/*.ts ~/x',
  "grep '$(literal)'",
  'CI=1 npm run build',
  'echo $HOME',
  "git commit -F - <<'END'\n$(text)\nEND",
  'git status # ; rm -rf x',
])('the rules cover %j', (command) => expect(matchRules(command, RULES)).not.toBeNull())

test.each([
  '',
  'git',
  'git statusx',
  'git -c core.pager=x status',
  './git status',
  'git status; rm x',
  'git status\nrm x',
  'git status | sh',
  'git status $(rm x)',
  'git status "`rm x`"',
  'git status <(rm x)',
  'git status $((a[$(rm x)]))',
  'git status ${x:=y}',
  'git status {a,$(rm x)}',
  'git status > file',
  'git status >& file',
  'git status < file',
  'git status >/dev/null$x',
  'git status $FLAGS',
  'PATH=. git status',
  'PATH=.; git status',
  'CI=2 npm run build',
  'echo $HOME $SECRET',
  "echo '$HOME'",
  'git commit -F - <<END\n$(rm x)\nEND',
  'git() { rm x; }; git status',
  '(git status)',
  'git status "unclosed',
  'git status &&',
  'git st*',
  `git status ${'$('.repeat(5000)}`,
  `git status ${'x'.repeat(20_000)}`,
])('the rules do not cover command %#', (command) => expect(matchRules(command, RULES)).toBeNull())

test.each([
  ['npm run build -- --watch', ['npm run build']],
  ['git log -n 3 | head -1', ['git log', 'head']],
  ['git status && cargo test --all', ['cargo test']],
  ['gh repo view --web', ['gh repo view']],
  ['docker volume ls', ['docker volume ls']],
  ['python3 tools/lint.py src', ['python3 tools/lint.py src']],
  ['npm exec cowsay', ['npm exec cowsay']],
  ['ls $DIR -l', ['ls $DIR']],
  ['ls > out', []],
])('"Always allow" for %j proposes %j', (command, rules) =>
  expect(proposeRules(command, RULES)).toEqual(rules),
)

test.each([
  'rm -rf build',
  '/bin/rm build',
  'npm test && mv a b',
  'ls | xargs shred',
  'npx rimraf dist',
  'git -C shop clean -fd dist',
  'timeout 9 git push origin topic',
  'git checkout topic',
  'docker rm web',
  'find . -name "*.o"',
  "python3 - <<'END'\nprint(1)\nEND",
])('%j gets no prefix rule', (command) => expect(needsExactRule(command, RULES)).toBe(true))

test.each(['npm install', 'git log', 'echo rm', 'python3 lint.py', 'git commit -m delete; ls'])(
  '%j can have a prefix rule',
  (command) => expect(needsExactRule(command, RULES)).toBe(false),
)

test('a rule that allows anything, or nothing, has a warning', () => {
  for (const rule of ['bash', '/usr/bin/python3', 'npx', 'sh -c', 'env', 'npm exec', 'git'])
    expect(warningFor(rule)).toMatch(/any program/)
  expect(warningFor('node build.js')).toMatch(/able to change/)
  expect(warningFor('rm -rf build')).toMatch(/further arguments/)
  expect(warningFor('a && b')).toMatch(/never match/)
  expect(warningFor('npm\u00a0test')).toMatch(/special space/)
  expect(warningFor('npm test')).toBeNull()
})

const PIECES = [
  'ok',
  'ok',
  ' ok ',
  'bad',
  ' bad ',
  ' ',
  ' ',
  ';',
  '&&',
  '||',
  '|',
  '\n',
  '"',
  "'",
  '`',
  '$(',
  ')',
  '(',
  '{',
  '}',
  '[',
  ']',
  '\\',
  '#',
  '$',
  '>',
  '<',
  '<<',
  '<<<',
  '2>&1',
  '=',
  ',',
  '!',
  '*',
  '\r',
  '\t',
]
const commands = array(constantFrom(...PIECES), { maxLength: 8 }).map((pieces) => `ok ${pieces.join('')}`)

test('whatever a rule covers makes real bash run that program alone, and write no file', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'rules-'))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  const covered = [...new Set(await sample(commands, { seed: 7, numRuns: 12_000 }))].filter((command) =>
    matchRules(command, ['ok']),
  )
  expect(covered.length).toBeGreaterThan(500)
  writeFileSync(join(folder, 'commands'), covered.map((command) => `${command}\0`).join(''))
  const script = `
    ok() { :; }
    command_not_found_handle() { printf '%q ran %q\\n' "$line" "$1" >> ../strays; }
    mkdir work; cd work; : > ../strays; PATH=/nonexistent
    while IFS= read -r -d '' line <&9; do eval "$line" </dev/null; done 9< ../commands
    shopt -s nullglob dotglob; for file in *; do echo "wrote $file" >> ../strays; done`
  execFileSync('bash', ['-c', script], { cwd: folder, env: { PATH: '/usr/bin:/bin' }, stdio: 'ignore' })
  expect(readFileSync(join(folder, 'strays'), 'utf8')).toBe('')
})

test('proposed rules always cover the command that they were proposed for', async () => {
  const covers = (command) => {
    const rules = proposeRules(command, [])
    return rules.length === 0 || matchRules(command, rules) !== null
  }
  await assert(property(commands, covers), { seed: 7, numRuns: 2000 })
})
