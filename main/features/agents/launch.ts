// Builds a run's sandbox, starts its agent there, and opens the conversation.

import { randomBytes, randomInt } from 'node:crypto'
import type { Socket } from 'node:net'
import { finished } from 'node:stream/promises'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Needs } from '../../core/needs.ts'
import type { ConnectionAttempt } from '../../core/network/network.ts'
import type { SpawnOrder } from '../../core/processes/processes.ts'
import type { LimitedChild } from '../../core/processes/sandbox.ts'
import { asSeenInside, mountsOfProgram } from '../../core/programs/program-mounts.ts'
import { realFolder } from '../../core/settings/folders.ts'
import { expected } from '../../lib/diagnostics.ts'
import type { Bridge } from '../../model/bridge.ts'
import type { Client } from '../../model/client.ts'
import type { Confinement } from '../../model/confinement.ts'
import { credentialsFor } from '../../model/credential.ts'
import { Failure, messageOf } from '../../model/failure.ts'
import type { Scope } from '../../model/run.ts'
import { AcpDriver } from './acp.ts'
import type { Agent, Catalog } from './catalog.ts'
import type { Inboxes } from './inbox.ts'
import { connectRun, portBeside } from './network.ts'
import { OpencodeApi } from './opencode/api.ts'
import { PASSWORD_VARIABLE } from './opencode/config.ts'
import { FallbackDriver } from './opencode/fallback-driver.ts'
import { configureOpencode, importConversation } from './opencode/setup.ts'
import type { Run, RunExecution } from './run.ts'
import { RunFolder } from './run-folder.ts'

type Parts = Needs<
  | 'network'
  | 'lentCredentials'
  | 'connections'
  | 'paths'
  | 'host'
  | 'work'
  | 'watches'
  | 'keychain'
  | 'audit'
  | 'settings'
  | 'killSwitch'
  | 'grants'
  | 'clients'
  | 'policies'
  | 'places'
  | 'processes'
  | 'gate'
>

const LAST_WORDS = 600
/**
 * Seatbelt does not nest, so on macOS an agent that confines its own commands could run none. The run's sandbox
 * holds them all the same. Claude Code's is off unless its settings turn it on, and opencode has none.
 */
const WITHOUT_OWN_SANDBOX = {
  // Read by codex-acp.
  INITIAL_AGENT_MODE: 'agent-full-access',
  GEMINI_SANDBOX: 'false',
}

export interface LaunchedAgent {
  run: Run
  execution: RunExecution
  client: Client
  agent: Agent & { executable: string }
  scope: Scope
  /** An opencode conversation to take over, as `opencode export` prints it. */
  imported?: string
}

export interface LaunchParts {
  core: Parts
  bridge: Bridge
  inboxes: Inboxes
  catalog: Catalog
}

/** Resolves once the agent has its first message. Whatever goes wrong later ends the run. */
export async function launch(parts: LaunchParts, given: LaunchedAgent): Promise<void> {
  const { processes, paths, keychain } = parts.core
  const { run, execution, agent, scope, imported } = given
  const signIn = await parts.catalog.signInOf(agent, run.record.folder, scope)
  execution.signal.throwIfAborted()
  if (signIn) execution.defer(signIn.lend(run.id, agent.executable))
  const folder = new RunFolder(paths, run.id, execution)
  folder.furnishHome(agent, signIn, execution, parts.core)
  const models = signIn?.withPlaceholders(agent.models) ?? agent.models
  const own = agent.isOpencode ? configureOpencode(folder, models, run.record.folder) : {}
  folder.mounts.push(...mountsOfProgram(agent.files, folder.mounts, parts.core))
  const { confinement, env } = await confinementForRun(parts, given, folder)
  const order = {
    owner: run.id,
    confinement,
    cwd: run.record.folder,
    env: { ...env, ...signIn?.variables, ...own },
    label: run.client.name,
  }
  if (imported)
    await importConversation(
      processes,
      order,
      asSeenInside(agent.executable),
      folder.write('import.json', imported),
    )

  // Every agent gets one: behind a wrapper, any of them may be opencode, which opens a port unasked.
  const password = randomBytes(24).toString('hex')
  execution.defer(keychain.conceal(password))
  const port = portBeside(scope.ports, randomInt(20_000, 32_000))
  const isHttp = agent.isOpencode && agent.args[0] === 'serve'
  // `opencode acp` serves HTTP too, and leaves standard input as a second channel.
  const args = isHttp
    ? ['acp', ...agent.args.slice(1), '--hostname', '127.0.0.1', '--port', `${port}`]
    : agent.args
  const acp = await startAgent(parts.core, given, {
    ...order,
    argv: [agent.executable, ...args].map(asSeenInside),
    env: { ...order.env, [PASSWORD_VARIABLE]: password },
  })

  const { record } = run
  if (isHttp) {
    const connect = (): Promise<Socket> => processes.connectInside(run.id, confinement, port)
    const driver = new FallbackDriver({
      api: new OpencodeApi({ port, password, connect, signal: execution.signal }),
      acp,
      listener: execution,
      folder: record.folder,
      onFailure: (error) =>
        execution.signal.aborted || run.end(`both channels failed (${messageOf(error)})`, true),
    })
    record.sessionId = await driver.open(record.sessionId)
    return execution.connect(driver)
  }
  // opencode has the relay in its configuration.
  const servers = agent.isOpencode ? [] : [{ name: 'drawbridge', ...folder.relay, env: [] }]
  record.sessionId = await acp.open(record.folder, servers, record.sessionId)
  return execution.connect(acp)
}

