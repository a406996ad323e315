import { readFileSync } from 'node:fs'
import { expect, test, vi } from 'vitest'
import { SHOP, startGate } from '../gate/gate.fixture.ts'
import { allow } from './allow.ts'
import { SettingsFile } from './settings-file.ts'

const LENIENT = { ...SHOP, strictApprovals: false }

test('a rule is refused while settings.json is empty, and Strict stays on', async () => {
  const { settings, save, paths } = startGate({ file: LENIENT })
  save('')
  await expect.poll(() => settings.current.strictApprovals).toBe(true)
  const add = async () => allow(settings, [{ list: 'commands', value: 'npm test' }], paths.home, 'the user')
  await expect(add()).rejects.toThrow(/mend settings.json first.*empty/)
  expect(settings.current).toMatchObject({ strictApprovals: true, allowlist: { commands: [] } })
  expect(readFileSync(paths.settings, 'utf8')).toBe('')
})

test('Strict stays on across a restart when settings.json could not take the change', () => {
  const { settings, paths, stop } = startGate({ file: LENIENT })
  vi.spyOn(SettingsFile.prototype, 'write').mockImplementationOnce(() => {
    throw new Error('It is read-only.')
  })
  expect(() => settings.set(['strictApprovals'], true, 'the user')).toThrow('read-only')
  stop()
  const again = startGate({ paths, file: null, key: { bytes: Buffer.alloc(32, 1), isNew: false } })
  expect(again.settings.current.strictApprovals).toBe(true)
  expect(again.requests.list()).toMatchObject([{ kind: 'settings' }])
})
