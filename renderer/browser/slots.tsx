import type { Slots } from '../shell/page.ts'
import { BrowserSection } from './guide.tsx'

export const slots: Slots = { sections: [{ place: 'clients', order: 10, component: BrowserSection }] }
