// Decides a fetch or a push over SSH, and starts the user's ssh for it. The bytes go between ssh and the thread.
import { lookup } from 'node:dns/promises'
import { closeSync } from 'node:fs'
import type { Needs } from '../../core/needs.ts'
import { chooseAddresses, normalHost } from '../../core/network/addresses.ts'
import type { GitAction } from '../../core/permissions/git.ts'
import { APP_OWNER } from '../../core/processes/processes.ts'
import { ownSubnets } from '../../lib/addresses.ts'
import { type Descriptors, orFail, type Pair } from '../../lib/descriptors.ts'
import { newId } from '../../lib/ids.ts'
import { Failure } from '../../model/failure.ts'
import { repositoryName } from '../../model/git-rule.ts'
import { isAddress, spellTarget } from '../../model/host-pattern.ts'
import { type PushFindings, pushUseOf } from '../../model/push.ts'
import type { Block } from '../../model/request.ts'
import { helperOf } from './channel.ts'
import type { GitService, Printed, SshPipes, SshRequest } from './messages.ts'
import type { Session } from './session.ts'
import {
  adviceOn,
  connectArguments,
  parseServer,
  queryArguments,
  type Server,
  sshProgram,
} from './ssh-command.ts'
import type { UserSetup } from './user-setup.ts'

const QUERY_PATIENCE_MS = 20_000
const MOST_ERROR_CHARACTERS = 16_000
const MOST_ADDRESSES = 4
const SSH_FAILED = 255

export type SshParts = Needs<'paths' | 'processes' | 'grants' | 'settings'> & {
  setup: UserSetup
  system: Descriptors
}

type Resolved = NonNullable<ReturnType<typeof chooseAddresses>>

interface Route {
  program: readonly string[]
  server: Server
  repository: string
  /** The only addresses that ssh may reach. Null where the user's own proxy makes the connection. */
  addresses: readonly string[] | null
}

export class SshConnection {
  readonly #parts: SshParts
  readonly #session: Session
  readonly #request: SshRequest
  readonly #route: Route

  /** Settles when the user's key may be used to read that repository at the addresses that its name has. */
  static async decide(parts: SshParts, session: Session, request: SshRequest): Promise<SshConnection> {
    session.requireNetwork()
    const { setup } = parts
    const settings = setup.gitSettings({ folder: request.folder, policy: session.policy })
    const program = sshProgram(settings, setup)
    const server = await findServer(parts, session, [...program, ...queryArguments(request.target)])
    const repository = nameRepository(session, request, server)
    // An address needs no look-up, so the request can say where it leads, and one that is out of bounds asks nobody.
    const known = isAddress(server.host) ? await resolveServer(parts, server) : null
    // A phone may allow the start of a push, but only the desk lets a client reach a private address.
    const isForPush = request.service === 'git-receive-pack' && (!known || known.kind === 'public')
    const allow = await session.permit({
      name: 'git fetch',
      action: fetchOf(repository, isForPush),
      summary: `${request.service === 'git-upload-pack' ? 'fetch from' : 'prepare a push by reading'} ${repository} over SSH`,
      preview: [factsOf(request, server), ...warningsAbout(known)],
    })
    const resolved = known ?? (server.isProxied ? null : await resolveServer(parts, server))
    // Whoever owns a name can point it at this machine. That is followed only if the user has written the name in a rule.
    const isSurprising = !known && !allow.entries && session.policy.connections !== 'open'
    if (isSurprising && resolved && resolved.kind !== 'public')
      await permitLocalAddresses(parts, session, server, resolved)
    const addresses = server.isProxied ? null : (resolved?.addresses ?? null)
    return new SshConnection(parts, session, request, { program, server, repository, addresses })
  }

  private constructor(parts: SshParts, session: Session, request: SshRequest, route: Route) {
    this.#parts = parts
    this.#session = session
    this.#request = request
    this.#route = route
  }

