// Reads a stream of git's protocol piece by piece, within limits of size and time.

/** The other side sent something that git's protocol does not allow, or passed a limit. */
export class GitProtocolError extends Error {}

export interface ReaderOptions {
  mostBytes: number
  /** How long the sender may be silent. */
  patienceMs: number
  signal: AbortSignal
  /** Gets each chunk as it arrives. Reading waits for it. */
  onChunk?(chunk: Buffer): Promise<void>
}

export class ByteReader {
  readonly #chunks: AsyncIterator<Buffer>
  readonly #options: ReaderOptions
  #unread: Buffer = Buffer.alloc(0)
  #arrived = 0

  /** It never ends or destroys `source`, so that a reply can still go back on the same connection. */
  constructor(source: AsyncIterable<Buffer>, options: ReaderOptions) {
    this.#chunks = source[Symbol.asyncIterator]()
    this.#options = options
  }

  /** How many bytes have been consumed. */
  get position(): number {
    return this.#arrived - this.#unread.length
  }

  /** At least one byte, none of which is consumed. */
  async peek(): Promise<Buffer> {
    while (this.#unread.length === 0) {
      const chunk = await this.#nextChunk()
      if (!chunk) throw new GitProtocolError('it ends too early')
      this.#arrived += chunk.length
      if (this.#arrived > this.#options.mostBytes)
        throw new GitProtocolError(`it is larger than ${this.#options.mostBytes / 2 ** 20} MB`)
      await this.#options.onChunk?.(chunk)
      this.#unread = chunk
    }
    return this.#unread
  }

  /** Consumes that many of the bytes that `peek` returned. */
  skip(length: number): void {
    this.#unread = this.#unread.subarray(length)
  }

  async take(length: number): Promise<Buffer> {
    const parts: Buffer[] = []
    for (let missing = length; missing > 0; ) {
      const part = (await this.peek()).subarray(0, missing)
      this.skip(part.length)
      parts.push(part)
      missing -= part.length
    }
    return Buffer.concat(parts)
  }

  async takeByte(): Promise<number> {
    const byte = (await this.peek()).readUInt8()
    this.skip(1)
    return byte
  }

  async expectEnd(): Promise<void> {
    if (this.#unread.length > 0 || (await this.#nextChunk()))
      throw new GitProtocolError('it goes on after its end')
  }

  /** Throws away the rest, up to the limit of size. */
  async drain(): Promise<void> {
    while (this.#arrived <= this.#options.mostBytes) {
      const chunk = await this.#nextChunk()
      if (!chunk) return
      this.#arrived += chunk.length
    }
  }

  async #nextChunk(): Promise<Buffer | null> {
    const { signal, patienceMs } = this.#options
    signal.throwIfAborted()
    const { promise, resolve, reject } = Promise.withResolvers<IteratorResult<Buffer>>()
    const abort = (): void => reject(signal.reason)
    const timer = setTimeout(() => reject(new SilenceError(patienceMs)), patienceMs)
    signal.addEventListener('abort', abort)
    this.#chunks.next().then(resolve, reject)
    try {
      const { done, value } = await promise
      return done ? null : value
    } finally {
      clearTimeout(timer)
      signal.removeEventListener('abort', abort)
    }
  }
}

export class SilenceError extends GitProtocolError {
  constructor(ms: number) {
    super(`nothing of it arrived for ${ms / 1000} s`)
  }
}
