// One life of a server that has been admitted: its process, if it has one, and its connection.
import type { Socket } from 'node:net'
import type { Needs } from '../../../core/needs.ts'
import { settlesWithin } from '../../../core/processes/deadline.ts'
import { doubtsAbout } from '../../../core/processes/doubts.ts'
import type { SpawnOrder } from '../../../core/processes/processes.ts'
import type { LimitedChild } from '../../../core/processes/sandbox.ts'
import type { OwnCodeContext } from '../../../core/programs/own-code.ts'
import type { ChildTool } from '../child-tool.ts'
import type { Catalog } from '../content/catalog.ts'
import { answerServer, type InputParts } from '../input/answer-server.ts'
import type { Inspection } from '../receipts/inspection.ts'
import { titleOf } from '../receipts/receipts.ts'
import type { SignIns } from '../sign-in/sign-ins.ts'
import { Connection } from './connection.ts'
import { limitToHosts } from './hosts.ts'
import type { ServerLog } from './log.ts'
import type { HttpTarget, SignInOrder } from './messages.ts'
import type { Delivery } from './secrets.ts'
import { rootsOf } from './server-access.ts'
import type { ServerThread } from './server-thread.ts'

/** How long a server has to end by itself once it is stopped. */
const GOODBYE_MS = 500
/** How long the last words of a server that has exited may take to arrive. */
const LAST_WORDS_MS = 200
const NOTHING = { argv: ['/bin/sh', '-c', ':'], env: {}, stdio: ['ignore', 'ignore', 'ignore'] } as const

export type SessionCore = Needs<
  'paths' | 'host' | 'audit' | 'gate' | 'processes' | 'killSwitch' | 'notices' | 'network'
> &
  OwnCodeContext &
  InputParts & { thread: ServerThread; signIns: SignIns }

export interface SessionEnd {
  cause: string
  /** Set if it ended because the server wants the user to sign in. */
  signIn?: SignInOrder
}

export interface Session {
  inspection: Inspection
  delivery: Delivery
  log: ServerLog
  signal: AbortSignal
  /** Called when it is ready, and again whenever its list changes. */
  onTools(tools: ChildTool[], connection: Connection): void
  onCatalog?(catalog: Catalog): void
  onUpdated?(uri: string): void
}

/** Resolves once nothing of it is left. Null if what was inspected has changed since. */
export async function runSession(core: SessionCore, session: Session): Promise<SessionEnd | null> {
  const { inspection, delivery, signal } = session
  const { entry, content } = inspection
  const hosts = delivery.launch.transport === 'stdio' ? delivery.launch.hosts : undefined
  const endHosts = hosts && limitToHosts(core, entry, hosts, session.log)
  try {
    signal.throwIfAborted()
    const order = orderFor(session)
    // Building a sandbox takes a while, and that must not come between the check and the start.
    if (order?.confinement) await (await core.processes.spawn({ ...order, ...NOTHING })).exited
    signal.throwIfAborted()
    // Checked again here because a `git pull` can land while files are hashed or the keychain answers.
    if (!inspection.isCurrent()) return null
    const event = {
      kind: 'system',
      summary: `Starting the server ${titleOf(entry, core.paths.home)}`,
      decision: 'allow',
      decidedBy: entry.workspace ? 'its receipt' : 'settings.json',
      detail: { server: entry.id, digest: content.digest },
    } as const
    const child = await core.gate.perform({
      event,
      effect: 'loosens',
      run: () => order && core.processes.spawn(order),
    })
    delivery.started()
    return await serveSession(core, session, child)
  } finally {
    endHosts?.()
    if (delivery.launch.transport === 'stdio') await stopProcesses(core, entry)
    delivery.discard()
  }
}

async function stopProcesses(core: SessionCore, entry: Inspection['entry']): Promise<void> {
  const lines = await doubtsAbout(core.processes.stopOwner(entry.id))
  if (lines.length === 0) return
  const title = `Some processes of the server ${titleOf(entry, core.paths.home)} may still be running`
  core.notices.show({ id: `${entry.id} stop`, tone: 'failure', title, lines })
}

function orderFor({ inspection, delivery }: Session): SpawnOrder | null {
  const { launch, mounts } = delivery
  if (launch.transport === 'http') return null
  const { entry, reach } = inspection
  return {
    owner: entry.id,
    confinement: reach.confinement && {
      ...reach.confinement,
      mounts: [...(reach.confinement.mounts ?? []), ...mounts],
    },
    argv: [launch.command, ...launch.args],
    cwd: launch.cwd,
    env: launch.env,
    stdio: ['pipe', 'pipe', 'pipe'],
    label: `the server ${entry.name}`,
  }
}

async function serveSession(
  core: SessionCore,
  session: Session,
  child: LimitedChild | null,
): Promise<SessionEnd> {
  const { inspection, delivery, log, signal, onTools, onCatalog, onUpdated } = session
  const { entry } = inspection
  const { launch } = delivery
  const http = await httpTargetOf(core, session)
  const [input, output, errors] = (child?.pipes ?? []) as Socket[]
  const connection: Connection = new Connection(
    core.thread,
    { version: core.host.version, roots: rootsOf(entry, inspection.launch, core), http },
    input && output ? { input, output } : null,
    {
      onLog: (text) => log.add(text),
      onTools: (tools) => {
        clearTimeout(deadline)
        if (!signal.aborted) onTools(tools, connection)
      },
      onCatalog: (catalog) => signal.aborted || onCatalog?.(catalog),
      onUpdated: (uri) => signal.aborted || onUpdated?.(uri),
      onAsk: (requests, caller, withdrawn) =>
        answerServer({ parts: core, server: entry, signal: withdrawn }, requests, caller),
      onRenewed: async (signIn) =>
        void (http && (await core.signIns.storeRefreshed(entry, http.url, signIn))),
    },
  )
  const deadline = setTimeout(
    () => connection.end(`It was not ready within ${launch.startTimeoutMs / 1000} s.`),
    launch.startTimeoutMs,
  )
  const logged = errors && log.follow(errors)
  void child?.exited.then(async ({ code, signal: name }) => {
    await settlesWithin(LAST_WORDS_MS, Promise.all([logged, connection.idle()]))
    const cause = child.stoppedByLimit?.() ?? name
    connection.end(cause ? `It was ended by ${cause}.` : `It exited with code ${code}.`)
  })

  const stop = async (): Promise<void> => {
    if (!core.killSwitch.state) {
      connection.sayGoodbye()
      await settlesWithin(GOODBYE_MS, connection.ended)
    }
    connection.end('It was stopped.')
  }
  if (signal.aborted) void stop()
  signal.addEventListener('abort', stop)
  const { cause, need } = await connection.ended
  signal.removeEventListener('abort', stop)
  clearTimeout(deadline)
  errors?.destroy()
  const signIn =
    need && http?.oauth ? { url: http.url, company: http.company, oauth: http.oauth, need } : undefined
  return { cause: log.redact(cause), signIn }
}

async function httpTargetOf(
  core: SessionCore,
  { inspection, delivery }: Session,
): Promise<HttpTarget | null> {
  const { launch } = delivery
  if (launch.transport !== 'http') return null
  const { url, headers, isSse = false } = launch
  const hasToken = Object.keys(headers).some((name) => name.toLowerCase() === 'authorization')
  const oauth = !hasToken && (launch.oauth ?? {})
  const signIn = oauth ? await core.signIns.load(inspection.entry, url) : null
  return { url, headers, isSse, company: await core.processes.companyNetwork(), oauth, signIn }
}
