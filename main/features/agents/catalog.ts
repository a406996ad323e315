// The agents that can be started: the known ones on PATH, and those in settings.json.
import { basename } from 'node:path'
import { expandHome } from '../../core/host/paths.ts'
import type { Needs } from '../../core/needs.ts'
import { findProgram } from '../../core/programs/files.ts'
import { filesOfProgram } from '../../core/programs/program-mounts.ts'
import type { Reference } from '../../core/programs/references.ts'
import { Signal } from '../../lib/signal.ts'
import type { AgentSignIns, BrokeredSignIn } from '../../model/covered-agent.ts'
import { Failure } from '../../model/failure.ts'
import type { Scope } from '../../model/run.ts'
import type { Settings } from '../../model/settings.ts'
import { type Config, localModelPorts, readModelSettings } from './opencode/config.ts'

type Entry = Settings['agents'][string]

export interface Agent extends Entry {
  name: string
  /** Null if the command is not to be found. */
  executable: string | null
  /** What its command runs. */
  files: readonly Reference[]
  isOpencode: boolean
  /** For a known agent, the name of its profile and its sign-in file. */
  profile?: { name: string; signIn: string }
  /** For opencode, what a run gets of the user's configuration. */
  models: Config
  /** Variables that name a folder under the run's home. */
  homeVariables: Readonly<Record<string, string>>
}

const KNOWN = [
  { name: 'opencode', command: 'opencode', args: ['serve'], signIn: '.local/share/opencode/auth.json' },
  {
    name: 'claude',
    command: 'claude-agent-acp',
    args: [],
    signIn: '.claude/.credentials.json',
    // Otherwise it keeps a file directly in home, which a run cannot write.
    homeVariables: { CLAUDE_CONFIG_DIR: '.claude' },
  },
  { name: 'codex', command: 'codex-acp', args: [], signIn: '.codex/auth.json' },
]

type CatalogCore = Needs<'paths' | 'settings' | 'processes'>

export class Catalog {
  readonly changed = new Signal()
  agents: readonly Agent[] = []
  readonly #core: CatalogCore

  readonly #signIns: AgentSignIns

  constructor(core: CatalogCore, signIns: AgentSignIns) {
    this.#core = core
    this.#signIns = signIns
  }

  /** Settings count at once, before PATH has been searched. */
  get isEmpty(): boolean {
    return this.agents.length === 0 && Object.keys(this.#core.settings.current.agents).length === 0
  }

  async refresh(): Promise<void> {
    const env = await this.#core.processes.environment()
    const own = this.#core.settings.current.agents
    const describe = (name: string, entry: Entry): Agent => this.#describe(name, entry, env)
    const known = KNOWN.filter(({ name }) => !Object.hasOwn(own, name)).map(({ name, command, args }) =>
      describe(name, { command, args, ports: [], internet: true, signIn: [] }),
    )
    this.agents = [
      ...known.filter(({ executable }) => executable),
      ...Object.entries(own).map(([name, entry]) => describe(name, entry)),
    ]
    this.changed.emit()
  }

  /** As it is now, since it may have been installed or moved. */
  async find(name: string): Promise<Agent & { executable: string }> {
    await this.refresh()
    const agent = this.agents.find((each) => each.name === name)
    if (!agent) {
      const names = this.agents.map((each) => each.name).join(', ') || 'none'
      throw new Failure('not_found', `There is no agent named ${name.slice(0, 80)}. Available: ${names}.`)
    }
    if (!agent.executable) throw new Failure('not_found', missingProgram(agent))
    return { ...agent, executable: agent.executable }
  }

  /** Null if the run gets a plain copy: its agent is unknown, or its connections do not pass the proxy. */
  async signInOf(agent: Agent, folder: string, { byHost }: Scope): Promise<BrokeredSignIn | null> {
    const { paths, processes } = this.#core
    if (!agent.profile || (paths.platform !== 'linux' && !byHost)) return null
    const env = await processes.environment()
    return this.#signIns.signInOf(agent.profile.name, { folder, env, hasSettings: agent.isOpencode })
  }

  /** Whether a run would hold a real token or key. */
  async canReadToken(agent: Agent, folder: string, scope: Scope): Promise<boolean> {
    const signIn = await this.signInOf(agent, folder, scope)
    const copied = agent.signIn.filter((file) => !signIn || file !== agent.profile?.signIn)
    return copied.length > 0 || !!signIn?.isReadable(agent.models)
  }

  #describe(name: string, entry: Entry, env: Readonly<Record<string, string>>): Agent {
    const { paths, settings } = this.#core
    const args = entry.args.map((arg) => expandHome(arg, paths.home))
    const executable = findProgram(expandHome(entry.command, paths.home), paths.home, env.PATH ?? '') ?? null
    const files = executable ? filesOfProgram([executable, ...args], env, settings.guardedFolders) : []
    // Behind a wrapper script, a known agent needs its sign-in and its models all the same.
    const programs = [entry.command, ...files.flatMap(({ path, isCode }) => (isCode ? [path] : []))]
    const known = KNOWN.find(({ command }) => programs.some((path) => basename(path, '.exe') === command))
    const isOpencode = known?.name === 'opencode'
    const models = isOpencode ? readModelSettings(paths.home, env) : {}
    return {
      ...entry,
      name,
      args,
      executable,
      files,
      isOpencode,
      ...(known && { profile: { name: known.name, signIn: known.signIn } }),
      models,
      ports: [...new Set([...entry.ports, ...(isOpencode ? localModelPorts(models, env) : [])])],
      signIn: [...new Set([...(known ? [known.signIn] : []), ...entry.signIn])],
      homeVariables: known?.homeVariables ?? {},
    }
  }
}

export function missingProgram({ name, command }: Agent): string {
  return `${command} was not found. Install it, or give its absolute path under agents.${name} in settings.json.`
}
