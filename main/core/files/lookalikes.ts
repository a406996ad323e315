// File names that a model cannot tell from the plain ones that it types. A screenshot on macOS has
// U+202F before "AM", and a word processor puts a curly apostrophe into "Ada’s notes".
import { readdirSync } from 'node:fs'

const UNSEEN = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}[\p{Zs}--[ ]]]/gv

function plainForm(name: string): string {
  return name
    .normalize('NFC')
    .replace(/\p{Zs}/gu, ' ')
    .replace(/[\u2018\u2019]/g, "'")
    .replace(/[\u201c\u201d]/g, '"')
    .replace(/[\u2010\u2011\u2013\u2014]/g, '-')
    .replace(/\p{Cf}/gu, '')
}

/** The one name in the folder that reads like `name`. There is none if several do. */
export function lookalikeIn(folder: string, name: string): string | undefined {
  const wanted = plainForm(name)
  const found = readdirSync(folder).filter((other) => plainForm(other) === wanted)
  return found.length === 1 ? found[0] : undefined
}

/** A name with a character that cannot be seen is quoted as JSON, which spells that character out. */
export function nameInListing(name: string): string {
  if (name.search(UNSEEN) < 0) return name
  return JSON.stringify(name).replace(UNSEEN, (character) =>
    character
      .split('')
      .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
      .join(''),
  )
}
