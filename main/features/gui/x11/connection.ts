import { type Callback, type Client, createClient, type Display, type Extensions } from 'x11'

const BAD_WINDOW = 3
const BAD_DRAWABLE = 9
const LONGEST_PROPERTY_WORDS = 4096

export function ask<T>(request: (callback: Callback<T>) => unknown): Promise<T> {
  return new Promise((resolve, reject) => {
    request((error, value) => {
      if (error) reject(error)
      else resolve(value)
      return true
    })
  })
}

export function xErrorOf(error: unknown): unknown {
  return error instanceof Error && 'error' in error ? error.error : undefined
}

/** A window can close between any two requests. */
export function isGone(error: unknown): boolean {
  return xErrorOf(error) === BAD_WINDOW || xErrorOf(error) === BAD_DRAWABLE
}

export function unlessGone<T>(answer: Promise<T>): Promise<T | null> {
  return answer.catch((error: unknown) => (isGone(error) ? null : Promise.reject(error)))
}

export class Connection {
  readonly display: Display
  readonly client: Client
  readonly extensions: Extensions
  readonly root: number
  /** A window that is never shown. */
  readonly unmapped: number

  static async open(name: string): Promise<Connection> {
    const display = await ask<Display>((done) =>
      // A request without a reply fails when its window has just closed, which the next check finds.
      createClient({ display: name, shm: false }, done).on('error', (error) =>
        done(error, undefined as never),
      ),
    )
    const load = <Name extends keyof Extensions>(extension: Name): Promise<Extensions[Name]> =>
      ask<Extensions[Name]>((done) => display.client.require(extension, done)).catch(() => {
        throw new Error(`the X server lacks the ${extension} extension`)
      })
    const [xtest, res, xkb, shape, xinput] = await Promise.all([
      load('xtest'),
      load('res'),
      load('xkb'),
      load('shape'),
      load('xinput'),
    ])
    return new Connection(display, { xtest, res, xkb, shape, xinput })
  }

  constructor(display: Display, extensions: Extensions) {
    this.display = display
    this.client = display.client
    this.extensions = extensions
    this.root = display.screen[Number(this.client.screenNum)]?.root ?? 0
    this.unmapped = this.client.AllocID()
    this.client.CreateWindow(this.unmapped, this.root, 0, 0, 1, 1)
  }

  atom(name: string): Promise<number> {
    return ask((done) => this.client.InternAtom(false, name, done))
  }

  /** Empty if the window does not have it. */
  async property(window: number, name: string): Promise<Buffer> {
    const atom = await this.atom(name)
    const { data } = await ask<{ data: Buffer }>((done) =>
      this.client.GetProperty(0, window, atom, 0, 0, LONGEST_PROPERTY_WORDS, done),
    )
    return data
  }

  /** A property that lists windows or atoms. */
  async numbers(window: number, name: string): Promise<number[]> {
    const data = await this.property(window, name)
    return Array.from({ length: data.length >> 2 }, (_, index) => data.readUInt32LE(index * 4))
  }

  /** Children come from the bottom of the stack to the top. */
  tree(window: number): Promise<{ parent: number; children: number[] }> {
    return ask((done) => this.client.QueryTree(window, done))
  }

  /** No other client is served meanwhile, so nothing can move or take the focus between a check and an input. */
  async exclusively<T>(work: () => Promise<T>): Promise<T> {
    this.client.GrabServer()
    try {
      return await work()
    } finally {
      this.client.UngrabServer()
      await this.client.sync()
    }
  }
}
