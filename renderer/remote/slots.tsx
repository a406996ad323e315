import type { Slots } from '../shell/page.ts'
import { ConsentForm } from './consent-form.tsx'
import { Credentials } from './credentials.tsx'
import { RemoteAccess } from './remote-access.tsx'

export const slots: Slots = {
  sections: [{ place: 'clients', component: RemoteAccess }],
  clientDetails: Credentials,
  forms: { consent: ConsentForm },
}
