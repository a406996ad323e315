// Draws the app and tray icons into assets/. Needs Chromium: /usr/bin/chromium, or the one that $CHROMIUM names.
import { mkdir, writeFile } from 'node:fs/promises'
import { chromium } from 'playwright'

const svg = (size: number, body: string): string =>
  `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${size} ${size}">${body}</svg>\n`

/** A gate tower and its bridge on a 32-unit grid. The bridge rises by `angle` degrees, so states differ in shape. */
function drawbridge(colour: string, angle: number): string {
  const radians = (angle * Math.PI) / 180
  const along = (length: number): string =>
    `${(16 + length * Math.cos(radians)).toFixed(2)} ${(26.5 - length * Math.sin(radians)).toFixed(2)}`
  const tower = `<path fill="${colour}" d="M2 4h3v3h2V4h3v3h2V4h3v24h-4v-6.5a2.5 2.5 0 0 0-5 0V28H2z"/>`
  const stroke = `fill="none" stroke="${colour}" stroke-linecap="round"`
  if (angle === 90)
    return `<g transform="translate(5)">${tower}<path ${stroke} stroke-width="3" d="M18.5 26.5V12"/></g>`
  return `${tower}<path ${stroke} stroke-width="3" d="M${along(1.5)}L${along(13.5)}"/><path ${stroke} stroke-width="1.2" d="M14.5 10L${along(12)}"/>`
}

const APP_ICON = svg(
  512,
  `<title>Drawbridge</title>
<linearGradient id="sky" x2="0" y2="1"><stop stop-color="#5877f2"/><stop offset="1" stop-color="#2a3fb0"/></linearGradient>
<rect x="32" y="32" width="448" height="448" rx="104" fill="url(#sky)"/>
<g transform="translate(96 72) scale(10)">${drawbridge('#fff', 26)}</g>
<path fill="none" stroke="#fff" stroke-opacity=".5" stroke-width="14" stroke-linecap="round" d="M123 392q22-16 44 0t44 0 44 0 44 0 44 0 44 0"/>`,
)

const TRAY = {
  on: { background: '#3d5bd9', colour: '#fff', angle: 0, mark: false },
  waiting: { background: '#f0a820', colour: '#231600', angle: 30, mark: true },
  disabled: { background: '#cf2f36', colour: '#fff', angle: 90, mark: false },
}

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? '/usr/bin/chromium' })
const page = await browser.newPage()

async function render(source: string, size: number, path: string): Promise<void> {
  await page.setViewportSize({ width: size, height: size })
  await page.setContent(`<style>body { margin: 0 } svg { display: block }</style>${source}`)
  await page.screenshot({ path, omitBackground: true })
}

await mkdir('assets/tray', { recursive: true })
await writeFile('assets/icon.svg', APP_ICON)
await render(APP_ICON, 512, 'assets/icon.png')
for (const [state, { background, colour, angle, mark }] of Object.entries(TRAY)) {
  const glyph = (fill: string): string =>
    drawbridge(fill, angle) + (mark ? `<circle cx="26" cy="7.5" r="4" fill="${fill}"/>` : '')
  // A tile of its own keeps the icon legible on a panel of any colour. macOS tints a template itself.
  const tile = `<rect width="32" height="32" rx="7" fill="${background}"/><g transform="translate(4 4) scale(.75)">${glyph(colour)}</g>`
  for (const [suffix, scale] of Object.entries({ '': 1, '@2x': 2 })) {
    await render(svg(32, tile), 24 * scale, `assets/tray/${state}${suffix}.png`)
    await render(svg(32, glyph('#000')), 18 * scale, `assets/tray/${state}Template${suffix}.png`)
  }
}
await browser.close()
