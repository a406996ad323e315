// Asking for a task. Strict changes nothing here: only the user's answer, now or remembered, starts one.
import { digest } from '../../lib/digest.ts'
import type { Decision, Policy } from '../../model/decision.ts'
import { type Grant, ownFolderOf } from '../../model/grant.ts'
import { folderOfTask, type KeptTask, type Task } from '../../model/task.ts'
import { folderOf, isInside } from '../host/paths.ts'
import type { Permission } from './permission.ts'

/** Once it is allowed, the client's grants with `task` set are the lines that the user left ticked. */
export interface TaskAction {
  kind: 'task'
  task: Task
}

declare module '../../model/action.ts' {
  interface PermissionKinds {
    task: { action: TaskAction; scope: never }
  }
}

export const taskPermission: Permission<'task'> = { decide: decideTask, describeGrant: {} }

function decideTask({ task }: TaskAction, policy: Policy, grants: readonly Grant[]): Decision {
  const folder = folderOfTask(task)
  const problem = folder && whyNoTaskIn(folder, policy)
  if (problem) return { verdict: 'deny', rule: problem }
  if (isLive(task, grants)) return { verdict: 'allow', rule: 'a task that the user has allowed' }

  const ownsFolder = folder !== undefined && !isListed(folder, policy, grants)
  const remembered = policy.keptTasks.find((kept) => remembers(kept, task))
  if (remembered && (!ownsFolder || remembered.ownsFolder)) {
    const lines = task.lines.filter((line) =>
      remembered.task.lines.some((one) => digest(one) === digest(line)),
    )
    return {
      verdict: 'allow',
      rule: 'a remembered task',
      starts: { asked: task, allowed: { ...task, lines }, ownsFolder },
    }
  }
  return {
    verdict: 'ask',
    rule:
      'program' in task.for
        ? 'It runs in the sandbox, with all that it starts.'
        : 'One answer covers all of this, so that the work can go on without you.',
    offers: [{ choice: 'task', task, ownsFolder, hint: 'The ticked lines, until the task ends.' }],
  }
}

/** Whether the client may write there without another of its tasks, which could end first. */
function isListed(folder: string, policy: Policy, grants: readonly Grant[]): boolean {
  const holder = folderOf(folder, policy.folders)
  return holder?.access === 'write' && !grants.some((grant) => ownFolderOf(grant) === holder.path)
}

function whyNoTaskIn(folder: string, { home, own }: Policy): string | null {
  if (isInside(home, folder))
    return `${folder} is or holds the home folder, which no task may have. Use a project's folder.`
  if (own.some((path) => isInside(folder, path)))
    return `${folder} is one of Drawbridge's own folders, which no client may use.`
  return null
}

/** Whether this very task was allowed, and none of its grants has ended since. */
function isLive(task: Task, grants: readonly Grant[]): boolean {
  const asked = digest(task)
  const marks = grants.flatMap((grant) => (grant.task?.asked === asked ? [grant.task] : []))
  return marks.some(({ id, size }) => marks.filter((mark) => mark.id === id).length === size)
}

/** Only a program's task starts by itself, and only if it asks for nothing that the user has not seen. */
function remembers(kept: KeptTask, task: Task): boolean {
  return (
    'program' in task.for &&
    isSameProject(kept, task) &&
    shownOf(task).every((part) => kept.shown.includes(part))
  )
}

export function isSameProject(kept: KeptTask, task: Task): boolean {
  return kept.folder === folderOfTask(task) && digest(kept.task.for) === digest(task.for)
}

export function shownOf({ lines, notes = [] }: Task): string[] {
  return [...lines, ...notes].map((part) => digest(part))
}
