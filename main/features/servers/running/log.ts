// The end of what a server has written to stderr, kept in memory only.
import type { Socket } from 'node:net'
import { stripVTControlCharacters } from 'node:util'

const KEPT_CHARACTERS = 32 * 1024
/** With a pipe's 64 KB at each read, a flood gets under 1 MB a second and waits for the rest. */
const REST_MS = 100
const ANNOUNCE_EVERY_MS = 250

export class ServerLog {
  readonly #secrets: ReadonlySet<string>
  readonly #onChange: () => void
  #text = ''
  #announcing: NodeJS.Timeout | undefined

  constructor(secrets: ReadonlySet<string>, onChange: () => void) {
    this.#secrets = secrets
    this.#onChange = onChange
  }

  /** Resolves when the stream has ended. */
  follow(stream: Socket): Promise<void> {
    stream.setEncoding('utf8').on('data', (text: string) => {
      this.add(text)
      if (text.length < KEPT_CHARACTERS / 8) return
      stream.pause()
      setTimeout(() => stream.resume(), REST_MS)
    })
    return new Promise((resolve) => stream.once('close', () => resolve()))
  }

  add(text: string): void {
    this.#text += text
    // Redacted before it is cut, so that the cut leaves no half of a secret.
    if (this.#text.length > 2 * KEPT_CHARACTERS) this.#text = this.redact(this.#text).slice(-KEPT_CHARACTERS)
    this.#announcing ??= setTimeout(() => {
      this.#announcing = undefined
      this.#onChange()
    }, ANNOUNCE_EVERY_MS).unref()
  }

  read(): string {
    return stripVTControlCharacters(this.redact(this.#text))
  }

  redact(text: string): string {
    return [...this.#secrets].reduce((rest, secret) => rest.replaceAll(secret, '[secret]'), text)
  }
}
