import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { Usage } from './usage.ts'

function fileWith(text) {
  const folder = mkdtempSync(join(tmpdir(), 'usage-'))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  const path = join(folder, 'usage.json')
  writeFileSync(path, text)
  return path
}

function touchAndSave(path) {
  const usage = new Usage(path)
  usage.touch('new')
  usage.save()
}

test('what was stored is kept beside what is added', () => {
  const path = fileWith('{"version":1,"times":{"old":5}}')
  touchAndSave(path)
  expect(JSON.parse(readFileSync(path, 'utf8'))).toEqual({
    version: 1,
    times: { old: 5, new: expect.any(Number) },
  })
})

test.each(['{"version":1,"ti', '{"version":1,"times":[]}'])('the damaged file %s is replaced', (text) => {
  const path = fileWith(text)
  touchAndSave(path)
  expect(new Usage(path).lastSeen('new')).not.toBeNull()
})

test("a later release's file is neither read nor changed", () => {
  const text = '{"version":2,"times":{"old":5}}'
  const path = fileWith(text)
  touchAndSave(path)
  expect(new Usage(path).lastSeen('old')).toBeNull()
  expect(readFileSync(path, 'utf8')).toBe(text)
})
