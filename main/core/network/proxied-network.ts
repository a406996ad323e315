// Main's side of the network by host: it joins sandboxes to the proxy, and answers the proxy.
import { randomBytes } from 'node:crypto'
import { doNothing, expected, logText } from '../../lib/diagnostics.ts'
import type { Confinement } from '../../model/confinement.ts'
import { Failure, messageOf } from '../../model/failure.ts'
import type { Recorder } from '../audit/entry.ts'
import type { Health } from '../health/health.ts'
import { settlesWithin } from '../processes/deadline.ts'
import type { BuildSandbox, Sandbox } from '../processes/sandbox.ts'
import { Connections } from './connections.ts'
import { Decisions } from './decisions.ts'
import { answerInterceptor, type Interception } from './interception.ts'
import type { MachinePorts } from './machine-ports.ts'
import type { Entrance, MainCalls } from './messages.ts'
import type { Connection, ConnectionPolicy, Network, OpenedPort, Target } from './network.ts'
import { OwnersPorts } from './owners-ports.ts'
import { ProxiedSandbox } from './proxied-sandbox.ts'
import type { ProxyProcess } from './proxy-process.ts'
import { ProxySupervisor, type SupervisorParts } from './proxy-supervisor.ts'
import { proxyVariables, resolverMounts } from './sandbox-settings.ts'

const CHECK = { id: 'network-proxy', title: 'Network by host' }
const FAILURES_BEFORE_BANNER = 4
/** While commands run, a port that opens or closes on either side shows on the other within this time. */
const PORT_POLL_MS = 200
/** A command does not wait longer than this for a proxy that is busy or frozen. */
const SYNC_PATIENCE_MS = 1000
const MOST_LOG_LENGTH = 4000

export interface NetworkParts extends Omit<SupervisorParts, 'callsFor'> {
  health: Health
  machinePorts: Pick<MachinePorts, 'are'>
  audit: Pick<Recorder, 'note'>
}

export class ProxiedNetwork implements Network {
  readonly #connections = new Connections()
  readonly #decisions = new Decisions(() => this.#reservedPorts())
  readonly changed = this.#connections.changed
  readonly ended = this.#connections.ended
  readonly failed = this.#decisions.failed
  readonly #parts: NetworkParts
  readonly #supervisor: ProxySupervisor
  readonly #ports: OwnersPorts
  readonly #sandboxes = new Map<number, ProxiedSandbox>()
  readonly #reservations: (() => number | null)[] = []
  #interception: Interception | null = null
  #lastSandbox = 0
  #poll: NodeJS.Timeout | null = null

  constructor(parts: NetworkParts) {
    this.#parts = parts
    this.#supervisor = new ProxySupervisor({ ...parts, callsFor: (proxy) => this.#callsFor(proxy) })
    this.#ports = new OwnersPorts(this.#supervisor, this.#sandboxes)
    this.#supervisor.lost.on(({ why, failures }) => this.#recover(why, failures))
  }

  get proxyPid(): number | undefined {
    return this.#supervisor.current?.pid
  }

  setPolicy(policy: ConnectionPolicy): void {
    this.#decisions.commonPolicy = policy
  }

  setPolicyOf(owner: string, policy: ConnectionPolicy): () => void {
    const { policies } = this.#decisions
    policies.set(owner, policy)
    return () => void (policies.get(owner) === policy && policies.delete(owner))
  }

  setInterception(interception: Interception): void {
    this.#interception = interception
  }

  reservePort(current: () => number | null): void {
    this.#reservations.push(current)
  }

  listeningPorts(owner: string): Promise<number[]> {
    return this.#ports.listening(owner)
  }

  async isServing(owner: string, port: number): Promise<boolean> {
    if (!(await this.listeningPorts(owner)).includes(port)) return false
    await this.#syncPorts()
    return true
  }

  openPort(owner: string, port: number): Promise<OpenedPort> {
    return this.#ports.open(owner, port)
  }

  connections(): Connection[] {
    return this.#connections.list()
  }

  cut(isMeant: (target: Target) => boolean): void {
    this.#decisions.refuseWaiting(isMeant)
    const proxy = this.#supervisor.current
    // Only with that answer does main know of every connection that reused a permission.
    proxy?.call('forgetPermissions').then(() => {
      const ids = this.connections().flatMap((connection) =>
        isMeant(connection) ? Number(connection.id) : [],
      )
      proxy.notify('cut', ids)
    }, expected('Its connections have ended with it'))
  }

