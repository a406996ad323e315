// MCP over a server's standard streams. Main holds the pipes, and waits for `read` before it takes more.

import { setTimeout } from 'node:timers/promises'
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js'
import type { JSONRPCMessage } from '@modelcontextprotocol/sdk/types.js'
import { splitLines } from '../../../../lib/lines.ts'
import { MOST_MESSAGE_BYTES } from '../messages.ts'
import type { MainEnd } from './main-end.ts'

/** More lines than this in one read is a flood, which then gets a tenth of this thread's time. */
const BUSY_LINES = 100

export class PipeTransport implements Transport {
  onmessage?: Transport['onmessage']
  onclose?: () => void
  readonly #main: MainEnd
  readonly #intercept: (message: JSONRPCMessage) => boolean
  readonly #split: (chunk: Buffer) => void
  readonly #lines: string[] = []
  #unsent = ''

  /** @param intercept Sees each message first. The SDK gets those for which it returns false. */
  constructor(main: MainEnd, intercept: (message: JSONRPCMessage) => boolean) {
    this.#intercept = intercept
    this.#main = main
    this.#split = splitLines(
      {
        onLine: (line) => this.#lines.push(line),
        onTooLong: () => main.notify('end', 'It sent a message of over 15 MB.'),
      },
      MOST_MESSAGE_BYTES,
    )
  }

  async start(): Promise<void> {
    // Main has opened the pipes.
  }

  async send(message: JSONRPCMessage): Promise<void> {
    if (this.#unsent === '') setImmediate(() => this.#flush())
    this.#unsent += `${JSON.stringify(message)}\n`
  }

  /** The process is main's to end, so another client can take these same pipes. */
  async close(): Promise<void> {
    this.onclose?.()
    this.onclose = undefined
    this.onmessage = undefined
  }

  async read(bytes: Uint8Array): Promise<void> {
    const startedAt = performance.now()
    this.#split(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length))
    const lines = this.#lines.splice(0)
    let stray = ''
    for (const line of lines) {
      const message = parse(line)
      if (!message) stray += `${line.slice(0, 500)}\n`
      else if (!this.#intercept(message)) this.onmessage?.(message)
      // The SDK handles a notification a moment later, and would drop the progress before a result.
      if (message) await null
    }
    if (stray) this.#main.notify('log', stray.slice(-4096))
    if (stray || lines.length > BUSY_LINES) await setTimeout(10 + 9 * (performance.now() - startedAt))
  }

  #flush(): void {
    this.#main.notify('write', this.#unsent)
    this.#unsent = ''
  }
}

function parse(line: string): JSONRPCMessage | null {
  try {
    const message = line.startsWith('{') && JSON.parse(line)
    return message.jsonrpc === '2.0' ? message : null
  } catch {
    return null
  }
}
