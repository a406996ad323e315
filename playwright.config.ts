import { defineConfig } from '@playwright/test'

/** These go first, so that the run does not end with one long test and an idle core. */
const LONGEST = '**/{browser-errands,browser-pages,deb,faults,gui,noticing,self-test,window}.spec.ts'

export default defineConfig({
  testDir: 'e2e',
  testMatch: '**/*.spec.ts',
  projects: [{ testMatch: LONGEST }, { testIgnore: LONGEST }],
  fullyParallel: true,
  workers: 3,
  forbidOnly: Boolean(process.env.CI),
  timeout: 150_000,
  expect: { timeout: 25_000 },
  reporter: 'list',
})
