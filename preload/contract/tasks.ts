// Tasks: ending a live one, and those that the user has kept.
import { z } from 'zod'
import { spellMinutes, type Task, type TaskForm, titleOfTask } from '../../main/model/task.ts'
import { command } from './command.ts'

export { spellMinutes, type TaskForm, titleOfTask }

export interface KeptTaskView extends Pick<Task, 'for' | 'minutes'> {
  id: string
  folder: string
  /** The client that asked for it, which may be gone. */
  clientId: string
  /** What it allows, in words. */
  lines: readonly string[]
}

export interface TasksState {
  keptTasks: readonly KeptTaskView[]
  /** Folders outside the allowlist that tasks have had, and whose programs are still distrusted. */
  endedTaskFolders: readonly string[]
}

const byId = z.strictObject({ id: z.string() })

export const tasksCommands = {
  'task.end': command('tightens', byId, { recordedElsewhere: true }),
  'task.startKept': command('loosens', byId.extend({ clientId: z.string() }), {
    recordedElsewhere: true,
    actsOnce: true,
  }),
  'task.forget': command('tightens', byId),
  'task.trustFolder': command('loosens', z.strictObject({ path: z.string() })),
}
