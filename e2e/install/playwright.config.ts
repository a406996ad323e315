// `npm run test:install`: the installs that take minutes, reach the registry, or change the system.
import { defineConfig } from '@playwright/test'
import config from '../../playwright.config.ts'

export default defineConfig({
  ...config,
  testDir: '.',
  testMatch: '*.slow.ts',
  projects: [{}],
  workers: 1,
  timeout: 1_200_000,
})
