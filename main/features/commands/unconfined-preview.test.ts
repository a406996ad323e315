// What the user reads before an unconfined command runs, through the real gate and sandbox.
import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { SHOP, startGate } from '../../core/gate/gate.fixture.ts'
import { startFiles } from '../files/start.ts'
import { startCommands } from './start.ts'

const ENV = { SHELL: '/bin/sh', PATH: `${dirname(process.execPath)}:/usr/bin:/bin` }
const SCRIPTS = { postinstall: 'node setup.js', lint: 'sh lint.sh', test: 'true' }

function start(options = {}) {
  const gate = startGate({ env: ENV, file: { ...SHOP, strictApprovals: false }, ...options })
  startFiles(gate)
  startCommands(gate)
  async function ask(command, tool = 'shell_exec') {
    const { text } = gate.call('a', tool, { command, unconfined: true })
    await expect.poll(() => gate.requests.count).toBe(1)
    const { blocks } = gate.requests.list()[0]
    const items = blocks.flatMap((block) => block.items ?? [])
    return { blocks, text, lines: items.map(({ text, warning }) => `${warning ? '! ' : ''}${text}`) }
  }
  async function listFor(command, tool) {
    const { lines, text } = await ask(command, tool)
    await gate.answer('deny')
    await text
    return lines
  }
  return { ...gate, ask, listFor }
}

async function startProject() {
  const gate = start()
  gate.pair('a')
  const write = (name, text, mode = 0o755) => {
    mkdirSync(dirname(join(gate.shop, name)), { recursive: true })
    writeFileSync(join(gate.shop, name), text, { mode })
  }
  const git = (...args) =>
    execFileSync('git', args, { cwd: gate.shop, env: { ...ENV, HOME: gate.paths.home } })
  git('init', '-q')
  write('package.json', `\uFEFF${JSON.stringify({ scripts: SCRIPTS })}`)
  write('.git/hooks/pre-push', '#!/bin/sh\nnpm run lint\n')
  write('.git/hooks/pre-commit', '#!/bin/sh\n')
  for (const name of ['setup.js', 'lint.sh']) write(name, '')
  // What is written in the last tick before a command counts as the command's.
  const written = Date.now()
  await expect.poll(() => Date.now()).toBeGreaterThan(written + 20)
  return { ...gate, write, git }
}

const LINT = 'Script "lint" of package.json: sh lint.sh'

test('it names the hooks and scripts of this command, and no others', async () => {
  const { listFor, write, git } = await startProject()
  expect(await listFor('git push')).toEqual(['Git hook .git/hooks/pre-push', LINT, 'File lint.sh'])
  expect(await listFor('cd / && git -C ~/shop commit setup.js', 'job_start')).toEqual([
    'Git hook .git/hooks/pre-commit',
  ])
  expect(await listFor('git my-alias', 'pty_start')).toContain('Git hook .git/hooks/pre-push')
  expect(await listFor('git status')).toEqual([])
  expect(await listFor('npm ci')).toEqual([
    'Script "postinstall" of package.json: node setup.js',
    'File setup.js',
  ])

  git('config', 'core.hooksPath', '.husky/_')
  write('.husky/_/post-merge', '#!/bin/sh\n')
  write('.husky/post-merge', 'npm test\n', 0o644)
  expect(await listFor('git merge topic')).toEqual([
    'Git hook .husky/_/post-merge',
    'Git hook .husky/post-merge',
    'Script "test" of package.json: true',
  ])
})

test("it flags what a command or a file tool changed, also after a restart, and not the user's edit", async () => {
  const gate = await startProject()
  await gate.call('a', 'shell_exec', { command: 'echo true > lint.sh; touch -d 2001-01-01 lint.sh' }).text
  await gate.call('a', 'fs_write', { path: join(gate.shop, 'setup.js'), content: '1' }).text
  const flagged = async ({ listFor }) => (await listFor('git push; npm i')).filter((line) => line[0] === '!')
  expect(await flagged(gate)).toEqual(['! File lint.sh', '! File setup.js'])

  await gate.stop()
  const again = start({ paths: gate.paths, key: { bytes: Buffer.alloc(32, 1), isNew: false }, file: null })
  gate.write('setup.js', '2')
  expect(await flagged(again)).toEqual(['! File lint.sh'])
})

test('a script that a client changes while the request waits does not run', async () => {
  const { ask, call, answer, shop } = await startProject()
  const { text } = await ask('sh lint.sh')
  await call('a', 'fs_write', { path: join(shop, 'lint.sh'), content: 'touch ran' }).text
  await answer('once')
  expect(await text).toMatch(/^conflict/)
  expect(existsSync(join(shop, 'ran'))).toBe(false)
})
