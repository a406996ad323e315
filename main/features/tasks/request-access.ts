import { z } from 'zod'
import { pathInput } from '../../core/files/client-file-view.ts'
import { defineTool, type PlanContext, replyWithNote, type Tool } from '../../core/gate/tool.ts'
import type { Needs } from '../../core/needs.ts'
import { describeLine } from '../../core/permissions/permissions.ts'
import type { TaskAction } from '../../core/permissions/task.ts'
import { digest } from '../../lib/digest.ts'
import { Failure } from '../../model/failure.ts'
import { LONGEST_TASK_MINUTES, type Task, type TaskLine } from '../../model/task.ts'
import { gitLines } from './git-lines.ts'
import { appLine, credentialLine, folderToGrant, hostLines, siteLine } from './lines.ts'

const USUAL_MINUTES = 240
const LONGEST_TEXT = 300
/** A longer card would be allowed unread. */
const MOST_LINES = 30
const OPEN_NETWORK = "This client's network is open, so it reaches any host with or without this task."
const NO_REMOTE = 'The folder has no remote on a server, so this task covers no fetch or push.'

// The limits are refinements, which add nothing to the size of the tool list.
const text = z
  .string()
  .refine((one) => one.trim() !== '' && one.length <= LONGEST_TEXT, `must be 1 to ${LONGEST_TEXT} characters`)
const texts = z
  .array(text)
  .refine((all) => all.length <= MOST_LINES, `must have at most ${MOST_LINES} entries`)
  .optional()

const schema = z.strictObject({
  purpose: text,
  folder: pathInput.optional(),
  hosts: texts,
  credentials: texts,
  write_credentials: texts,
  git: texts,
  sites: texts,
  apps: z
    .array(z.union([text, z.strictObject({ look: text })]))
    .refine((all) => all.length <= 1, 'must name one app')
    .optional(),
  minutes: z
    .number()
    .refine((count) => count >= 1 && count <= LONGEST_TASK_MINUTES, `must be 1 to ${LONGEST_TASK_MINUTES}`)
    .optional(),
})
type Input = z.infer<typeof schema>

export function requestAccess({ grants, places }: Needs<'grants' | 'places'>): Tool {
  function taskOf(input: Input, context: PlanContext): Task {
    const { policy } = context
    const { hosts = [], credentials = [], write_credentials: writing = [], sites = [], apps = [] } = input
    const folder = input.folder && folderToGrant(input.folder, context, places)
    const git = gitLines(input.git ?? [], folder, policy)
    const all: TaskLine[] = [
      ...(folder ? [{ scope: { kind: 'folder', path: folder } } as const] : []),
      ...hostLines([...hosts, ...git.hosts], policy),
      ...credentials.map((name) => credentialLine(name, 'read', policy)),
      ...writing.map((name) => credentialLine(name, 'write', policy)),
      ...git.lines,
      ...sites.map((site) => siteLine(site, policy)),
      ...apps.map((app) => appLine(app, policy)),
    ]
    const lines = [...new Map(all.map((line) => [digest(line), line])).values()]
    if (lines.length > MOST_LINES)
      throw new Failure('too_large', `A task has at most ${MOST_LINES} lines. Ask for what this work needs.`)
    const wantsRemotes = input.git?.some((entry) => entry !== 'sign')
    const notes = [
      ...(hosts.length > 0 && policy.connections === 'open' ? [OPEN_NETWORK] : []),
      ...(wantsRemotes && !lines.some(({ scope }) => scope.kind === 'repositories') ? [NO_REMOTE] : []),
    ]
    return {
      for: { purpose: input.purpose.trim() },
      lines,
      notes,
      minutes: Math.round(input.minutes ?? USUAL_MINUTES),
    }
  }

  return defineTool<Input, TaskAction | { kind: 'own' }>({
    name: 'request_access',
    description:
      'Before a piece of work, ask the user once for all that it needs, so that later calls need no approval. folder: write and run commands there. hosts: name[:port] that commands reach. credentials (to read) and write_credentials: names from bridge_status. git: "fetch", "push" (the folder\'s remotes), "sign". sites: browser URL patterns. apps: one from gui_windows, for 10 minutes. minutes: default 240.',
    input: schema,
    annotations: { destructiveHint: false, openWorldHint: false },
    plan(input, context) {
      const task = taskOf(input, context)
      if (task.lines.length > 0) return { kind: 'task', task }
      if (task.notes?.includes(OPEN_NETWORK)) return { kind: 'own' }
      throw new Failure('invalid_input', 'Name something to ask for, such as a folder or hosts.')
    },
    summary: () => 'start a task',
    run(plan, { client, policy }) {
      if (plan.kind === 'own')
        return replyWithNote([], ['Your network is open, so you need not ask for hosts.'])
      const asked = digest(plan.task)
      const given = grants.of(client.id).filter(({ task }) => task?.asked === asked)
      if (given.length === 0) throw new Failure('denied', 'The task has ended already. Ask the user why.')
      const isGiven = (line: TaskLine): boolean =>
        given.some(({ scope }) => digest(scope) === digest(line.scope))
      const describe = (line: TaskLine): string => describeLine(line, policy.home)
      const fields = {
        granted: plan.task.lines.filter(isGiven).map(describe),
        not_granted: plan.task.lines.filter((line) => !isGiven(line)).map(describe),
        notes: plan.task.notes ?? [],
        expires_at: new Date(Math.max(...given.map(({ expiresAt }) => expiresAt))).toISOString(),
      }
      const list = (title: string, lines: string[]): string[] =>
        lines.length > 0 ? [title, ...lines.map((line) => `  ${line}`)] : []
      const lines = [
        ...list(`The user allowed this task until ${fields.expires_at}:`, fields.granted),
        ...list('The user left these out:', fields.not_granted),
        ...fields.notes,
      ]
      const advice = fields.not_granted.length > 0 && 'Do without what was left out, or ask the user why.'
      return replyWithNote(lines, [advice], fields)
    },
  })
}
