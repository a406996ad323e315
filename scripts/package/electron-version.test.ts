import { spawnSync } from 'node:child_process'
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import project from '../../package.json' with { type: 'json' }
import lock from '../../package-lock.json' with { type: 'json' }
import { ACCEPTED_VARIABLE, electronToPack } from './electron-version.mjs'

const pinned = project.devDependencies.electron

function electron(version) {
  const folder = mkdtempSync(join(tmpdir(), 'electron-'))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  if (version) writeFileSync(join(folder, 'version'), version)
  return { ELECTRON_OVERRIDE_DIST_PATH: folder }
}

test('package.json, which installs read, names one exact Electron', () => {
  expect(pinned).toBe(lock.packages['node_modules/electron'].version)
})

test('the pinned Electron is packed, and another only when it is named', () => {
  expect(electronToPack(electron(`v${pinned}\n`))).toEqual({ pinned, packed: pinned })
  const old = electron('30.0.1')
  expect(electronToPack({ ...old, [ACCEPTED_VARIABLE]: '30.0.1' })).toEqual({ pinned, packed: '30.0.1' })
  expect(() => electronToPack({ ...old, [ACCEPTED_VARIABLE]: '31.0.0' })).toThrow('--electron names 31.0.0')
  expect(() => electronToPack(electron(null))).toThrow('not an unpacked Electron')
})

test('the packer refuses another Electron before it writes anything', () => {
  const env = electron('30.0.1')
  const out = join(env.ELECTRON_OVERRIDE_DIST_PATH, 'out')
  const { status, stderr } = spawnSync(process.execPath, ['scripts/package.ts', '--out', out], {
    env: { ...env, HOME: env.ELECTRON_OVERRIDE_DIST_PATH },
    encoding: 'utf8',
  })
  expect(stderr).toContain(`holds Electron 30.0.1, but package.json pins ${pinned}`)
  expect([status, existsSync(out)]).toEqual([1, false])
})
