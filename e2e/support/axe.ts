// The accessibility checker, for the app's window.
import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { AxeBuilder } from '@axe-core/playwright'
import type { Page } from '@playwright/test'

const AXE = createRequire(import.meta.resolve('@axe-core/playwright')).resolve('axe-core/axe.min.js')

/** Loads axe once for each document. `AxeBuilder` would send and compile its megabyte twice for each check. */
export class Axe extends AxeBuilder {
  #page: Page

  constructor(page: Page) {
    super({ page, axeSource: ';' })
    this.#page = page
    // Electron cannot open the second page that axe's newer mode needs.
    this.setLegacyMode()
  }

  async analyze() {
    for (const frame of this.#page.frames())
      if (!(await frame.evaluate(() => 'axe' in window)))
        await frame.evaluate(`${readFileSync(AXE, 'utf8')};0`)
    return super.analyze()
  }
}
