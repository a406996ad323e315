import type { Slots } from '../shell/page.ts'
import { EndedFolders } from './ended-folders.tsx'
import { KeptTasks } from './kept-tasks.tsx'
import { TaskForm } from './task-form.tsx'

export const slots: Slots = {
  sections: [
    { place: 'grants', component: KeptTasks },
    { place: 'grants', component: EndedFolders },
  ],
  forms: { task: TaskForm },
}
