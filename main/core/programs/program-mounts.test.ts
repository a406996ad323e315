import { symlinkSync } from 'node:fs'
import { join, relative } from 'node:path'
import { expect, test } from 'vitest'
import { writeIn } from '../../features/servers/servers.fixture.ts'
import { createPlaces } from '../confinement/places.ts'
import { scratchPaths } from '../gate/gate.fixture.ts'
import { asSeenInside, filesOfProgram, mountsOfProgram } from './program-mounts.ts'

const ELF = '\x7fELF\0'

// ~/shop is writable, ~/docs is readable, and the run has a ~/.mine of its own.
test.each([
  ['a script alone', { 'a/x.js': '' }, ['a/x.js']],
  ['the project around a script', { 'a/b/x.js': '', 'a/package.json': '{}' }, ['a']],
  ['no project around a compiled program', { 'a/x': ELF, 'a/package.json': '{}' }, ['a/x']],
  ["a shebang's interpreter", { x: '#!~/n/bin/n', 'n/bin/n': ELF, 'n/lib/l': '' }, ['n', 'x']],
  [
    "nothing more of the agent's own folder",
    { '.mine/x.js': '', '.mine/package.json': '{}' },
    ['.mine/x.js'],
  ],
  ['nothing more of another allowed folder', { 'docs/x.js': '', 'docs/package.json': '{}' }, ['docs/x.js']],
  ['nothing that a writable script names', { 'shop/x': '#!/bin/sh\n. ~/diary', diary: '' }, []],
  [
    'nothing that a writable script behind a wrapper names',
    { x: '#!/bin/sh\n~/shop/y', 'shop/y': '#!/bin/sh\n. ~/diary', diary: '' },
    ['x'],
  ],
])('a run is shown %s', (_what, files, shown) => {
  const paths = scratchPaths()
  const { home } = paths
  const [command] = Object.entries(files).map(([name, text]) =>
    writeIn(home, name, text.replace('~', home), 0o755),
  )
  const folders = [
    { path: join(home, 'shop'), access: 'write', hide: [] },
    { path: join(home, 'docs'), access: 'read', hide: [] },
  ]
  const core = { paths, places: createPlaces(paths), settings: { guardedFolders: folders } }
  const found = filesOfProgram([command], { PATH: '/usr/bin:/bin' }, folders)
  const mounts = mountsOfProgram(found, [{ target: join(home, '.mine') }], core)
  expect(mounts.map(({ target }) => relative(home, target))).toEqual(shown)
})

test("a link is started by its target, except a venv's Python", () => {
  const { home } = scratchPaths()
  const [real, link] = [writeIn(home, 'venv/bin/real', ELF), join(home, 'venv/bin/python')]
  symlinkSync(real, link)
  expect(asSeenInside(link)).toBe(real)
  writeIn(home, 'venv/pyvenv.cfg', '')
  expect(asSeenInside(link)).toBe(link)
})
