// The port to the native messaging host, opened again whenever it closes.
import {
  type FromExtension,
  HOST_NAME,
  PROTOCOL_VERSION,
  type ToExtension,
} from '../../main/features/browser/protocol.ts'

const RETRY_MS = 1000
/** Each try starts a process, so after these the worker's alarm takes over. */
const QUICK_TRIES = 60

type Status = Extract<ToExtension, { type: 'status' }>

interface Listener {
  onMessage(message: Exclude<ToExtension, Status>): void
  onStatus(): void
  onLost(): void
}

export class HostConnection {
  status: Status['status'] | 'absent' = 'absent'
  readonly #listener: Listener
  readonly #name = profileName()
  #port: chrome.runtime.Port | null = null
  #tries = 0

  constructor(listener: Listener) {
    this.#listener = listener
  }

  connect(): void {
    if (this.#port) return
    const port = chrome.runtime.connectNative(HOST_NAME)
    this.#port = port
    port.onMessage.addListener((message: ToExtension) => {
      if (message.type !== 'status') return this.#listener.onMessage(message)
      this.#tries = 0
      this.status = message.status
      this.#listener.onStatus()
    })
    port.onDisconnect.addListener(() => {
      // Reading it keeps a stopped app from filling the extension's error list.
      void chrome.runtime.lastError
      this.#port = null
      this.status = 'absent'
      this.#listener.onLost()
      this.#listener.onStatus()
      if (this.#tries++ < QUICK_TRIES) setTimeout(() => this.connect(), RETRY_MS)
    })
    void this.#name.then((name) => {
      if (this.#port === port) this.send({ type: 'hello', version: PROTOCOL_VERSION, name })
    })
  }

  /** Also asks again for a pairing that was denied or has lapsed. */
  reconnect(): void {
    if (this.status === 'unpaired') {
      this.#port?.disconnect()
      this.#port = null
    }
    this.connect()
  }

  send(message: FromExtension): void {
    this.#port?.postMessage(message)
  }
}

/** Tells this profile from the browser's others, so that each is paired by itself. */
async function profileName(): Promise<string> {
  const { profile = crypto.randomUUID().slice(0, 8) } = await chrome.storage.local.get('profile')
  await chrome.storage.local.set({ profile })
  return `Browser profile ${profile}`
}