/** The run's sandbox, with its socket and its way out. */
async function confinementForRun(
  { core, bridge, inboxes }: LaunchParts,
  { run, execution, client, agent, scope }: LaunchedAgent,
  folder: RunFolder,
): Promise<{ confinement: Confinement; env: Record<string, string> }> {
  const { folders } = core.policies.of(client)
  if (folders.length === 0 || realFolder(run.record.folder) !== run.record.folder)
    throw new Failure('denied', `${run.record.folder} is no longer an allowed folder`)
  const hasPrivateLoopback = core.paths.platform === 'linux'
  if (!hasPrivateLoopback && !scope.internet)
    throw new Failure('unavailable', 'only Linux can run an agent without the internet')
  const onRefusal = (what: string): void => inboxes.reject(run, what)
  const byHost = scope.byHost ? (attempt: ConnectionAttempt) => core.connections.decide(attempt) : undefined
  const isLent = (target: ConnectionAttempt): boolean =>
    credentialsFor(core.lentCredentials.of(run.id), target).length > 0
  const network =
    hasPrivateLoopback || byHost
      ? connectRun({ network: core.network, owner: run.id, scope, execution, onRefusal, byHost, isLent })
      : ({ network: 'open' } as const)
  const confinement = { folders, ...network, privateTmp: true, mounts: folder.mounts }
  execution.defer(await bridge.serveSocket(folder.socket, inboxes.doorOf(run), { atOnce: true }))
  execution.signal.throwIfAborted()

  const homes = Object.entries(agent.homeVariables).map(([name, path]) => [
    name,
    `${folder.homeInside}/${path}`,
  ])
  const env = {
    ...(core.paths.platform === 'darwin' && WITHOUT_OWN_SANDBOX),
    ...Object.fromEntries(homes),
    HOME: folder.homeInside,
    // A workspace's opencode.json and .opencode would start programs with no receipt.
    OPENCODE_DISABLE_PROJECT_CONFIG: '1',
  }
  return { confinement, env }
}

async function startAgent(
  { processes }: Needs<'processes'>,
  { run, execution }: LaunchedAgent,
  order: Omit<SpawnOrder, 'stdio'>,
): Promise<AcpDriver> {
  execution.signal.throwIfAborted()
  const writes = { kind: 'run', title: run.record.title } as const
  const child: LimitedChild = await processes.spawn({ ...order, writes, stdio: ['pipe', 'pipe', 'pipe'] })
  execution.defer(() => void child.kill())
  const [input, output, errors] = child.pipes as [Socket, Socket, Socket]
  let lastWords = ''
  errors.setEncoding('utf8').on('data', (text) => (lastWords = (lastWords + text).slice(-LAST_WORDS)))
  const spoken = finished(errors, { writable: false }).catch(expected('Any end will do'))
  const exited = child.exited.then(async ({ code, signal }) => {
    // What it left behind may hold the pipe open.
    await Promise.race([spoken, sleep(500)])
    const limit = child.stoppedByLimit?.()
    const cause = limit ?? signal
    const how = cause ? `was ended by ${cause}` : `exited with code ${code}`
    const words = lastWords.trim() && ` after printing: ${lastWords.trim()}`
    if (!execution.signal.aborted) run.end(`the agent ${how}${words}`, code !== 0)
  })
  // An agent that is exiting closes its output first, and its exit tells more.
  const explain = (): Promise<unknown> => Promise.race([exited, sleep(2000)])
  const acp = await AcpDriver.connect(input, output, execution).catch(async (error) => {
    await explain()
    throw error
  })
  void acp.closed
    .then(explain)
    .then(() => execution.signal.aborted || run.end('the agent stopped answering', true))
  return acp
}
