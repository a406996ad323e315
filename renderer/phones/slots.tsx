import type { Slots } from '../shell/page.ts'
import { Phones } from './phones.tsx'

export const slots: Slots = { sections: [{ place: 'clients', component: Phones, order: 5 }] }
