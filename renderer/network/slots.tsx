import type { Slots } from '../shell/page.ts'
import { SwitchOffer } from './switch-offer.tsx'

export const slots: Slots = {
  sections: [{ place: 'overview.top', component: () => <SwitchOffer canBePutOff />, order: -1 }],
}
