import type { Locator } from '@playwright/test'

/**
 * A button that allows something ignores a click for a moment after another request has moved it. This
 * clicks again, as a user would, until one click has reached the button. Gives the button.
 */
export async function clickArmed(locator: Locator) {
  const button = await locator.elementHandle()
  await button.evaluate((element) => element.addEventListener('click', () => (element.wasClicked = true)))
  do await button.click()
  while (!(await button.evaluate((element) => element.wasClicked)))
  return button
}
