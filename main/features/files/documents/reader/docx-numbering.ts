// The bullets and numbers of a Word document's lists, which the file does not store but counts.
import type { Element } from './xml.ts'

const ROMAN = Object.entries({
  m: 1000,
  cm: 900,
  d: 500,
  cd: 400,
  c: 100,
  xc: 90,
  l: 50,
  xl: 40,
  x: 10,
  ix: 9,
  v: 5,
  iv: 4,
  i: 1,
})
const MAX_SPELLED = 4000

function roman(count: number): string {
  const [letters, value] = ROMAN.find(([, each]) => each <= count) ?? []
  return value ? letters + roman(count - value) : ''
}

function spell(count: number, format = ''): string {
  if (!/(Letter|Roman)$/.test(format) || !(count >= 1 && count < MAX_SPELLED)) return String(count)
  const letter = String.fromCharCode(97 + ((count - 1) % 26)).repeat(Math.ceil(count / 26))
  const spelled = format.endsWith('Roman') ? roman(count) : letter
  return format.startsWith('upper') ? spelled.toUpperCase() : spelled
}

export class Numbering {
  readonly #lists: Map<string | undefined, Element>
  readonly #definitions: Map<string | undefined, Element>
  /** By definition, because lists that share one go on counting unless they override its start. */
  readonly #counts = new Map<Element, number[]>()
  readonly #restarted = new Set<string>()

  constructor(root: Element) {
    this.#lists = new Map(root.children('num').map((each) => [each.attributes.numId, each]))
    this.#definitions = new Map(
      root.children('abstractNum').map((each) => [each.attributes.abstractNumId, each]),
    )
  }

  /** Counts one more item, and gives its marker, as in "2.1." or "-". Null if the id names no list. */
  next(id: string, level: number): string | null {
    const list = this.#lists.get(id)
    const definition = this.#definitions.get(list?.value('abstractNumId'))
    if (!list || !definition) return null
    const of = (elements: Element[], depth: number): Element | undefined =>
      elements.find(({ attributes }) => Number(attributes.ilvl) === depth)
    const overrideAt = (depth: number): Element | undefined => of(list.children('lvlOverride'), depth)
    const levelAt = (depth: number): Element | undefined =>
      overrideAt(depth)?.at('lvl') ?? of(definition.children('lvl'), depth)
    const startAt = (depth: number): number =>
      Number(overrideAt(depth)?.value('startOverride') ?? levelAt(depth)?.value('start') ?? 1)

    const counts = (this.#counts.get(definition) ?? []).slice(0, level + 1)
    const restarts = overrideAt(level)?.at('startOverride') && !this.#restarted.has(`${id} ${level}`)
    this.#restarted.add(`${id} ${level}`)
    const last = restarts ? undefined : counts[level]
    counts[level] = last === undefined ? startAt(level) : last + 1
    this.#counts.set(definition, counts)

    if ((levelAt(level)?.value('numFmt') ?? 'bullet') === 'bullet') return '-'
    const numberAt = (depth: number): string =>
      spell(counts[depth] ?? startAt(depth), levelAt(depth)?.value('numFmt'))
    return (
      levelAt(level)
        ?.value('lvlText')
        ?.replace(/%(\d)/g, (_, digit) => numberAt(digit - 1)) || null
    )
  }
}
