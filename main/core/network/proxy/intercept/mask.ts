// Overwrites a credential's value wherever a reply repeats it. The length stays, so no framing changes.
import { Transform } from 'node:stream'

const STAR = 0x2a
/** A shorter piece of an encoding would turn up by chance in downloads, and masking would damage them. */
const SHORTEST_DERIVED = 8

export class Mask {
  readonly #needles: Buffer[]

  /** @param sent Headers as they were sent, such as Basic's, which are masked whole. */
  constructor(values: readonly string[], sent: readonly string[] = []) {
    const derived = [...values.flatMap(spellingsOf), ...sent.map(lastWordOf)]
    const all = new Set([...values, ...derived.filter(({ length }) => length >= SHORTEST_DERIVED)])
    this.#needles = [...all].filter(Boolean).map((text) => Buffer.from(text, 'latin1'))
  }

  get isEmpty(): boolean {
    return this.#needles.length === 0
  }

  /** The most bytes that one spelling of a value takes. */
  get longest(): number {
    return Math.max(...this.#needles.map(({ length }) => length))
  }

  isFoundIn(bytes: Buffer): boolean {
    return this.#needles.some((needle) => bytes.includes(needle))
  }

  text(text: string): string {
    const bytes = Buffer.from(text, 'latin1')
    return this.#covered(bytes).toString('latin1')
  }

  /** It holds back only an end that could be the start of a value, so events and progress arrive as they are sent. */
  stream(): Transform {
    // Kept both ways, since a value that starts inside another is only found in the original.
    let held: { original: Buffer; covered: Buffer } = { original: Buffer.alloc(0), covered: Buffer.alloc(0) }
    return new Transform({
      transform: (chunk: Buffer, _encoding, done) => {
        const original = held.original.length > 0 ? Buffer.concat([held.original, chunk]) : chunk
        const covered = this.#covered(original, held.covered)
        const end = original.length - this.#undecidedIn(original)
        held = { original: original.subarray(end), covered: covered.subarray(end) }
        done(null, end > 0 ? covered.subarray(0, end) : undefined)
      },
      flush: (done) => done(null, held.covered.length > 0 ? held.covered : undefined),
    })
  }

  /** @param start Its first bytes as they were covered earlier. */
  #covered(original: Buffer, start?: Buffer): Buffer {
    let covered = start?.length ? Buffer.concat([start, original.subarray(start.length)]) : original
    for (const needle of this.#needles)
      for (let at = original.indexOf(needle); at >= 0; at = original.indexOf(needle, at + 1)) {
        if (covered === original) covered = Buffer.from(original)
        covered.fill(STAR, at, at + needle.length)
      }
    return covered
  }

  /** The length of the longest end of `bytes` with which a needle starts. */
  #undecidedIn(bytes: Buffer): number {
    let longest = 0
    for (const needle of this.#needles)
      for (let length = Math.min(needle.length - 1, bytes.length); length > longest; length--) {
        const from = bytes.length - length
        if (bytes[from] === needle[0] && needle.compare(bytes, from, bytes.length, 0, length) === 0)
          longest = length
      }
    return longest
  }
}

function lastWordOf(text: string): string {
  return text.slice(text.lastIndexOf(' ') + 1)
}

/** How a host quotes text in a URL, in JSON, in HTML and in base64. A value may bring its own scheme, as cargo's do. */
function spellingsOf(value: string): string[] {
  return [value, lastWordOf(value)].flatMap((text) => {
    const inJson = JSON.stringify(text).slice(1, -1)
    const inUrl = encodeURIComponent(text)
    const inBase64 = [0, 1, 2].map((offset) => base64Within(text, offset))
    return [
      ...[
        text,
        inUrl,
        inUrl.replace(/%../g, (escaped) => escaped.toLowerCase()),
        inUrl.replaceAll('%2F', '/'),
      ],
      ...[inJson, inJson.replaceAll('/', '\\/')],
      inJson.replace(/[<>&]/g, (sign) => `\\u00${sign.charCodeAt(0).toString(16)}`),
      text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;').replaceAll('"', '&quot;'),
      ...inBase64,
      ...inBase64.map((encoded) => encoded.replaceAll('+', '-').replaceAll('/', '_')),
    ]
  })
}

/** The base64 digits that depend on `text` alone, when it follows `offset` other bytes. */
function base64Within(text: string, offset: number): string {
  const encoded = Buffer.from('\0'.repeat(offset) + text, 'latin1').toString('base64')
  return encoded.slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + text.length) * 4) / 3))
}
