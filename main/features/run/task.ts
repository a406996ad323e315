// A run's one request: the task that it asks for, and the wait for the user's answer.
import type { Outcome } from '../../core/audit/entry.ts'
import { abbreviateHome } from '../../core/host/paths.ts'
import type { Needs } from '../../core/needs.ts'
import { gitRuleRows } from '../../core/permissions/git.ts'
import { UNATTENDED } from '../../core/requests/requests.ts'
import type { Client } from '../../model/client.ts'
import type { Mount } from '../../model/confinement.ts'
import type { AgentNeeds, TypedCommand } from '../../model/covered-agent.ts'
import type { Policy } from '../../model/decision.ts'
import { Failure, toFailure } from '../../model/failure.ts'
import type { Grant } from '../../model/grant.ts'
import type { Block } from '../../model/request.ts'
import type { Task } from '../../model/task.ts'
import type { CliLink } from './cli-link.ts'

export type TaskParts = Needs<'paths' | 'gate' | 'grants' | 'policies' | 'requests'>

/**
 * It is remembered by the program's path as it was found, so an update behind a link does not ask again.
 * @param programMounts What the sandbox shows so that the program finds its own code.
 */
export function taskOf(
  { executable, folder }: TypedCommand,
  needs: AgentNeeds | undefined,
  programMounts: readonly Mount[],
  home: string,
): Task {
  const hosts = [...(needs?.hosts ?? []), ...(needs?.ports ?? []).map((port) => `localhost:${port}`)]
  const code = programMounts.map(({ target }) => abbreviateHome(target, home))
  return {
    for: { program: abbreviateHome(executable, home) },
    lines: [
      { scope: { kind: 'folder', path: folder } },
      ...hosts.map((host) => ({ scope: { kind: 'hosts', patterns: [host] } }) as const),
    ],
    notes: [
      ...(needs?.credentials ?? []).map(({ label, hosts, isReadable }) =>
        isReadable
          ? `It can read its token: ${label}, for ${hosts.join(', ')}.`
          : `It can use ${label} on ${hosts.join(', ')}, and cannot read it.`,
      ),
      ...(needs?.rows ?? []).map(([label, text]) => `${label}: ${text}`),
      ...(needs?.warnings ?? []),
      ...(!needs && code.length > 0 ? [`It can read its own code, in ${code.join(', ')}.`] : []),
    ],
    minutes: null,
  }
}

/** What every client has by the settings, and so a run has beside its task. */
function standingAccess(policy: Policy): Block {
  const { strict, allowlist, credentials } = policy
  const hosts = allowlist.hosts.length > 0 ? `Your allowlist has ${allowlist.hosts.join(', ')}. ` : ''
  const usable = Object.entries(credentials).flatMap(([name, { allow }]) =>
    allow ? `${name} (${allow})` : [],
  )
  const listed = usable.length > 0 ? `Your settings allow ${usable.join(', ')}. ` : ''
  const anyOther = 'It asks for any that is not listed here.'
  return {
    kind: 'facts',
    rows: [
      ['Hosts', strict ? hosts + anyOther : `${hosts}With Strict off, it reaches every public host.`],
      ['Credentials', listed + anyOther],
      ...gitRuleRows(policy),
    ],
  }
}

interface AskingRun {
  id: string
  client: Client
  task: Task
  command: string
  folder: string
  /** Resolves with how the run has ended, for its row in the audit log. */
  exit: Outcome['exit']
}

/** Gives the grant for the run's folder, once the user's answer or a remembered one has allowed the task. */
export async function askForTask(
  { paths, gate, grants, policies, requests }: TaskParts,
  { id, client, task, command, folder, exit }: AskingRun,
  link: CliLink,
): Promise<Grant> {
  let hasAsked = false
  const stopListening = requests.changed.on(() => {
    if (hasAsked || !requests.list().some((request) => request.client?.id === client.id)) return
    hasAsked = true
    link.note('waiting for your answer in Drawbridge. Ctrl+C cancels.')
  })
  try {
    return await gate.perform({
      clientId: client.id,
      name: 'run',
      action: { kind: 'task', task },
      summary: `run ${command} in ${abbreviateHome(folder, paths.home)}`,
      preview: [standingAccess(policies.of(client))],
      signal: link.gone,
      run(_allow, outcome) {
        const grant = grants.of(client.id).find(({ scope, task }) => task && scope.kind === 'folder')
        if (!grant) throw new Failure('denied', 'its task has ended.')
        outcome.detail.run_id = id
        outcome.exit = exit
        return grant
      },
    })
  } catch (error) {
    // The gate words a denial for an agent.
    const { message } = toFailure(error)
    if (message.includes(UNATTENDED)) {
      const advice = `End it with \`kill ${process.pid}\`, start \`drawbridge\` in another terminal, and answer there.`
      throw new Failure('denied', `this run needs your approval, but ${UNATTENDED}. ${advice}`)
    }
    if (hasAsked && message.startsWith('The user denied'))
      throw new Failure('denied', 'you denied the request, so nothing was run.')
    throw error
  } finally {
    stopListening()
  }
}
