// A page may print its own cookies. They are read here only to take them out of its log, and never leave the extension.
import { command } from './devtools.ts'
import { isSeparateBrowser } from './separate.ts'
import type { Tab } from './tab.ts'

/** A shorter value, such as a language, would match ordinary words. */
const SHORTEST_VALUE = 8

export async function blankCookies({ root, log }: Tab): Promise<void> {
  if (isSeparateBrowser()) return
  const { cookies } = await command<{ cookies: { value: string }[] }>(root, 'Network.getCookies', {
    urls: log.pages,
  })
  log.blank(cookies.map(({ value }) => value).filter(({ length }) => length >= SHORTEST_VALUE))
}
