// `npm run test:network`: the programs that are too large or too slow for `npm test`.
import { defineConfig } from 'vitest/config'
import config from '../../vitest.config.ts'

export default defineConfig({
  test: { ...config.test, projects: undefined, include: ['e2e/network/*.slow.ts'], testTimeout: 300_000 },
})
