import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import project from '../../../package.json' with { type: 'json' }
import { ensureDesktopEntry } from './desktop-entry.ts'

function machine() {
  const home = mkdtempSync(join(tmpdir(), 'home-'))
  onTestFinished(() => rmSync(home, { recursive: true }))
  const system = join(home, 'system')
  mkdirSync(join(system, 'applications'), { recursive: true })
  const entry = join(home, '.local/share/applications', project.desktopName)
  return { home, system, entry, env: { XDG_DATA_DIRS: system } }
}

test("the app's desktop name is in reverse-DNS form, and an install without an entry gets the user's own", () => {
  const { home, entry, env } = machine()
  expect(project.desktopName).toMatch(/^\w+(\.\w+){2,}\.desktop$/)
  ensureDesktopEntry({ home, cli: '/opt/100% $mine/drawbridge' }, env)
  expect(readFileSync(entry, 'utf8')).toContain('Exec="/opt/100%% \\\\$mine/drawbridge"\n')
})

test("the system's entry is not shadowed", () => {
  const { home, system, entry, env } = machine()
  writeFileSync(join(system, 'applications', project.desktopName), '')
  ensureDesktopEntry({ home, cli: '/usr/bin/drawbridge' }, env)
  expect(existsSync(entry)).toBe(false)
})