  async permitPush(findings: PushFindings): Promise<void> {
    const { repository, server } = this.#route
    await this.#session.permit({
      name: 'git push',
      action: { kind: 'git', use: pushUseOf(repository, findings) },
      summary: `push to ${repository} over SSH`,
      preview: [
        ...findings.lists.map((list): Block => ({ kind: 'list', ...list })),
        factsOf(this.#request, server),
      ],
    })
  }

  /** The ssh is killed when the session ends. */
  async start(
    service: GitService,
    isVersion2: boolean,
  ): Promise<{ pipes: SshPipes; ended: Promise<Printed> }> {
    const { paths, processes, setup, system } = this.#parts
    const { program, server, addresses } = this.#route
    const { signal } = this.#session
    const { target } = this.#request
    const dial = addresses && [helperOf(paths), String(server.port), ...addresses]
    const env = { ...(await setup.environment()), ...(isVersion2 && { GIT_PROTOCOL: 'version=2' }) }
    signal.throwIfAborted()
    const [sshInput, input] = orFail<Pair>(system.pipe())
    const [output, sshOutput] = orFail<Pair>(system.pipe())
    let stderr = ''
    try {
      const child = await processes.spawn({
        owner: APP_OWNER,
        confinement: null,
        argv: [...program, ...connectArguments(target, { service, isVersion2 }, dial)],
        cwd: '/',
        // ssh runs a ProxyCommand with this shell, and the quoting above is for sh.
        env: { ...env, ...(dial && { SHELL: '/bin/sh' }) },
        stdio: [sshInput, sshOutput, 'pipe'],
        label: 'ssh',
        onOutput: (_, bytes) => {
          if (stderr.length < MOST_ERROR_CHARACTERS) stderr += Buffer.from(bytes)
        },
      })
      if (signal.aborted) void child.kill()
      signal.addEventListener('abort', () => void child.kill())
      const ended = child.exited.then(({ code }): Printed => {
        const advice = code === SSH_FAILED && adviceOn(stderr, target)
        return {
          code: code ?? SSH_FAILED,
          stdout: '',
          stderr: advice ? `${stderr}Drawbridge: ${advice}\n` : stderr,
        }
      })
      return { pipes: { input, output }, ended }
    } catch (error) {
      for (const descriptor of [input, output]) closeSync(descriptor)
      throw error
    } finally {
      for (const descriptor of [sshInput, sshOutput]) closeSync(descriptor)
    }
  }
}

function fetchOf(repository: string, isForPush = false): GitAction {
  return { kind: 'git', use: { kind: 'fetch', repository, ...(isForPush && { isForPush }) } }
}

async function findServer({ processes, setup }: SshParts, session: Session, argv: string[]): Promise<Server> {
  const signal = AbortSignal.any([session.signal, AbortSignal.timeout(QUERY_PATIENCE_MS)])
  const { exit, stdout, stderr } = await processes.capture(argv, {
    cwd: '/',
    env: await setup.environment(),
    signal,
  })
  if (exit.code !== 0)
    throw new Failure('unavailable', `The user's ssh config cannot be used: ${stderr.trim()}`)
  return parseServer(stdout.toString())
}

/** By the server's real name, unless a rule or a grant names the alias, as one made from a remote's address does. */
function nameRepository(session: Session, { target }: SshRequest, server: Server): string {
  const asTyped = repositoryName({ host: target.host, port: target.port ?? 22 }, target.path)
  return session.isCovered(fetchOf(asTyped)) ? asTyped : repositoryName(server, target.path)
}

function factsOf({ target }: SshRequest, server: Server): Block {
  const rows: [string, string][] = [
    ['Signs in', `${server.user}@${spellTarget(server)}, with your SSH key`],
    ['Path', target.path],
  ]
  if (target.host.toLowerCase() !== server.host) rows.push(['Alias', target.host])
  return { kind: 'facts', rows }
}

function warningsAbout(resolved: Resolved | null): Block[] {
  if (!resolved || resolved.kind === 'public') return []
  const place = resolved.kind === 'machine' ? 'this machine' : 'your private network'
  return [{ kind: 'warning', text: `This server is on ${place}.` }]
}

async function resolveServer({ settings }: SshParts, server: Server): Promise<Resolved> {
  const found = await lookup(server.host, { all: true, order: 'ipv4first' }).catch(() => {
    throw new Failure('not_found', `The host ${server.host} was not found.`)
  })
  const all = found.flatMap(({ address }) => normalHost(address) ?? [])
  const resolved = chooseAddresses(all, ownSubnets())
  if (!resolved || (resolved.kind === 'machine' && server.port === settings.current.http.port))
    throw new Failure(
      'denied',
      `${spellTarget(server)} is link-local or Drawbridge's own port, which no sandbox can reach.`,
    )
  return { kind: resolved.kind, addresses: resolved.addresses.slice(0, MOST_ADDRESSES) }
}

async function permitLocalAddresses(
  { grants }: SshParts,
  session: Session,
  { host, port }: Server,
  { kind, addresses }: Resolved,
): Promise<void> {
  // "Allow once" gives a grant to this label, and the grant ends with the session.
  const command = `git over SSH (${newId('transfer')})`
  session.signal.addEventListener('abort', () =>
    grants.revokeAll(
      'the end of its transfer',
      ({ scope }) => scope.kind === 'hosts' && scope.command === command,
    ),
  )
  await session.permit({
    name: 'connection',
    action: { kind: 'connection', host, port, command, resolved: { kind, addresses: addresses.toSorted() } },
    summary: `connect to ${spellTarget({ host, port })} for git over SSH`,
  })
}
