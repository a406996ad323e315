// Takes one `drawbridge run` from its request to its end: asks, builds the sandbox, and starts the command there.
import { existsSync } from 'node:fs'
import { basename } from 'node:path'
import { spellCommand } from '../../../preload/spell-command.ts'
import { cleanText } from '../../core/audit/redact.ts'
import type { Needs } from '../../core/needs.ts'
import { openPtyPair } from '../../core/processes/pty.ts'
import type { LimitedChild } from '../../core/processes/sandbox.ts'
import { asSeenInside, filesOfProgram, mountsOfProgram } from '../../core/programs/program-mounts.ts'
import { newId } from '../../lib/ids.ts'
import type { Bridge } from '../../model/bridge.ts'
import type { Mount } from '../../model/confinement.ts'
import type { AgentProfiles, AgentSetup, TypedCommand } from '../../model/covered-agent.ts'
import { Failure, messageOf } from '../../model/failure.ts'
import { type CliLink, OWN_FAILURE } from './cli-link.ts'
import type { RunRequest, UserStreams } from './cli-request.ts'
import { addedToPath, passedVariables, resolveCommand } from './command.ts'
import type { RestingClients } from './resting-clients.ts'
import { Run } from './run.ts'
import { RunClient, type RunClientParts } from './run-client.ts'
import { RunTerminal, type TerminalParts } from './run-terminal.ts'
import type { Runs } from './runs.ts'
import { askForTask, type TaskParts, taskOf } from './task.ts'
import { type WatchParts, watchRun } from './watch.ts'
import { DETACHED_STREAMS, usesTerminal, Wiring } from './wiring.ts'

export type LaunchCore = RunClientParts &
  TaskParts &
  WatchParts &
  Needs<'keychain' | 'places' | 'policies' | 'connections'>

export interface LaunchParts extends TerminalParts {
  core: LaunchCore
  bridge: Bridge
  profiles: AgentProfiles
  runs: Runs
  resting: RestingClients
}

/** All that is settled before the command starts. */
interface Prepared {
  run: Run
  identity: RunClient
  command: TypedCommand
  streams: UserStreams
  umask: number
  programMounts: Mount[]
  setup: AgentSetup | undefined
}

const DEFAULT_SIZE = { cols: 80, rows: 24 }
const SHOWN_COMMAND_CHARS = 500
const HELD_NOTE = "its changes to git's config or hooks are held. Review them under Changes."

/** Resolves once the run has ended. It throws only what keeps it from being listed. */
export async function launch(parts: LaunchParts, request: RunRequest, link: CliLink): Promise<void> {
  const { core, runs, resting } = parts
  core.killSwitch.assertEnabled()
  core.settings.refresh()
  const command = resolveCommand(request, core.paths)
  const { executable, folder } = command
  const agent = await parts.profiles.find(command)
  const programMounts = await mountsFor(command, core)
  const shown = cleanText(spellCommand(command.argv), SHOWN_COMMAND_CHARS, core.keychain.secrets)
  runs.assertRoom()

  const id = newId('run')
  const name = agent?.needs.title ?? basename(executable)
  const identity = (!agent && resting.take(command)) || new RunClient(core, { id, name, folder })
  const { client } = identity
  let setup: AgentSetup | undefined
  let run: Run | undefined
  let lastWords = ''
  const ended = Promise.withResolvers<Record<string, unknown>>()
  try {
    const task = taskOf(command, agent?.needs, programMounts, core.paths.home)
    const asking = { id, client, task, command: shown, folder, exit: ended.promise }
    const grant = await askForTask(core, asking, link)
    await identity.furnish(parts.bridge)
    const relay = { command: identity.inside('relay'), args: ['connect', '--run'] }
    setup = await agent?.setUp({ client, relay })

    const { isDetached, umask } = request
    const streams = isDetached ? DETACHED_STREAMS : request.streams
    const size = link.size ?? DEFAULT_SIZE
    const pty = usesTerminal(streams) ? await openPtyPair(size.cols, size.rows) : null
    const terminal = pty && new RunTerminal(parts, id, pty, size)
    run = new Run({ id, client: { id: client.id, name }, command: shown, folder, isDetached, terminal })
    runs.add(run)
    const stopWatching = watchRun(core, run, grant)
    const prepared = { run, identity, command, streams, umask, programMounts, setup }
    lastWords = await execute(parts, prepared, link).catch(messageOf).finally(stopWatching)
  } catch (error) {
    lastWords = messageOf(error)
    throw error
  } finally {
    ended.resolve(endingOf(run, lastWords))
    const agentsNote = await setup?.finish()
    lastWords = [lastWords, agentsNote].filter(Boolean).join(' Also, ')
    if (run?.facts.isDetached && !run.exit) link.exit(OWN_FAILURE, { lastWords })
    // Through Drawbridge's tools a run can leave jobs, tabs and workers, which only the end of its client ends.
    const mayRest = !agent && run?.hasEndedByItself && !identity.hasConnected
    await Promise.all([run?.end(lastWords), mayRest ? resting.put(command, identity) : identity.remove()])
  }
}

