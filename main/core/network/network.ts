// What the rest of main knows of the connections that leave sandboxes whose network is `hosts`.
import type { Signal } from '../../lib/signal.ts'
import type { Interception } from './interception.ts'

/** `machine` is the loopback or an address of one of this machine's interfaces. */
export type AddressKind = 'public' | 'private' | 'machine'

export interface Target {
  /** The owner of the sandbox: a client's id, a run's or a server's. */
  owner: string
  /** A name in lower case with no final dot, `localhost`, or an IP address without brackets. */
  host: string
  port: number
  /** The label of the command that made the connection, or null if that cannot be told. */
  command: string | null
}

export interface ConnectionAttempt extends Target {
  /** Null while a name has not been looked up. Otherwise the only addresses that will be tried. */
  resolved: { addresses: string[]; kind: AddressKind } | null
  /** Aborts when nobody waits for the answer any more, as when the command has ended. */
  signal: AbortSignal
}

export type ConnectionVerdict =
  | { isAllowed: false; reason: string }
  | {
      isAllowed: true
      /**
       * For this long, further connections of that sandbox to the same host and port go to the same addresses
       * with no new decision. It is what makes many short connections quick. The shorter of a name's two
       * verdicts counts, and `cut` ends it early.
       */
      reuseMs?: number
      /** Hands the connection to the proxy's interceptor, and not to an opaque tunnel. The last verdict counts. */
      isIntercepted?: boolean
    }

/**
 * A name is decided twice: before it is looked up, since a look-up carries data too, and then with its
 * addresses. `localhost` and an IP address are decided once, with `resolved` set. The connection is held
 * meanwhile. If the policy throws, the connection is refused with the error's message.
 *
 * It is not asked about link-local addresses and Drawbridge's own ports, which are always refused, nor about
 * a port that the same owner listens on. A name that only a company's proxy can look up is decided the second
 * time as `public`, with no addresses.
 */
export type ConnectionPolicy = (attempt: ConnectionAttempt) => ConnectionVerdict | Promise<ConnectionVerdict>

export interface Connection extends Target {
  id: string
  /** In milliseconds since 1970. */
  openedAt: number
  /** Bytes out of the sandbox and into it. Those of a live connection are up to a second old. */
  sent: number
  received: number
}

export interface FailedConnection extends Target {
  /** `refused` is the policy's answer, `forbidden` can never be allowed, `cut` was waiting, and `unreachable` was allowed. */
  cause: 'refused' | 'forbidden' | 'cut' | 'unreachable' | 'limit'
  /** A whole sentence. */
  reason: string
}

export interface OpenedPort {
  /** The port of this machine's loopback that leads inside. The system chooses it, so runs never compete for one. */
  machinePort: number
  /** Also cuts the connections that came through it. The end of the sandbox does the same. */
  close(): void
}

export interface Network {
  /** Decides for every owner that has no policy of its own. Until it is set, everything is refused. */
  setPolicy(policy: ConnectionPolicy): void
  /** Decides for one owner, until the returned function is called. */
  setPolicyOf(owner: string, policy: ConnectionPolicy): () => void
  /** Answers the proxy about the requests on intercepted connections. Until it is set, they are closed. */
  setInterception(interception: Interception): void
  /** Names a port of Drawbridge's own, which no sandbox may reach or take. It is asked anew each time. */
  reservePort(current: () => number | null): void
  /** The TCP ports on which the owner's sandboxes listen now, lowest first. Only Linux tells, and only under `hosts`. */
  listeningPorts(owner: string): Promise<number[]>
  /** Whether `port` is among those. If it is, and ports are not private, the machine can reach it by now. */
  isServing(owner: string, port: number): Promise<boolean>
  /**
   * Lets this machine's programs reach one of those ports, though the owner's ports are private. It decides nothing,
   * so the caller needs the user's consent. It throws if the owner does not listen there.
   */
  openPort(owner: string, port: number): Promise<OpenedPort>
  connections(): Connection[]
  /**
   * Closes the connections that `isMeant` picks, also those that wait for a verdict. Every verdict's
   * `reuseMs` ends too, whatever it picks, so call it whenever the policy has become stricter.
   */
  cut(isMeant: (target: Target) => boolean): void
  /** The list of live connections, or their bytes, have changed. */
  readonly changed: Signal
  /** Fires once for each connection that was made, with its final bytes. */
  readonly ended: Signal<Connection>
  /** Fires before the program in the sandbox sees its connection fail. */
  readonly failed: Signal<FailedConnection>
}
