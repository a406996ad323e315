// Serves `drawbridge run`, `ps` and `attach`. The command names itself on a socket of the bridge, and main then
// connects to it, because a run's terminal is handed over as a descriptor and the bridge carries only text.
import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { z } from 'zod'
import { assertUsersOwn } from '../../core/clients/identify.ts'
import type { Needs } from '../../core/needs.ts'
import { settlesWithin } from '../../core/processes/deadline.ts'
import { type Descriptors, loadDescriptors } from '../../lib/descriptors.ts'
import { doNothing, logged } from '../../lib/diagnostics.ts'
import { WorkerLink } from '../../lib/worker-link.ts'
import type { AcceptLines, Bridge } from '../../model/bridge.ts'
import type { AgentProfiles } from '../../model/covered-agent.ts'
import { toFailure } from '../../model/failure.ts'
import { CliLink, OWN_FAILURE } from './cli-link.ts'
import { type CliRequest, readRequest, USAGE } from './cli-request.ts'
import { CannotExecute } from './command.ts'
import { type LaunchCore, type LaunchParts, launch } from './launch.ts'
import { RestingClients } from './resting-clients.ts'
import { IN_TERMINAL, linkFolders } from './run-client.ts'
import type { TerminalParts } from './run-terminal.ts'
import { listAsJson, listAsTable, Runs } from './runs.ts'
import { serveRuns } from './window.ts'

const helloSchema = z.object({ socket: z.string().regex(/^cli-\d{1,10}\.sock$/) })
const WIND_UP_MS = 5000
const DISABLED = 'Drawbridge is disabled. Enable it in its window.'

export function startRuns(
  core: LaunchCore & Needs<'host' | 'view' | 'onQuit'>,
  bridge: Bridge,
  profiles: AgentProfiles = { find: async () => null },
): void {
  const { paths } = core
  const runs = new Runs()
  const resting = new RestingClients(core)
  const screens: TerminalParts['screens'] = new WorkerLink(join(paths.dist, 'screen-worker.cjs'))
  const serving = new Set<Promise<void>>()
  let system: Descriptors | undefined

  async function serveCommand(socket: string): Promise<void> {
    system ??= loadDescriptors(paths.native)
    const link = await CliLink.open(paths, socket, system)
    try {
      const frame = await link.request
      if (frame)
        await obey({ core, bridge, profiles, runs, resting, screens, system }, readRequest(frame), link)
    } catch (error) {
      const { code, message } = toFailure(error)
      const exitCode = error instanceof CannotExecute ? error.exitCode : OWN_FAILURE
      link.exit(exitCode, { lastWords: code === 'disabled' ? DISABLED : message })
    }
  }

  const accept: AcceptLines = async (peer, line) => {
    // A confined process would otherwise get a remembered task, with another folder and its credentials.
    assertUsersOwn(peer, core.processes)
    return {
      onMessage(message) {
        const hello = helloSchema.safeParse(message)
        if (!hello.success) return line.close()
        const served = serveCommand(hello.data.socket).catch(logged('Serving `drawbridge run`'))
        serving.add(served)
        void served.then(() => {
          serving.delete(served)
          line.close()
        })
      },
      onClose: doNothing,
    }
  }

  rmSync(linkFolders(paths), { recursive: true, force: true })
  serveRuns(core, runs)
  bridge.serveLines(join(paths.run, 'cli.sock'), accept).catch(logged('Listening for `drawbridge run`'))
  core.onQuit(async () => {
    // Quit has ended their tasks already, which stops them. An agent's conversation has yet to be written back.
    for (const run of runs.running()) run.stoppedBy = 'the quitting of Drawbridge'
    await settlesWithin(WIND_UP_MS, Promise.all(serving))
    await screens.close()
  })
}

async function obey(parts: LaunchParts, request: CliRequest, link: CliLink): Promise<void> {
  const { core, runs } = parts
  if (request.verb === 'run') return launch(parts, request, link)
  if (request.verb === 'attach') {
    const run = runs.get(request.id)
    return core.gate.perform({
      event: {
        kind: 'user',
        client: run.facts.client,
        summary: `Attached to ${request.id}`,
        decidedBy: IN_TERMINAL,
      },
      effect: 'loosens',
      run: () => run.attach(link),
    })
  }
  if (request.verb === 'help') link.print(USAGE)
  else link.print(request.asJson ? listAsJson(runs.running()) : listAsTable(runs.running(), core.paths.home))
  link.exit(0)
}
