import { createHmac } from 'node:crypto'
import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { settingsSchema } from '../../model/settings.ts'
import { scratchPaths, startGate } from '../gate/gate.fixture.ts'
import { isHiddenBy } from '../hide/hide-patterns.ts'
import { setInFolder } from './edits.ts'

const KEY = { bytes: Buffer.alloc(32, 1), isNew: false }
const listing = (hide) => ({ allowlist: { folders: [{ path: '~/shop', access: 'write', hide }] } })
const hides = (app, name) => isHiddenBy(app.settings.folders[0].hide, name, 'linux', false)

/** Starts on accepted-settings.json as the first release sealed it. */
function upgraded(hide) {
  const paths = scratchPaths()
  const value = { settings: settingsSchema.parse(listing(hide)), exposed: false }
  const signed = JSON.stringify(['accepted-settings.json', 1, value])
  const mac = createHmac('sha256', KEY.bytes).update(signed).digest('hex')
  writeFileSync(join(paths.data, 'accepted-settings.json'), JSON.stringify({ version: 1, value, mac }))
  return startGate({ paths, file: listing(hide), key: KEY })
}

function restart(app) {
  app.stop()
  return startGate({ paths: app.paths, file: null, key: KEY })
}

test.for([
  [['*.@(pem|key)'], 'certs/a.key'],
  [['#notes#'], '#notes#'],
  [['*.pem', '!public.pem'], 'public.pem'],
  [['keys/'], 'keys'],
  [['key{1..3}'], 'key2'],
  [['?.txt'], 'é.txt'],
  [['~/shop/(a|b).txt'], 'a.txt'],
])('%j goes on hiding %j, across restarts, until the user confirms', ([hide, name]) => {
  let app = upgraded(hide)
  expect(hides(app, name)).toBe(true)
  app.settings.markExposed()
  app.settings.set(['strictApprovals'], false, 'the user')
  app = restart(app)
  expect(hides(app, name)).toBe(true)
  app.settings.confirmHideReading('~/shop', 'the user')
  app.settings.confirmHideReading('~/shop', 'the user')
  expect(app.audit.events.filter(({ summary }) => summary.includes('.gitignore'))).toHaveLength(1)
  expect([hides(app, name), hides(restart(app), name)]).toEqual([false, false])
})

test('the new reading applies at once as well, and plain patterns need no confirmation', () => {
  const app = upgraded(['token (1).json', '.env*', 'config/*.yml'])
  expect(hides(app, 'token (1).json')).toBe(true)
  expect(app.settings.folderEntries.get('~/shop').released).toEqual(['token (1).json'])
})

test('a pattern that is removed and put back hides what it hid', () => {
  const app = upgraded(['#notes#'])
  app.settings.edit(setInFolder('~/shop', 'hide', []), 'the user')
  expect(hides(app, '#notes#')).toBe(false)
  app.settings.edit(setInFolder('~/shop', 'hide', ['#notes#']), 'the user')
  expect(hides(app, '#notes#')).toBe(true)
})

test('losing the accepted settings, or the audit log, confirms nothing', () => {
  let app = upgraded(['#notes#'])
  rmSync(join(app.paths.data, 'accepted-settings.json'))
  app = restart(app)
  app.settings.edit(() => JSON.stringify(listing(['#notes#'])), 'the user')
  app.audit.isBroken = true
  expect(() => app.settings.confirmHideReading('~/shop', 'the user')).toThrow(/audit log/)
  expect(hides(app, '#notes#')).toBe(true)
})

test('a new install has only the new reading', () => {
  const app = restart(startGate({ file: listing(['.env*', '!.env.example']) }))
  expect([hides(app, '.env'), hides(app, '.env.example')]).toEqual([true, false])
})
