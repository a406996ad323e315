import { hash } from 'node:crypto'
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import extension from '../../../native/extension/manifest.json' with { type: 'json' }
import { findBrowsers, installHost, removeHost } from './host-manifest.ts'

function machine() {
  const home = mkdtempSync(join(tmpdir(), 'home-'))
  onTestFinished(() => rmSync(home, { recursive: true }))
  const below = process.platform === 'darwin' ? 'Library/Application Support/Chromium' : '.config/chromium'
  const folder = join(home, below)
  mkdirSync(join(folder, 'Default'), { recursive: true })
  return { home, folder, cli: '/opt/drawbridge', platform: process.platform }
}

test("the manifest admits only the id that follows from the extension's key", () => {
  const where = machine()
  const digest = hash('sha256', Buffer.from(extension.key, 'base64')).slice(0, 32)
  const id = digest.replace(/./g, (digit) => 'abcdefghijklmnop'[Number.parseInt(digit, 16)])
  expect(JSON.parse(readFileSync(installHost(where, where.folder), 'utf8'))).toMatchObject({
    path: where.cli,
    allowed_origins: [`chrome-extension://${id}/`],
  })
})

test("a profile's folder stands for the one above it, and a manifest for another copy does not count", () => {
  const where = machine()
  for (const file of ['Local State', 'Default/Preferences']) writeFileSync(join(where.folder, file), '{}')
  installHost(where, ` ${where.folder}/Default/ `)
  expect(findBrowsers(where)).toEqual([{ name: 'Chromium', folder: where.folder, hasHost: true }])
  expect(findBrowsers({ ...where, cli: '/moved' })[0].hasHost).toBe(false)
  removeHost(where, where.folder)
  expect(findBrowsers(where)[0].hasHost).toBe(false)
  expect(() => installHost(where, 'profile')).toThrow('must start with')
})

test.each([
  ['darwin', 'Library/Application Support', 'Google/Chrome'],
  ['linux', '.config', 'BraveSoftware/Brave-Browser'],
])("on %s, Brave's manifest goes where Brave reads it", (platform, settings, readFrom) => {
  const where = { ...machine(), platform }
  const folder = join(where.home, settings, 'BraveSoftware/Brave-Browser')
  mkdirSync(folder, { recursive: true })
  expect(installHost(where, folder)).toContain(join(where.home, settings, readFrom, 'NativeMessagingHosts'))
  expect(findBrowsers(where)).toContainEqual({ name: 'Brave', folder, hasHost: true })
})
