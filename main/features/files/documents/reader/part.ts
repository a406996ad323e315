// One XML file of an Office package, with the parts and addresses that it refers to.
import { posix } from 'node:path'
import { decode } from '../../../../core/files/encoding.ts'
import { Element, parseXml } from './xml.ts'
import type { Zip } from './zip.ts'

interface Relation {
  /** The last word of its type, as in "styles". */
  type: string
  /** A name in the package, or an outside address. */
  target: string
}

export async function xmlIn(zip: Zip, name: string, take?: (element: Element) => boolean): Promise<Element> {
  const member = zip.find(name)
  if (!member) throw new Error(`${name} is missing`)
  return parseXml(decode(await member.read())?.text ?? '', take)
}

export class Part {
  readonly #zip: Zip
  readonly #name: string
  readonly #relations = new Map<string | undefined, Relation>()

  private constructor(zip: Zip, name: string) {
    this.#zip = zip
    this.#name = name
  }

  /** The empty name stands for the package itself. */
  static async open(zip: Zip, name: string): Promise<Part> {
    const part = new Part(zip, name)
    const folder = posix.dirname(name)
    const list = posix.join(folder, '_rels', `${posix.basename(name)}.rels`)
    for (const { attributes } of zip.find(list) ? (await xmlIn(zip, list)).children() : []) {
      const { Id, Type = '', Target = '', TargetMode } = attributes
      const target = TargetMode === 'External' ? Target : posix.resolve('/', folder, Target).slice(1)
      part.#relations.set(Id, { type: posix.basename(Type), target })
    }
    return part
  }

  get name(): string {
    return this.#name
  }

  xml(take?: (element: Element) => boolean): Promise<Element> {
    return xmlIn(this.#zip, this.#name, take)
  }

  /** Where an element's `r:id` leads. */
  targetOf(element: Element | undefined): string | undefined {
    return this.#relations.get(element?.attributes['r:id'] ?? '')?.target
  }

  follow(element: Element | undefined): Promise<Part> {
    return Part.open(this.#zip, this.targetOf(element) ?? 'a part')
  }

  related(type: string): Promise<Part[]> {
    const found = [...this.#relations.values()].filter(
      (each) => each.type === type && this.#zip.find(each.target),
    )
    return Promise.all(found.map(({ target }) => Part.open(this.#zip, target)))
  }

  /** The XML of the first related part of that type, or an empty element. */
  async relatedXml(type: string, take?: (element: Element) => boolean): Promise<Element> {
    const [part] = await this.related(type)
    return part?.xml(take) ?? new Element('')
  }
}
