// Main's handle on one run of the proxy's process.
import { once } from 'node:events'
import { closeSync } from 'node:fs'
import { connect, type Socket } from 'node:net'
import { join } from 'node:path'
import { type Descriptors, loadDescriptors, orFail } from '../../lib/descriptors.ts'
import { expected } from '../../lib/diagnostics.ts'
import { openRpc, type Port, type Rpc } from '../../lib/rpc.ts'
import { Failure } from '../../model/failure.ts'
import type { Utility } from '../host/host.ts'
import { makePrivateFolder, type Paths } from '../host/paths.ts'
import { settlesWithin } from '../processes/deadline.ts'
import { fromProxySchema, type MainCalls, type ProxyCalls, type ProxySetup } from './messages.ts'
import { descriptorOf, passingSocketIn } from './passing.ts'

/** A proxy that leaves a call unanswered for this long counts as frozen. */
const PATIENCE_MS = 20_000

export type ForkUtility = (bundle: string, serviceName: string) => Utility

export class ProxyProcess {
  /** Gives how it ended, as in "exited with code 1". */
  readonly exited: Promise<string>
  readonly #paths: Paths
  readonly #child: Utility
  readonly #link: Rpc<ProxyCalls>
  #sockets: { channel: Socket; system: Descriptors } | null = null
  #passed = 0
  #hasStarted = false
  #endedFor: string | null = null

  constructor(paths: Paths, fork: ForkUtility, main: MainCalls) {
    this.#paths = paths
    this.#child = fork(join(paths.dist, 'network-proxy.cjs'), 'Drawbridge network')
    const port: Port = {
      postMessage: (message) => this.#child.postMessage(message),
      on: (event, hear) =>
        this.#child.on(event, (raw) => {
          if (fromProxySchema.safeParse(raw).success) hear(raw)
          else this.kill('sent a message that is not in its protocol')
        }),
    }
    this.#link = openRpc(port, main)
    this.exited = new Promise((resolve) => {
      this.#child.on('exit', (code) => resolve(this.#hangUp(`exited with code ${code}`)))
    })
  }

  get isServing(): boolean {
    return this.#hasStarted && !this.#endedFor
  }

  get pid(): number | undefined {
    return this.#child.pid
  }

  async start(setup: Pick<ProxySetup, 'lastId' | 'variables'>): Promise<void> {
    const { platform, native, run } = this.#paths

    const socketFolder = platform === 'linux' ? run : null
    makePrivateFolder(run)
    await this.call('start', { ...setup, native, socketFolder })
    if (socketFolder !== null) await this.#connect(socketFolder)
    this.#hasStarted = true
  }

  async #connect(socketFolder: string): Promise<void> {
    const { path, release } = passingSocketIn(socketFolder)
    const channel = connect(path)
    await once(channel, 'connect').finally(release)
    this.#sockets = {
      channel: channel.on('error', expected('It has ended')).unref(),
      system: loadDescriptors(this.#paths.native),
    }
  }

  readonly call: Rpc<ProxyCalls>['call'] = (method, ...parameters) => {
    const answer = this.#link.call(method, ...parameters)
    void settlesWithin(PATIENCE_MS, answer).then((isInTime) => isInTime || this.kill('stopped answering'))
    return answer
  }

  readonly notify: Rpc<ProxyCalls>['notify'] = (method, ...parameters) =>
    this.#link.notify(method, ...parameters)

  /** Hands a socket over, closes it here, and gives the serial number by which the proxy takes it. */
  pass(socket: number): number {
    try {
      if (!this.#sockets) throw new Failure('unavailable', 'The network proxy has ended.')
      const { system, channel } = this.#sockets
      orFail(system.send(descriptorOf(channel), Buffer.alloc(1), [socket]))
      return this.#passed++
    } finally {
      closeSync(socket)
    }
  }

  kill(why: string): void {
    if (this.#endedFor) return
    this.#hangUp(why)
    try {
      // A frozen process ignores the SIGTERM that `kill()` sends.
      if (this.pid) process.kill(this.pid, 'SIGKILL')
      else this.#child.kill()
    } catch {
      // It has exited already.
    }
  }

  #hangUp(why: string): string {
    this.#endedFor ??= why
    this.#link.close(new Failure('unavailable', `the network proxy ${this.#endedFor}`))
    this.#sockets?.channel.destroy()
    this.#sockets = null
    return this.#endedFor
  }
}
