import type { Slots } from '../shell/page.ts'
import { ElicitationForm } from './elicitation-form.tsx'
import { SearchChoice } from './search-choice.tsx'

export const slots: Slots = { forms: { elicitation: ElicitationForm }, clientDetails: SearchChoice }
