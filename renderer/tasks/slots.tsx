import type { Slots } from '../shell/page.ts'
import { KeptTasks } from './kept-tasks.tsx'
import { TaskForm } from './task-form.tsx'

export const slots: Slots = {
  sections: [{ place: 'grants', component: KeptTasks }],
  forms: { task: TaskForm },
}