/** The program alone is followed. Otherwise `cat ~/notes` would bring that file into the sandbox. */
async function mountsFor({ executable, folder, env }: TypedCommand, core: LaunchCore): Promise<Mount[]> {
  const writable = [...core.settings.guardedFolders, { path: folder, access: 'write', hide: [] } as const]
  const base = await core.processes.environment()
  const path = [...addedToPath(env, base), base.PATH].join(':')
  const files = filesOfProgram([executable], { ...base, PATH: path }, writable)
  // The folder may be new to Drawbridge, and a project around the program must not be laid over it.
  return mountsOfProgram(files, [{ source: folder, target: folder, access: 'write' }], core)
}

/** Resolves once the command has ended, with what the user should still be told. */
async function execute(parts: LaunchParts, prepared: Prepared, link: CliLink): Promise<string> {
  const { core } = parts
  const { run } = prepared
  const { id, client, command, terminal, isDetached } = run.facts
  const wiring = new Wiring(parts.system, prepared.streams, terminal?.pty)
  const followed = core.connections.commands.follow({ owner: client.id, command })
  try {
    if (isDetached) terminal?.startReading()
    else {
      run.showIn(link)
      await link.handOver(wiring.relayEnds)
    }
    if (link.gone.aborted) throw new Failure('denied', 'its terminal closed before it started.')
    const child = await spawn(core, prepared, wiring)
    wiring.close()
    // After Ctrl+C the user takes the run for cancelled, and would never learn its id.
    if (isDetached && link.gone.aborted) await run.stop('the closing of its terminal')
    else if (isDetached) {
      link.print(`${id}\n`)
      link.exit(0, { lastWords: link.size ? `detached. \`drawbridge attach ${id}\` joins it.` : '' })
    }
    await run.follow(child)
    // The keeper may see the latch before main does.
    if (run.exit?.signal === 'SIGKILL' && existsSync(core.paths.latch)) run.stoppedBy ??= 'the kill switch'
    return child.heldNote?.() ? HELD_NOTE : ''
  } finally {
    wiring.close()
    followed.end()
  }
}

async function spawn(core: LaunchCore, prepared: Prepared, { stdio }: Wiring): Promise<LimitedChild> {
  const { run, identity, command, streams, umask, setup } = prepared
  const { client, mount } = identity
  const { argv, executable, folder } = command
  const path = [identity.inside('bin'), ...addedToPath(command.env, await core.processes.environment())]
  const current = core.clients.get(client.id)
  if (!current || run.stoppedBy) throw new Failure('denied', 'It had not started yet.')
  const { folders, allowlist, connections } = core.policies.of(current)
  const mounts = [mount, ...(setup?.mounts ?? []), ...prepared.programMounts]
  return core.processes.spawn({
    owner: client.id,
    confinement: { folders, network: connections, privatePorts: true, privateTmp: true, mounts },
    argv: [
      ...[identity.inside('relay'), 'lead', streams.hasKeyboard ? 'f' : 'b', `${umask}`, path.join(':')],
      ...[executable, asSeenInside(executable), argv[0] ?? '', ...(setup?.args ?? argv.slice(1))],
    ],
    cwd: folder,
    env: { ...passedVariables(command.env, allowlist.env), ...setup?.env, DRAWBRIDGE_RUN: run.facts.id },
    stdio,
    terminal: run.facts.terminal !== null,
    label: run.facts.command,
    writes: { kind: 'run', title: run.facts.command },
  })
}

/** What the audit log keeps of a run's end. */
function endingOf(run: Run | undefined, lastWords: string): Record<string, unknown> {
  const { exit, stoppedBy } = run ?? {}
  return {
    ...(exit ? { exit_code: exit.code, signal: exit.signal } : { error: `It could not start. ${lastWords}` }),
    ...(stoppedBy && { stopped_by: stoppedBy }),
  }
}
