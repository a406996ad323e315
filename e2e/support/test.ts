// What every spec imports: `test('…', async ({ drawbridge }) => { const mcp = await drawbridge.start() … })`.
import { test as base } from '@playwright/test'
import { type Desktop, startDesktop } from './desktop.ts'
import { Drawbridge } from './drawbridge.ts'
import { passedSelfTest } from './self-test-result.ts'

export const test = base.extend<{ drawbridge: Drawbridge }, { desktop: Desktop; selfTest: string | null }>({
  desktop: [
    async ({}, use) => {
      const desktop = await startDesktop()
      await use(desktop)
      await desktop.stop()
    },
    { scope: 'worker' },
  ],
  selfTest: [async ({ desktop }, use) => use(await passedSelfTest(desktop.env)), { scope: 'worker' }],
  drawbridge: async ({ desktop, selfTest }, use, testInfo) => {
    const drawbridge = new Drawbridge(desktop.env)
    drawbridge.selfTest = selfTest
    await use(drawbridge)
    if (testInfo.status !== testInfo.expectedStatus) {
      console.log(drawbridge.log.replace(/^.*(dbus|gpu|Debugger|inspector).*\n/gim, '').slice(-4000))
      await drawbridge.page
        ?.screenshot({ path: testInfo.outputPath('window.png'), timeout: 3000 })
        .catch(() => {})
    }
    await drawbridge.dispose()
  },
})
