import { mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, expect, test, vi } from 'vitest'
import { spellApp, warningForApp } from './app-entries.ts'

const home = realpathSync(mkdtempSync(join(tmpdir(), 'apps-')))
const paint = join(home, 'paint-2.10')
writeFileSync(paint, '\x7fELF', { mode: 0o755 })
writeFileSync(join(home, 'wrapper'), '#!/bin/sh\n', { mode: 0o755 })
symlinkSync('paint-2.10', join(home, 'paint'))
vi.stubEnv('PATH', home)
afterAll(() => rmSync(home, { recursive: true }))

test.each(['paint', '~/paint', 'paint-2.10'])(
  '%s is stored as the real path, and flagged in the file',
  (entry) => {
    expect(spellApp(entry, home)).toBe(paint)
    expect(warningForApp(entry, home)).toContain(`allows nothing. Write ${paint}.`)
  },
)

test.each([paint, '~/paint-2.10', `${paint} /opt/tool.py`, '/app/bin/paint'])(
  '%s stays as it is',
  (entry) => {
    expect([spellApp(entry, home), warningForApp(entry, home)]).toEqual([entry, null])
  },
)

test.each([
  ['wrapper', 'runs as another program'],
  ['pain', 'no such program'],
  ['~/gone', 'no such program'],
])('%s cannot be resolved, and is flagged', (entry, words) => {
  expect(spellApp(entry, home)).toBe(entry)
  expect(warningForApp(entry, home)).toContain(words)
})
