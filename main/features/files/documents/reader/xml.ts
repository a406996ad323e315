// XML as a small tree. Programs choose their own prefixes, so names lose them. No entity is ever fetched.
import { Parser } from 'htmlparser2'

export class Element {
  readonly name: string
  readonly attributes: Readonly<Record<string, string | undefined>>
  readonly content: (Element | string)[] = []

  constructor(name: string, attributes: Record<string, string> = {}) {
    this.name = name
    this.attributes = attributes
  }

  get text(): string {
    return this.content.map((each) => (typeof each === 'string' ? each : each.text)).join('')
  }

  children(name?: string): Element[] {
    return this.content.filter(
      (each): each is Element => typeof each !== 'string' && each.name === (name ?? each.name),
    )
  }

  /** Follows a path of children's names. */
  at(...names: string[]): Element | undefined {
    return names.reduce<Element | undefined>((element, name) => element?.children(name)[0], this)
  }

  /** The `val` of the element at that path, which is how Word states most things. */
  value(...names: string[]): string | undefined {
    return this.at(...names)?.attributes.val
  }

  /** The outermost descendants with one of these names. */
  find(...names: string[]): Element[] {
    return this.children().flatMap((child) => (names.includes(child.name) ? child : child.find(...names)))
  }
}

/** `r:id` keeps its prefix, because it can stand beside a plain `id`. */
const localName = (name: string): string => (name === 'r:id' ? name : name.slice(name.indexOf(':') + 1))

/** @param take Sees each finished element. If it returns true, the element is left out of the tree. */
export function parseXml(xml: string, take?: (element: Element) => boolean): Element {
  const root = new Element('')
  const open = [root]
  const parser = new Parser(
    {
      onopentag(name, given) {
        const attributes: Record<string, string> = {}
        for (const [key, value] of Object.entries(given)) attributes[localName(key)] ??= value
        open.push(new Element(localName(name), attributes))
      },
      ontext: (text) => open.at(-1)?.content.push(text),
      onclosetag() {
        const element = open.pop()
        // A fallback repeats its sibling for older programs.
        if (element && element.name !== 'Fallback' && !take?.(element)) open.at(-1)?.content.push(element)
      },
    },
    { xmlMode: true },
  )
  parser.end(xml)
  return root.children()[0] ?? root
}
