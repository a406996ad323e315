// Profiles of the coding agents that people run: what each needs in a sandbox, and its sign-in through the broker.
import { basename, join } from 'node:path'
import { abbreviateHome, folderOf, isInside } from '../../core/host/paths.ts'
import type { Needs } from '../../core/needs.ts'
import type { Variables } from '../../core/processes/environment.ts'
import { logged } from '../../lib/diagnostics.ts'
import { digest } from '../../lib/digest.ts'
import { WorkerLink } from '../../lib/worker-link.ts'
import type {
  AgentProfiles,
  AgentSetup,
  AgentSignIns,
  CoveredRun,
  TypedCommand,
} from '../../model/covered-agent.ts'
import { Failure } from '../../model/failure.ts'
import { type NamedProfile, profileFor, withoutSettings } from './catalog.ts'
import { printDocument } from './documents.ts'
import { Conversations } from './home/conversations.ts'
import type { HomeCore, HomeParts } from './home/private-home.ts'
import { PrivateHomes } from './home/private-homes.ts'
import { needsOf } from './needs.ts'
import { ReportedCommands } from './reported-commands.ts'
import { Renewals, type RenewalsCore } from './sign-in/renewals.ts'
import { readableSecrets } from './sign-in/secrets.ts'
import { SignIn } from './sign-in/sign-in.ts'
import { UserFiles } from './user-files.ts'

const DATABASE_LIMIT = { ms: 60_000, error: new Error('it took more than a minute') }
const HELD_NOTE = 'its changes to your instructions or skills are held. Review them under Changes.'

type Core = HomeCore & RenewalsCore & Needs<'lentCredentials' | 'view' | 'onQuit'>

export function startAgentProfiles(core: Core): AgentProfiles & AgentSignIns {
  const { paths, settings, lentCredentials } = core
  const renewals = new Renewals(core)
  const reported = new ReportedCommands(core)
  const parts: HomeParts = {
    core,
    conversations: new Conversations(),
    databases: new WorkerLink(join(paths.dist, 'opencode-database.cjs'), { timeLimit: DATABASE_LIMIT }),
  }
  const homes = new PrivateHomes(parts, core.view)
  core.view.slice('agentAccounts', () => reported.list(), [reported.changed])
  core.onQuit(() => Promise.all([renewals.settled(), parts.databases.close()]))

  function filesFor(profile: NamedProfile, folder: string, env: Variables): UserFiles {
    const isAgentsToWrite = (path: string): boolean =>
      isInside(path, folder) || folderOf(path, settings.guardedFolders)?.access === 'write'
    return new UserFiles(profile, { home: paths.home, folder, env, isAgentsToWrite })
  }

  async function setUp(
    files: UserFiles,
    signIn: SignIn,
    command: TypedCommand,
    run: CoveredRun,
  ): Promise<AgentSetup> {
    const { profile, folder } = files
    // A user with two accounts keeps two sets of the agent's folders, whose files must never mix.
    const originals = profile.folders.map((name) => files.pathOf(name))
    const id = `${profile.name}-${digest([folder, originals]).replace(/\W/g, '').slice(0, 16)}`
    const home = homes.open(id)
    const mounts = await home.enter(files, signIn, run.relay.command)
    const { commands, title } = profile
    const stopFollowing =
      commands &&
      reported.follow(home.copyOf(files.spell(commands.folder)), commands, { agent: title, folder })
    const endLoans = signIn.lend(run.client.id, lentCredentials, renewals, command.executable)
    // macOS has no mounts, so there the agent is given the private home's real path.
    const homeInside = paths.platform === 'linux' ? paths.home : home.path
    const own = Object.entries(profile.env).map(([name, text]) => [
      name,
      text.replace('{home}', () => homeInside),
    ])
    return {
      mounts,
      args: [...profile.args, ...command.argv.slice(1)],
      env: {
        ...files.passedVariables,
        ...Object.fromEntries(own),
        ...signIn.covering(command.env),
        ...signIn.variables,
        HOME: homeInside,
      },
      async finish() {
        endLoans()
        stopFollowing?.()
        const isHeld = await home.leave(files).catch(logged("Saving an agent's conversations"))
        return isHeld ? HELD_NOTE : ''
      },
    }
  }

  return {
    async find(command) {
      const profile = profileFor(basename(command.argv[0] ?? '', '.exe'), settings.current.agentProfiles)
      if (!profile) return null
      const files = filesFor(profile, command.folder, command.env)
      assertApart(files)
      const signIn = new SignIn(files)
      return { needs: needsOf(files, signIn), setUp: (run) => setUp(files, signIn, command, run) }
    },

    signInOf(name, { folder, env, hasSettings }) {
      const profile = profileFor(name, settings.current.agentProfiles)
      if (!profile) return null
      const files = filesFor(hasSettings ? profile : withoutSettings(profile), folder, env)
      const signIn = new SignIn(files)
      const signInFiles = files.profile.settings.flatMap((entry) => {
        const shown = entry.isSignIn && signIn.shown(entry)
        return shown ? [[entry.file, shown] as const] : []
      })
      return {
        files: new Map(signInFiles.map(([file, shown]) => [file, printDocument(file, shown)])),
        variables: signIn.covering(env),
        withPlaceholders: (document) => signIn.withPlaceholders(document),
        isReadable: (document) =>
          signIn.credentials.some(({ isReadable }) => isReadable) ||
          readableSecrets(signIn.withPlaceholders(document)).length > 0 ||
          signInFiles.some(([, shown]) => readableSecrets(shown, true).length > 0),
        lend: (owner, executable) => signIn.lend(owner, lentCredentials, renewals, executable),
      }
    },
  }
}

/** A run could otherwise change its agent's real settings and hooks, which the user's agent runs unconfined. */
function assertApart(files: UserFiles): void {
  const { profile, folder, home } = files
  for (const name of [...profile.folders, ...profile.fixedFolders])
    for (const own of [join(home, name.slice(1)), files.pathOf(name) ?? folder])
      if (isInside(own, folder) || isInside(folder, own))
        throw new Failure(
          'denied',
          `${abbreviateHome(folder, home)} overlaps ${name}, where ${profile.title} keeps its settings. Go to a project's folder first.`,
        )
}
