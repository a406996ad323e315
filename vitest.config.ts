import { join } from 'node:path'
import { defineConfig } from 'vitest/config'

// Each test file has a process of its own, which would compile the same libraries and bundles again.
process.env.NODE_COMPILE_CACHE ??= join(import.meta.dirname, '.cache/compiled')

export default defineConfig({
  test: {
    include: ['{main,preload,renderer,native,scripts}/**/*.test.{ts,tsx}'],
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 20_000, interval: 20 } },
    maxWorkers: 3,
  },
})
