// The extension's own refusal, against a main that has failed to make its own.
import { expect, onTestFinished, test, vi } from 'vitest'
import { SEPARATE_COPY } from '../../main/features/browser/protocol.ts'
import { evaluate } from './evaluate.ts'
import manifest from './manifest.json' with { type: 'json' }

test("only the separate browser's copy of the extension runs a script", async () => {
  const sendCommand = vi.fn(async () => ({ result: { value: 42 } }))
  const getManifest = vi.fn(() => manifest)
  vi.stubGlobal('chrome', { runtime: { getManifest }, debugger: { sendCommand } })
  onTestFinished(() => void vi.unstubAllGlobals())
  const visit = { frames: async () => [{ session: {} }] }

  await expect(evaluate(visit, '6 * 7')).rejects.toMatchObject({ code: 'denied' })
  expect(sendCommand).not.toHaveBeenCalled()
  getManifest.mockReturnValue({ ...manifest, version_name: SEPARATE_COPY })
  expect(await evaluate(visit, '6 * 7')).toBe('42')
})
