import { execFileSync } from 'node:child_process'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { editConfig, parseConfig } from './git-config.ts'
import { harmlessEdits } from './harmless.ts'
import { editsBetween } from './items.ts'

function asGitReads(text) {
  const options = { input: Buffer.from(text, 'latin1'), env: { PATH: process.env.PATH }, cwd: '/' }
  const listed = execFileSync('git', ['config', '-f', '-', '-lz'], options).toString('latin1')
  const settings = new Map()
  for (const entry of listed.split('\0').slice(0, -1)) {
    const [, key, value = null] = /^([^\n]*)(?:\n(.*))?$/s.exec(entry)
    settings.set(key, [...(settings.get(key) ?? []), value])
  }
  return settings
}

test.for([
  '\xEF\xBB\xBF[Core]\r\n\tBare = false ; why\r\n\tflag\r\n',
  '[a "Sub.\\"x\\\\"] b = " c # d " e\\\n  f\\n\n[a.Old]\nb =\nb = caf\xE9',
  '# [hidden]\n[a]\nb = "[c]" # [d]\n[e][f]g=h',
])('%j is read as git reads it', (text) => {
  expect(parseConfig(text)).toEqual(asGitReads(text))
})

test.for(['[a\n', '[a]\nb = "c\n', '[a]\nb = \\q\n', '[a]\nb c\n', '[a]\nb = \0'])(
  '%j is refused',
  (text) => {
    expect(parseConfig(text)).toBeNull()
  },
)

test('no name or value that is written can be read by git as another setting', async () => {
  const text = (chars) => fc.string({ unit: fc.constantFrom(...chars), maxLength: 8 })
  const key = text('a."\\[] #\r').map((subsection) => `branch.${subsection}.merge`)
  const values = fc.array(fc.option(text('a"\\[]#; =\n\r\t\b\v\f\xE9')), { minLength: 1, maxLength: 2 })
  const settings = new Map(await fc.sample(fc.tuple(key, values), { seed: 1, numRuns: 500 }))
  expect(asGitReads(editConfig('', settings))).toEqual(settings)
})

test('an edit keeps comments and order, and drops a section that it empties', () => {
  const edits = new Map([
    ['a.one', ['new']],
    ['a.three', ['3']],
    ['b.gone', null],
    ['c.x.y', [null]],
  ])
  expect(editConfig('# top\n[a]\n  one = 1\n  two = 2 # kept\n[b]\n  gone = 1', edits)).toBe(
    '# top\n[a]\n\tone = new\n  two = 2 # kept\n\tthree = 3\n[c "x"]\n\ty\n',
  )
})

const remote = (url, name = 'new', fetch = `+refs/heads/*:refs/remotes/${name}/*`) =>
  `[remote "${name}"]\nurl = ${url}\nfetch = ${fetch}\n`
const tracking = (name, to) => `[branch "${name}"]\nremote = ${to}\nmerge = refs/heads/main\n`
const REAL = remote('https://example.com/a', 'origin') + tracking('main', 'origin')

function copied(text) {
  const real = parseConfig(REAL)
  const repository = { gitFolder: '/nonexistent', isNew: false }
  return [...harmlessEdits(real, editsBetween(real, parseConfig(text)), repository).keys()]
}

test.for([
  'https://example.com:8443/a/b.git',
  'git@example.com:a/b.git',
  'ssh://git@example.com:22/a',
  'work:a',
])('a new remote at %s is copied, without its other settings', (url) => {
  expect(copied(`${REAL}${remote(url)}uploadpack = x\npushurl = .`)).toEqual([
    'remote.new.url',
    'remote.new.fetch',
  ])
})

test.for([
  ...[
    '../other',
    '/tmp/a:b',
    'file:///a',
    'ext::sh',
    'helper://a/b',
    'http://example.com/a',
    '-oProxy=x:a',
  ].map((url) => remote(url)),
  ...['ssh://-oProxy/a', 'localhost:a', 'me@127.0.0.1:a', 'https://me:token@example.com/a'].map((url) =>
    remote(url),
  ),
  remote('https://example.com/a', 'new', '+refs/heads/*:refs/heads/*'),
  remote('https://example.com/a', '../path'),
  `${remote('https://example.com/a')}url = ../other`,
  '[remote "origin"]\nurl = https://example.com/b',
  ...['../other', '.', 'unknown'].map((to) => tracking('topic', to)),
  '[branch "main"]\nmerge = refs/heads/other',
  '[branch "topic"]\npushRemote = ../other',
  '[submodule "a"]\nurl = ../other\nupdate = !x',
  '[core]\nbare = true\nworktree = /',
])('%j is held', (added) => {
  expect(copied(REAL + added)).toEqual([])
})

test('a renamed branch takes along only the values that the user had', () => {
  const renamed = `${remote('https://example.com/a', 'origin')}${tracking('next', 'origin')}pushRemote = ..`
  expect(copied(renamed)).toEqual(
    ['main.remote', 'main.merge', 'next.remote', 'next.merge'].map((key) => `branch.${key}`),
  )
})
