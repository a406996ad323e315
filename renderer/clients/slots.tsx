import type { Slots } from '../shell/page.ts'
import { ConnectSection } from './connect.tsx'

// Between the clients found on this computer and the remote ones.
export const slots: Slots = { sections: [{ place: 'clients', component: ConnectSection, order: -1 }] }
