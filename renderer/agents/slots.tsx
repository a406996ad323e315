import type { Slots } from '../shell/page.ts'
import { PrivateHomes } from './private-homes.tsx'

export const slots: Slots = { sections: [{ place: 'settings', component: PrivateHomes }] }
