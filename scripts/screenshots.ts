// Takes the README's pictures from the real app, on a display of its own. Run it after a build.
// `node scripts/screenshots.ts FOLDER` instead puts every page there, in both themes and both sizes.
import { join } from 'node:path'
import { startWorkingDay } from '../e2e/fixtures/working-day.ts'
import { startDesktop } from '../e2e/support/desktop.ts'
import { Drawbridge, ROOT } from '../e2e/support/drawbridge.ts'

const LARGE = { width: 1200, height: 800 }
const SMALL = { width: 760, height: 520 }
/** Long enough for buttons to arm and for a page's queries to come back. */
const SETTLE_MS = 900

const review = process.argv[2]
const desktop = await startDesktop()
const drawbridge = new Drawbridge(desktop.env)

async function shoot(name: string, link: string, colorScheme: 'light' | 'dark', size = LARGE): Promise<void> {
  const { page } = drawbridge
  await page.setViewportSize(size)
  await page.emulateMedia({ colorScheme })
  await drawbridge.open(link)
  await page.mouse.move(0, 0)
  await page.waitForTimeout(SETTLE_MS)
  await page.getByText(/^(Verifying|Comparing)/).waitFor({ state: 'hidden' })
  await page.screenshot({
    path: join(review ?? join(ROOT, 'assets/screenshots'), `${name}.png`),
  })
}

async function shootEveryPage(suffix: string, colorScheme: 'light' | 'dark', size = LARGE): Promise<void> {
  for (const link of await drawbridge.page.getByRole('link').allInnerTexts()) {
    await shoot(`${link.split(/\s/)[0]?.toLowerCase()}-${suffix}`, link, colorScheme, size)
  }
}

try {
  const day = await startWorkingDay(drawbridge)
  if (review) {
    await shootEveryPage('light', 'light')
    await shootEveryPage('small', 'dark', SMALL)
    await day.ask()
    await shootEveryPage('dark', 'dark')
    await shoot('requests-small', 'Overview', 'light', SMALL)
  } else {
    await shoot('allowlist', 'Allowlist', 'light')
    await shoot('changes', 'Changes', 'light')
    await shoot('activity', 'Activity', 'dark')
    await shoot('audit-log', 'Audit log', 'dark')
    await day.ask()
    await shoot('overview', 'Overview', 'light')
    await shoot('overview-dark', 'Overview', 'dark')
  }
  await day.close()
} finally {
  await drawbridge.dispose()
  await desktop.stop()
}
