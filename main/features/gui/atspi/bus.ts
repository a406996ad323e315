// The accessibility bus, a D-Bus of its own on which each app serves its elements.
import type { Socket } from 'node:net'
import { createClient, type MessageBus, TimeoutError } from 'dbus-native'
import pLimit from 'p-limit'
import { z } from 'zod'
import { expected } from '../../../lib/diagnostics.ts'

const ANSWER_WITHIN_MS = 5000
const LARGEST_MESSAGE = 8 << 20
/** The bus lets one connection wait for only so many answers. */
const CALLS_AT_ONCE = 48

/** An object on the bus: the unique name of the connection that serves it, and its path. */
export const address = z.tuple([z.string(), z.string()])
export type Address = z.output<typeof address>

export class BusMissing extends Error {}

export function isTimeout(error: unknown): boolean {
  return error instanceof TimeoutError
}

/** An element can go between any two calls, and toolkits leave methods out. A hung app is another matter. */
export function orElse<T, Other>(answer: Promise<T>, other: Other): Promise<T | Other> {
  return answer.catch((error: unknown) => (isTimeout(error) ? Promise.reject(error) : other))
}

export interface CallOptions {
  signature?: string
  body?: unknown[]
  timeout?: number
}

export class Bus {
  isOpen = true
  readonly #client: MessageBus
  readonly #limit = pLimit(CALLS_AT_ONCE)

  /** @param to A bus's address, or a socket that is connected to an app itself. */
  constructor(to: string | Socket) {
    // Other kinds of address would have the library start a program or use the network.
    if (typeof to === 'string' && !/^unix:[^;]+$/.test(to)) throw new BusMissing()
    this.#client = createClient({
      ...(typeof to === 'string' ? { busAddress: to } : { stream: to, direct: true }),
      authMethods: ['EXTERNAL'],
      maxMessageSize: LARGEST_MESSAGE,
    })
    const lost = (): void => {
      this.isOpen = false
    }
    this.#client.connection.on('error', lost).on('close', lost).on('handlerError', expected('A bad message'))
  }

  /** @param method As in `Accessible.GetRole`, or with the whole name of an interface that is not AT-SPI's. */
  async call<T>(
    [destination, path]: Address,
    method: string,
    answer: z.ZodType<T>,
    { signature, body, timeout = ANSWER_WITHIN_MS }: CallOptions = {},
  ): Promise<T> {
    const dot = method.lastIndexOf('.')
    const message = { destination, path, signature, body, member: method.slice(dot + 1) }
    const name = interfaceNamed(method.slice(0, dot))
    // The time in the queue counts, or a hung app's thousand calls would each wait in turn.
    const giveUpAt = performance.now() + timeout
    const send = async (): Promise<unknown> =>
      this.#client.invoke(
        { ...message, interface: name },
        { timeout: Math.max(1, Math.round(giveUpAt - performance.now())) },
      )
    return answer.parse(await this.#limit(send))
  }

  get<T>(at: Address, property: string, answer: z.ZodType<T>, timeout?: number): Promise<T> {
    const dot = property.lastIndexOf('.')
    const body = [interfaceNamed(property.slice(0, dot)), property.slice(dot + 1)]
    return this.call(at, 'org.freedesktop.DBus.Properties.Get', answer, { signature: 'ss', body, timeout })
  }

  /** The bus has this from the kernel, which told it who connected. No app has a say in it. */
  pidOf(connection: string): Promise<number> {
    const daemon: Address = ['org.freedesktop.DBus', '/org/freedesktop/DBus']
    const options = { signature: 's', body: [connection] }
    return this.call(daemon, 'org.freedesktop.DBus.GetConnectionUnixProcessID', z.number(), options)
  }

  close(): void {
    this.#client.connection.end()
  }
}

/** The session bus knows the address, and starts the accessibility bus if it is installed. */
export async function openAccessibilityBus(env: NodeJS.ProcessEnv): Promise<Bus> {
  if (env.AT_SPI_BUS_ADDRESS) return new Bus(env.AT_SPI_BUS_ADDRESS)
  const session = new Bus(env.DBUS_SESSION_BUS_ADDRESS ?? `unix:path=${env.XDG_RUNTIME_DIR}/bus`)
  try {
    return new Bus(
      await session.call(['org.a11y.Bus', '/org/a11y/bus'], 'org.a11y.Bus.GetAddress', z.string()),
    )
  } catch {
    throw new BusMissing()
  } finally {
    session.close()
  }
}

function interfaceNamed(name: string): string {
  return name.includes('.') ? name : `org.a11y.atspi.${name}`
}