  close(): void {
    this.#supervisor.stop()
    this.#connections.endAll()
  }

  /** Builds the sandboxes whose network is `hosts` so that the proxy serves them. */
  connecting(build: BuildSandbox): BuildSandbox {
    return async (owner, confinement) => {
      if (confinement.network !== 'hosts') return build(owner, confinement)
      const proxied = new ProxiedSandbox(++this.#lastSandbox, owner, this.#entranceFor(confinement))
      this.#sandboxes.set(proxied.id, proxied)
      try {
        return this.#connect(proxied, await build(owner, await this.#prepare(proxied, confinement)))
      } catch (error) {
        this.#detach(proxied)
        throw error
      }
    }
  }

  #entranceFor({ privatePorts, machinePorts, seesOwnersPorts, proxyPort }: Confinement): Entrance {
    // On macOS the listener is on the machine's own loopback, where any program could use it.
    return this.#parts.paths.platform === 'linux'
      ? { kind: 'transparent', privatePorts, machinePorts, seesOwnersPorts, proxyPort }
      : { kind: 'explicit', port: 0, password: randomBytes(16).toString('hex') }
  }

  async #prepare(proxied: ProxiedSandbox, confinement: Confinement): Promise<Confinement> {
    if (proxied.entrance.kind === 'transparent') {
      // The proxy starts while the sandbox is built.
      this.#supervisor.ready().catch(expected('Attaching the sandbox fails with the cause'))
      return { ...confinement, mounts: [...(confinement.mounts ?? []), ...resolverMounts(this.#parts.paths)] }
    }
    // Seatbelt's profile names the port, so the proxy must listen first.
    proxied.entrance = { ...proxied.entrance, port: await this.#attach(proxied) }
    return { ...confinement, proxyPort: proxied.entrance.port }
  }

  #connect(proxied: ProxiedSandbox, sandbox: Sandbox): Sandbox {
    return {
      ...sandbox,
      env: { ...sandbox.env, ...proxyVariables(proxied.entrance) },
      attach: async (running) => {
        proxied.running = running
        await Promise.all([sandbox.attach(running), proxied.isAttached || this.#attach(proxied)])
      },
      supervise: async (order, start) => {
        if (!this.#isProxyUpToDate(proxied)) await settlesWithin(SYNC_PATIENCE_MS, this.#syncPorts(proxied))
        const startCounted = (): ReturnType<typeof start> => this.#count(proxied, order.label, start())
        return sandbox.supervise ? sandbox.supervise(order, startCounted) : (await startCounted()).child
      },
      close: () => {
        this.#detach(proxied)
        sandbox.close()
      },
    }
  }

  #count<Started extends { warden: number; child: { ended: Promise<void> } }>(
    proxied: ProxiedSandbox,
    label: string,
    starting: Promise<Started>,
  ): Promise<Started> {
    const warden = starting.then((started) => started.warden, doNothing)
    const command = { label, warden, ended: new AbortController() }
    proxied.add(command)
    void starting
      .then(({ child }) => child.ended, doNothing)
      .then(() => {
        proxied.commands.delete(command)
        // A given reason spares the costly error that would be made otherwise.
        command.ended.abort('The command has ended.')
      })
    this.#pollPorts()
    return starting
  }

  async #attach(proxied: ProxiedSandbox): Promise<number> {
    const { id, owner, entrance } = proxied
    try {
      const port = await (await this.#supervisor.ready()).call('attach', { id, owner, entrance })
      proxied.isAttached = true
      if (proxied.hasEnded) this.#detach(proxied)
      this.#parts.health.report({ ...CHECK, state: 'ok', detail: 'The proxy is running.' })
      return port
    } catch (error) {
      const detail = `The sandbox's network cannot be set up: ${messageOf(error).replace(/\.$/, '')}.`
      const mend = "On Linux it needs a kernel with nftables. Or set the client's network to open or off."
      if (!proxied.hasEnded) this.#parts.health.report({ ...CHECK, state: 'failed', detail, mend })
      throw new Failure('unavailable', `The command did not run. ${detail} ${mend}`)
    }
  }

  #detach(proxied: ProxiedSandbox): void {
    this.#decisions.refuseWaiting((_, sandbox) => sandbox === proxied)
    proxied.isAttached = false
    proxied.hasEnded = true
    proxied.running = null
    const forget = (): void => void this.#sandboxes.delete(proxied.id)
    // Its last connections are reported before that answer.
    if (this.#supervisor.current) this.#supervisor.current.call('detach', proxied.id).then(forget, forget)
    else forget()
  }

  #recover(why: string, failures: number): void {
    const { audit, health } = this.#parts
    this.#decisions.refuseWaiting(() => true)
    this.#connections.endAll()
    if (failures <= FAILURES_BEFORE_BANNER)
      audit.note({ kind: 'system', summary: `The network proxy ${why}, which closed its connections` })
    if (failures >= FAILURES_BEFORE_BANNER)
      health.report({
        ...CHECK,
        state: 'failed',
        detail: `Sandboxes have no network: the proxy keeps failing. The last one ${why}.`,
        mend: 'Drawbridge keeps trying. If this stays, restart it, or build or install it again.',
      })
    for (const proxied of this.#sandboxes.values())
      if (proxied.isAttached)
        this.#attach(proxied).then(
          () => Promise.all([this.#syncPorts(proxied), this.#ports.reopen(proxied)]),
          // A live proxy has refused it, as when its port is taken. The next command builds a new sandbox.
          () => this.#supervisor.current && proxied.running?.end(),
        )
  }

  /** Whether a command can start in the sandbox without a word to the proxy, which would add an eighth to its time. */
  #isProxyUpToDate({ owner, mayHavePermissions, machinePortsSeen }: ProxiedSandbox): boolean {
    if (mayHavePermissions || !machinePortsSeen) return false
    // A running command may have opened a port since the proxy looked.
    if (this.#sandboxes.values().some((each) => each.owner === owner && each.commands.size > 0)) return false
    return this.#parts.machinePorts.are(machinePortsSeen)
  }

  /** Without `starting`, for every sandbox. With it, for those of its owner. */
  async #syncPorts(starting?: ProxiedSandbox): Promise<void> {
    const sandboxes = [...this.#sandboxes.values()].filter(
      ({ owner, isAttached }) => isAttached && owner === (starting?.owner ?? owner),
    )
    const order = {
      sandboxes: sandboxes.map(({ id }) => id),
      reserved: this.#reservedPorts(),
      starting: starting?.id ?? null,
    }
    if (starting) starting.mayHavePermissions = false
    for (const sandbox of sandboxes) sandbox.machinePortsSeen = null
    const seen = await this.#supervisor.current
      ?.call('syncPorts', order)
      .catch(expected('The next proxy starts afresh'))
    for (const sandbox of sandboxes) sandbox.machinePortsSeen = seen ?? null
  }

  /** Goes on until it has looked once after the last command has ended. */
  #pollPorts(): void {
    this.#poll ??= setTimeout(async () => {
      const isBusy = (): boolean => this.#sandboxes.values().some(({ commands }) => commands.size > 0)
      const wasBusy = isBusy()
      await this.#syncPorts()
      this.#poll = null
      if (wasBusy || isBusy()) this.#pollPorts()
    }, PORT_POLL_MS).unref()
  }

  #reservedPorts(): number[] {
    const ofProxy = [...this.#sandboxes.values()].flatMap(({ entrance }) =>
      entrance.kind === 'explicit' ? entrance.port : [],
    )
    return [...ofProxy, ...this.#reservations.flatMap((current) => current() ?? [])]
  }

  #callsFor(proxy: () => ProxyProcess): MainCalls {
    return {
      ...answerInterceptor(
        () => this.#interception,
        () => proxy().exited,
      ),
      decide: async (question) => {
        const sandbox = this.#sandboxes.get(question.sandbox)
        if (sandbox) sandbox.mayHavePermissions = true
        return sandbox?.running
          ? this.#decisions.answer(sandbox, question)
          : { refusal: 'The sandbox has ended.' }
      },
      openSocket: async (order) => {
        const running = this.#sandboxes.get(order.sandbox)?.running
        if (!running) throw new Failure('unavailable', 'the sandbox has ended')
        const opening =
          order.kind === 'connected' ? running.connected(order.port) : running.socket(order.kind)
        const socket = await opening.catch((error) =>
          Promise.reject(new Failure('unavailable', messageOf(error))),
        )
        return proxy().pass(socket)
      },
      report: (report) => this.#connections.take(report, (id) => this.#sandboxes.get(id)),
      fail: async ({ sandbox, host, port, command, cause, reason }) => {
        const owner = this.#sandboxes.get(sandbox)?.owner
        if (owner) this.failed.emit({ owner, host, port, command, cause, reason })
      },
      log: (text) => logText(`Network proxy: ${text.slice(0, MOST_LOG_LENGTH)}`),
    }
  }
}
