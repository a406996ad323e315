import { z } from 'zod'
import { defineTool, reply, type Tool } from '../../core/gate/tool.ts'
import type { Needs } from '../../core/needs.ts'
import { describeScope } from '../../core/permissions/permissions.ts'
import { placeholderOf, usableCredentials } from '../../model/credential.ts'

const MOST_RULES_LISTED = 50

export function statusTool({
  gate,
  grants,
  requests,
  health,
}: Needs<'gate' | 'grants' | 'requests' | 'health'>): Tool {
  return defineTool({
    name: 'bridge_status',
    description:
      'What you may do on this machine: allowed folders, command rules, grants, and whether calls need approval. Call it first.',
    input: z.strictObject({}),
    annotations: { readOnlyHint: true, openWorldHint: false },
    plan: () => ({ kind: 'own' }) as const,
    summary: () => 'see its access',
    run(_plan, { client, policy }) {
      const status = {
        strict: policy.strict,
        access: policy.access,
        network: policy.network,
        network_mode: policy.connections,
        hosts: policy.connections === 'hosts' ? policy.allowlist.hosts.slice(0, MOST_RULES_LISTED) : [],
        credentials: Object.entries(usableCredentials(policy)).map(([name, credential]) => ({
          name,
          hosts: credential.hosts,
          header: credential.header ?? 'Authorization',
          placeholder: placeholderOf(name, credential),
          env: credential.env ?? null,
          allow: credential.allow ?? null,
        })),
        folders: policy.folders.map(({ path, access }) => ({ path, access })),
        commands: policy.allowlist.commands.slice(0, MOST_RULES_LISTED),
        grants: grants.of(client.id).map(({ scope, expiresAt }) => ({
          ...scope,
          allows: describeScope(scope),
          expires_at: new Date(expiresAt).toISOString(),
        })),
        waiting: requests
          .list()
          .flatMap((request) => (request.client?.id === client.id ? [request.wants] : [])),
        late_answers: gate.lateAnswers.tell(client.id, { again: true }),
        // Titles only: the details can name Drawbridge's own files.
        failing: health.list().flatMap(({ state, title }) => (state === 'failed' ? [title] : [])),
      }
      const section = (title: string, lines: string[]): string[] =>
        lines.length > 0 ? [`${title}:`, ...lines.map((line) => `  ${line}`)] : []
      const sentences = [
        status.strict
          ? 'Strict approvals are on: writes and commands ask the user, unless a grant or rule covers them. Before you start, ask once for all that the work needs with request_access.'
          : 'Strict approvals are off: writes and confined commands in allowed folders just run.',
        status.access === 'full'
          ? 'You have full access.'
          : `Your commands are confined to the allowed folders, ${status.network ? 'with' : 'without'} network.`,
        ...(status.network_mode === 'hosts'
          ? [
              `Connections are decided by host. ${status.strict ? 'A host that no rule or grant covers' : 'A local service or private address'} asks the user, and the connection waits meanwhile.`,
            ]
          : []),
        ...(status.folders.length === 0
          ? [
              'No folder is allowed yet. The user can allow one in Drawbridge, or you can ask for one with request_access.',
            ]
          : []),
        ...(status.credentials.length > 0
          ? ["Send a credential's placeholder where the token would go. git and npm already do."]
          : []),
      ]
      const sections = [
        ...section(
          'Folders',
          status.folders.map(({ path, access }) => `${path} (${access})`),
        ),
        ...section('Command rules', status.commands),
        ...section('Host rules', status.hosts),
        ...section(
          'Credentials',
          status.credentials.map(
            ({ name, hosts, header, placeholder, env, allow }) =>
              `${name}: ${placeholder}${env ? ` ($${env})` : ''} in ${header}, for ${hosts.join(', ')}${allow ? `; allow: ${allow}` : ''}`,
          ),
        ),
        ...section(
          'Grants',
          status.grants.map(({ allows, expires_at }) => `${allows}, until ${expires_at}`),
        ),
        ...section('Waiting for the user', status.waiting),
        ...section('Answered after your call stopped waiting', status.late_answers),
        ...section('Not working (the user sees why in Drawbridge)', status.failing),
      ]
      return reply([...sentences, ...sections].join('\n'), { ...status, note: sentences.join('\n') })
    },
  })
}
