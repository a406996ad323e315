import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { Signal } from '../../../lib/signal.ts'
import { SeparateBrowser } from './separate-browser.ts'

const MINUTE = 60_000

test('the browser is killed 15 minutes after its last use', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'browser-'))
  writeFileSync(join(folder, 'relay'), '')
  const extension = join(import.meta.dirname, '../../../../native/extension')
  vi.useFakeTimers()
  onTestFinished(() => {
    vi.useRealTimers()
    rmSync(folder, { recursive: true })
  })
  const child = { pipes: [], exited: new Promise(() => {}), kill: vi.fn(async () => true) }
  const core = {
    paths: { cache: folder, native: folder, extension },
    processes: { spawn: async () => child, ownerOf: () => 'a' },
    network: { failed: new Signal() },
    connections: { restrict: () => () => {} },
  }
  const serveLines = async (_socket, accept) => {
    await accept({ uid: process.getuid(), pid: 1 }, { send() {}, close() {} })
    return () => {}
  }
  const browser = new SeparateBrowser(core, { serveLines }, 'a', 'chromium')
  browser.ready.catch(() => {})
  await vi.advanceTimersByTimeAsync(14 * MINUTE)
  browser.touch()
  await vi.advanceTimersByTimeAsync(14 * MINUTE)
  expect(child.kill).not.toHaveBeenCalled()
  await vi.advanceTimersByTimeAsync(MINUTE)
  expect(child.kill).toHaveBeenCalledOnce()
})
