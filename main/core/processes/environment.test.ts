import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { sandboxWorld } from '../confinement/world.fixture.ts'
import { dispatcherFor } from '../gate/user-commands.fixture.ts'
import { findPaths } from '../host/paths.ts'
import { mergePaths } from './environment.ts'
import { APP_OWNER } from './processes.ts'

function withProfile(profile, env) {
  const home = mkdtempSync(join(tmpdir(), 'drawbridge-'))
  writeFileSync(join(home, '.profile'), profile)
  const world = sandboxWorld({ paths: findPaths(home, join(import.meta.dirname, '../../..')), env })
  onTestFinished(async () => {
    await world.close()
    rmSync(home, { recursive: true })
  })
  return world
}

test("commands find the login shell's tools from a bare PATH, and the profile runs once", async () => {
  const world = withProfile('echo Welcome; echo ran >> ~/runs; PATH=~/sdk/bin:$PATH', {
    PATH: '/usr/bin:/bin',
  })
  world.write('sdk/bin/tool', '#!/bin/sh\ncat ~/sdk/lib/data', 0o755)
  world.write('sdk/lib/data', 'found')
  world.write('sdk/notes', 'private')
  expect((await world.run('tool')).output).toBe('found')
  expect((await world.inside('tool; cat ~/sdk/notes 2>/dev/null')).output).toBe('found')
  expect(world.read('runs')).toBe('ran\n')
})

test('a child gets the base and the allowed names, and nothing else of the app or the profile', async () => {
  const own = { APP_TOKEN: 'a', APP_WANTED: 'b', DISPLAY: ':77', NODE_OPTIONS: '-x', SSH_AUTH_SOCK: '/none' }
  const world = withProfile('export PROFILE_TOKEN=c PROFILE_WANTED="d\ne"', own)
  world.settings.current.allowlist.env = ['APP_WANTED', 'PROFILE_WANTED', 'UNSET', 'constructor']
  const namesIn = async (order) => {
    const { output } = await world.run('', { argv: ['env', '-0'], ...order })
    return output
      .split('\0')
      .filter(Boolean)
      .map((entry) => entry.split('=')[0])
      .sort()
  }
  const base = ['HOME', 'LANG', 'LOGNAME', 'PATH', 'SHELL', 'USER']
  const passed = [...base, 'APP_WANTED', 'PROFILE_WANTED'].sort()
  expect(await namesIn({ confinement: world.confinement })).toEqual(passed)
  expect(await namesIn({})).toEqual([...passed, 'DISPLAY', 'SSH_AUTH_SOCK'].sort())
  expect(await namesIn({ owner: APP_OWNER })).toEqual(base)
  expect((await world.inside('echo "$APP_WANTED$PROFILE_WANTED"')).output).toBe('bd\ne\n')

  expect((await dispatcherFor(world.view)('environment.names', undefined)).value).toEqual({
    passed,
    unconfinedOnly: ['DISPLAY', 'SSH_AUTH_SOCK'],
    withheld: expect.arrayContaining(['APP_TOKEN', 'PROFILE_TOKEN']),
  })
})

test("the app's helpers never run a program from a folder that an agent can write", async () => {
  const world = withProfile('PATH=~/code/shop/bin:$PATH', {})
  world.settings.folders = [world.shop]
  world.write('code/shop/bin/uname', '#!/bin/sh\necho planted', 0o755)
  expect((await world.inside('uname')).output).toBe('planted\n')
  expect(String((await world.processes.capture(['uname'], { cwd: '/' })).stdout)).not.toContain('planted')
})

test('a profile that gives no answer is shown, and commands still run', async () => {
  const world = withProfile('exit 1', {})
  expect((await world.run('echo ok')).output).toBe('ok\n')
  expect(world.health.list()).toContainEqual(expect.objectContaining({ id: 'login-shell', state: 'warning' }))
})

test("PATH has the login shell's entries, then the app's, then the system's, and none in a project", () => {
  const merged = mergePaths('/nvm/bin:.:/usr/bin::/last', '/shop/node_modules/.bin:/chosen/bin:/bin')
  expect(merged).toBe(
    '/nvm/bin:/chosen/bin:/usr/bin:/last:/usr/local/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin',
  )
})
