import type { Slots } from '../shell/page.ts'
import { ElicitationForm } from './elicitation-form.tsx'

export const slots: Slots = { forms: { elicitation: ElicitationForm } }
