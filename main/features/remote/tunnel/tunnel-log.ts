// What cloudflared's log says about its tunnel. Patterns hold to the start of a message, because a
// line about a failed request quotes a stranger's text.

const LINE = /^(?:(?:\S+ )?(INF|WRN|ERR|FTL) )?\s*(.*)$/
const QUICK_ADDRESS = /^\|?\s*(https:\/\/[a-z\d-]+\.trycloudflare\.com)\s*\|?\s*$/
const GAINED = /^Registered tunnel connection/
const LOST =
  /^(Unregistered tunnel connection|Lost connection with the edge|Connection terminated|Retrying connection|Serve tunnel error)/

export function isQuickAddress(url: string): boolean {
  return new URL(url).hostname.endsWith('.trycloudflare.com')
}

export class TunnelLog {
  quickUrl: string | null = null
  /** Its latest warning or error. */
  complaint: string | null = null
  readonly #connections = new Set<string>()

  get connections(): number {
    return this.#connections.size
  }

  read(line: string): void {
    const [, level, message = ''] = LINE.exec(line) ?? []
    const index = /\bconnIndex=(\d+)/.exec(message)?.[1] ?? '0'
    this.quickUrl ??= QUICK_ADDRESS.exec(message)?.[1] ?? null
    if (GAINED.test(message)) {
      this.#connections.add(index)
      this.complaint = null
      return
    }
    if (LOST.test(message)) this.#connections.delete(index)
    // What it says as it gives up has no level, and may end in a pointer to its help.
    if (level !== 'INF' && message && !message.startsWith('See ')) this.complaint = message.slice(0, 300)
  }
}
