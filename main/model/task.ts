// A task is one request for all that a piece of work needs. It becomes ordinary grants that end together.
import type { GrantScope } from './grant.ts'
import type { Block } from './request.ts'

export const LONGEST_TASK_MINUTES = 12 * 60
/** However long its task lasts, an app is held for no longer from its first use. */
export const APP_IN_TASK_MINUTES = 10

/** One line of the card, which the user can untick, and one grant. */
export interface TaskLine {
  scope: GrantScope
  /** Why this line deserves a closer look. */
  warning?: string
}

export interface Task {
  /** A client gives a purpose, in its own words. `drawbridge run` names the program that it starts. */
  for: { purpose: string } | { program: string }
  /** At most one of them is a folder, by its real path. A program's task must have one. */
  lines: readonly TaskLine[]
  /** What the user should know and cannot untick, such as that a program can read its token. */
  notes?: readonly string[]
  /** Null lasts until its client is removed, which is when a run ends. */
  minutes: number | null
}

/** What the gate needs to give a task's grants. */
export interface TaskStart {
  asked: Task
  allowed: Task
  /** The user has allowed its folder as one that is not on the allowlist. */
  ownsFolder?: boolean
}

/** What the grants of one task share. */
export interface TaskMark {
  id: string
  for: Task['for']
  /** The digest of the task as it was asked for. */
  asked: string
  /** How many grants it began with. */
  size: number
  endsWithRun: boolean
}

/** A task as the user allowed it, kept for its project. */
export interface KeptTask {
  id: string
  folder: string
  /** The client that asked for it. */
  clientId: string
  task: Task
  /** The digests of all the lines and notes that the user saw, the unticked lines included. */
  shown: readonly string[]
  /** Its folder was not on the allowlist. Otherwise the task holds only while the folder stays there. */
  ownsFolder?: boolean
}

/** What the card of a task shows. */
export interface TaskForm {
  for: Task['for']
  lines: readonly { text: string; warning?: string; isRequired: boolean }[]
  /** What holds beside the task, such as the hosts that a run can reach anyway. It is not remembered. */
  preview: readonly Block[]
  notes: readonly string[]
  minutes: number | null
  /** Null if it has no folder to be kept for. */
  keep: { label: string; isTicked: boolean } | null
}

export function folderOfTask({ lines }: Task): string | undefined {
  return lines.flatMap(({ scope }) => (scope.kind === 'folder' ? [scope.path] : []))[0]
}

export function titleOfTask(task: Pick<Task, 'for'>): string {
  return 'purpose' in task.for ? task.for.purpose : task.for.program
}

/** As in "45 minutes", "1 hour" and "8 hours". */
export function spellMinutes(minutes: number): string {
  const [count, unit] = minutes % 60 === 0 ? [minutes / 60, 'hour'] : [minutes, 'minute']
  return `${count} ${unit}${count === 1 ? '' : 's'}`
}
