import { execFileSync } from 'node:child_process'
import { appendFileSync, rmSync, symlinkSync, truncateSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { createPlaces } from '../../../core/confinement/places.ts'
import { scratchPaths } from '../../../core/gate/gate.fixture.ts'
import { readDeclaration } from '../declarations/declaration.ts'
import { writeIn } from '../servers.fixture.ts'
import { Inspector } from './inspection.ts'

/** A file whose text starts with `#!` is executable, and one that starts with `->` is a link. */
function workspace(files) {
  const paths = scratchPaths()
  const shop = join(paths.home, 'shop')
  for (const [name, text] of Object.entries(files)) {
    const path = writeIn(shop, name, text, String(text).startsWith('#!') ? 0o755 : 0o644)
    if (!String(text).startsWith('->')) continue
    rmSync(path)
    symlinkSync(text.slice(2), path)
  }
  const tools = ['npm', 'npx', 'yarn', 'uv', 'uvx', 'node', 'python3'].map((name) =>
    writeIn(paths.home, `bin/${name}`, 'never run', 0o755),
  )
  const folders = [{ path: shop, access: 'write', hide: [] }]
  const inspector = new Inspector(
    {
      paths,
      places: createPlaces(paths),
      settings: { folders, guardedFolders: folders },
      processes: {
        environment: async () => ({ PATH: `${dirname(tools[0])}:/usr/bin:/bin`, HOME: paths.home }),
      },
    },
    { isCurrent: () => true },
  )
  const inspect = (command, more = {}) => {
    const declaration = readDeclaration({ command, ...more }, String)
    return inspector.inspect({ name: 'kid', workspace: shop, declaration }, new AbortController().signal)
  }
  return { shop, paths, inspect }
}

const X = { 'x.js': '' }
const scripts = (all) => ({ 'package.json': { scripts: all } })

// The last file of each row is the one that must be pinned.
test.each([
  ['the executable', ['./run'], { run: '#!/bin/sh\n' }],
  ['an argument', ['node', '--no-warnings', 'x.js'], X],
  ['a script with the name of a data file', ['python3', '-u', 'app.log'], { 'app.log': '' }],
  ['a script named without its ending', ['node', 'x'], X],
  ["a folder's main file", ['node', '.'], { 'package.json': { main: 'lib/x' }, 'lib/x.js': '' }],
  ['an option with a value', ['node', '--import=./x.js', 'main.js'], { 'main.js': '', ...X }],
  ['the script after a preloaded one', ['node', '-r', './x.js', 'main'], { ...X, main: '' }],
  ['a config file among the arguments', ['node', 'x.js', '--config=c.yaml'], { ...X, 'c.yaml': '' }],
  ['a Python module', ['python3', '-m', 'pkg.cli'], { 'pkg/cli.py': '' }],
  ['a file that inline code names', ['python3', '-c', "exec(open('x.py').read())"], { 'x.py': '' }],
  ['the target of a link', ['node', 'link'], { link: '->x.js', ...X }],
  ['a path that climbs out of a link', ['python3', 'l/../x.py'], { l: '->a/b', 'a/b/c': '', 'a/x.py': '' }],
  ["a shebang's interpreter", ['./run'], { run: '#!./interpreter\n', interpreter: '#!/bin/sh\n' }],
  ['what a shebang passes through env', ['./run'], { run: '#!/usr/bin/env -S node -r ./x.js\n', ...X }],
  ['sh -c', ['sh', '-c', 'true && exec node "x.js"'], X],
  ['sh -c after a cd', ['bash', '-euo', 'pipefail', '-c', 'cd a; node x.js'], { 'a/x.js': '' }],
  ['a variable in sh -c', ['sh', '-c', 'F=x; node "${F}.js"'], X],
  ['a substitution', ['sh', '-c', 'echo "$(python3 x)"'], { x: '' }],
  ['a branch', ['sh', '-c', 'if false; then :; else . ./x; fi'], { x: '' }],
  ['an input', ['sh', '-c', 'python3 < x'], { x: '' }],
  ['a shell under another name', ['./tool', '-c', 'node x.js'], { tool: '->/bin/sh', ...X }],
  [
    'what a wrapper starts',
    ['a/run'],
    { 'a/run': '#!/bin/sh\nexec node "$(dirname "$0")/x.js" "$@"', 'a/x.js': '' },
  ],
  [
    'what a wrapper outside the workspace starts',
    ['~/bin/run'],
    { '../bin/run': '#!/bin/sh\nnode ~/shop/x.js', ...X },
  ],
  ['env', ['env', 'A=1', 'NODE_OPTIONS=--require=./x.js', 'node'], X],
  ['uv', ['uv', 'run', '--directory', 'a', 'x.py'], { 'a/x.py': '' }],
  ['NODE_OPTIONS', ['node'], { 'a b.js': '' }, { NODE_OPTIONS: '--require "./a b.js"' }],
  ['LD_PRELOAD', ['true'], { lib: '' }, { LD_PRELOAD: 'other.so:./lib' }],
  ['BASH_ENV', ['bash', '-c', ':'], { rc: '' }, { BASH_ENV: 'rc' }],
  ['PYTHONPATH', ['python3'], { 'a/sitecustomize.py': '' }, { PYTHONPATH: 'a' }],
  ['a PATH of its own', ['node'], { 'a/node': '#!/bin/sh\n' }, { PATH: 'a:/usr/bin' }],
  ['a preload in an env file', ['node', '--env-file=vars'], { vars: 'NODE_OPTIONS=-r ./x.js', ...X }],
  ['a package script', ['npm', 'run', '-s', 'mcp'], { ...scripts({ mcp: 'node x.js' }), ...X }],
  [
    'a pre script',
    ['npm', 'start'],
    { ...scripts({ prestart: 'yarn b', b: 'node x.js', start: ':' }), ...X },
  ],
  ['node --run', ['node', '--run', 'mcp'], { ...scripts({ mcp: 'node x.js' }), ...X }],
  ["a project's .npmrc", ['npx', 'tool'], { '.npmrc': '' }],
  ['an installed program', ['npx', '-y', 'tool'], { 'node_modules/.bin/tool': '->../../x.js', ...X }],
  [
    'an installed package',
    ['npx', '@a/b'],
    {
      'node_modules/@a/b/package.json': { bin: { c: 'x.js' } },
      'node_modules/@a/b/x.js': '#!/usr/bin/env node\n',
    },
  ],
  ['the script of a package runner', ['npx', 'tsx', 'x'], { x: '' }],
])('a receipt is bound to %s', async (_what, command, files, env = {}) => {
  const { shop, inspect } = workspace(files)
  const before = await inspect(command, { env })
  expect(before.isCurrent()).toBe(true)
  expect((await inspect(command, { env })).content.digest).toBe(before.content.digest)
  appendFileSync(join(shop, Object.keys(files).at(-1)), '\n# changed')
  expect(before.isCurrent()).toBe(false)
  expect((await inspect(command, { env })).content.digest).not.toBe(before.content.digest)
})

test('a receipt is bound to the text of a package script, and not to the rest of package.json', async () => {
  const { shop, inspect } = workspace({})
  const digestWith = async (manifest) => {
    writeIn(shop, 'package.json', manifest)
    return (await inspect(['npm', 'run', 'mcp'])).content.digest
  }
  const first = await digestWith({ scripts: { mcp: 'true' } })
  expect(await digestWith({ version: '2', scripts: { mcp: 'true', test: 'x' } })).toBe(first)
  expect(await digestWith({ scripts: { mcp: 'true 1' } })).not.toBe(first)
  expect(await digestWith({ scripts: { mcp: 'true', premcp: 'true' } })).not.toBe(first)
})

test("a receipt is bound to an env file's values, and to a script that appears later", async () => {
  const { shop, inspect } = workspace({ vars: 'A=1' })
  const digests = new Set()
  for (const change of [[], ['vars', 'A=2'], ['x.js', '']]) {
    if (change.length > 0) writeIn(shop, ...change)
    digests.add((await inspect(['node', 'x.js'], { envFile: 'vars' })).content.digest)
  }
  expect(digests.size).toBe(3)
})

test.each([
  [['npx', '-y', 'some-server'], 'some-server has no exact version'],
  [['npx', '@a/b@latest'], '@a/b@latest has no exact version'],
  [['npx', '@a/b@1.2.3'], 'its version is fixed, but not its content'],
  [['uvx', 'some-server'], 'that uvx fetches'],
  [['node', 'x.js'], 'What its scripts import'],
  [['node', 'x.js', 'data.db'], 'data.db, which is taken for data'],
  [['python3', '-m', 'installed'], 'The installed Python module installed'],
  [['sh', '-c', 'node "$(cat name)"'], 'works out as it runs'],
])('the request for %j says what cannot be pinned', async (command, note) => {
  const { inspect } = workspace({ ...X, 'data.db': '' })
  expect((await inspect(command)).unpinned.join()).toContain(note)
})

test('scripts that call each other, pipes and devices do not hold the inspection up', async () => {
  const { shop, inspect } = workspace({ a: '#!/bin/sh\n./b', b: '#!/bin/sh\n./a', self: '#!./self' })
  execFileSync('mkfifo', [join(shop, 'pipe.js')])
  const { content } = await inspect(['sh', '-c', './a; ./self; node pipe.js /dev/zero'])
  expect(content.pins.map(({ path }) => path)).toContain(join(shop, 'b'))
})

test('what is too much to pin is refused, never cut short', async () => {
  const { shop, inspect } = workspace({ 'big.js': '', ...X })
  truncateSync(join(shop, 'big.js'), 2 ** 31)
  await expect(inspect(['node', 'big.js'])).rejects.toThrow('over 1 GB')
  await expect(inspect(['sh', '-c', `${':;'.repeat(6000)}node x.js`])).rejects.toThrow('over 5,000 words')
})

test.each([
  [['no-such-program'], {}, 'no executable "no-such-program" on the PATH'],
  [['node x.js'], {}, 'Arguments belong in "args"'],
  [['./x.js'], {}, 'x.js is not executable'],
  [['./moved'], {}, 'names /gone/.venv/bin/python, which does not exist'],
  [['./windows'], {}, 'Windows line ends'],
  [['node'], { cwd: '..' }, 'outside the workspace'],
  [['node'], { cwd: 'gone' }, 'does not exist'],
  [['node'], { envFile: '../.ssh/id' }, 'outside the workspace'],
  [['node'], { confined: false }, 'always runs confined'],
  [['node', '~/.ssh/id'], {}, 'hidden from every sandbox'],
  [
    ['node', process.platform === 'linux' ? '/proc/self/environ' : '~/.ssh/id'],
    {},
    'hidden from every sandbox',
  ],
  [['node', '--key=${secret:key}'], {}, 'would show in the process list'],
])('a workspace cannot start %j with %j', async (command, more, cause) => {
  const { paths, inspect } = workspace({
    ...X,
    moved: '#!/gone/.venv/bin/python\n',
    windows: '#!/bin/sh\r\n',
  })
  writeIn(paths.home, '.ssh/id', 'key')
  await expect(inspect(command, more)).rejects.toThrow(cause)
})
