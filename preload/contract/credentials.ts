// Credentials, as their page shows them. A value passes from the window to main, and never back.
import { z } from 'zod'
import { type Credential, RIGHTS } from '../../main/model/credential.ts'
import { command, query } from './command.ts'

export interface CredentialUseView {
  client: string
  /** As in "push to example.com/acme/shop". */
  what: string
  count: number
  lastAt: number
}

export interface CredentialView extends Omit<Credential, 'from'> {
  name: string
  placeholder: string
  /** As a command line. Null if the value is in the keychain. */
  command: string | null
  /** The keychain should hold the value, and does not. */
  lacksValue: boolean
  uses: readonly CredentialUseView[]
}

/** A sign-in that the user already has for another program. */
export interface CredentialOffer {
  id: string
  /** The program, as in "npm". */
  source: string
  hosts: readonly string[]
  /** Where the value would come from, as a sentence. */
  how: string
}

export interface CredentialTest {
  verdict: 'accepted' | 'unknown' | 'failed'
  lines: readonly string[]
}

export interface CredentialsState {
  credentials: readonly CredentialView[]
  /** The names of confined clients with the open network, which has no proxy to put a value in. */
  clientsWithoutCredentials: readonly string[]
}

const byName = z.strictObject({ name: z.string() })
const field = z.string().trim()

export const credentialsCommands = {
  'credential.offers': query<{ offers: CredentialOffer[]; problems: string[] }>()('reads', z.undefined()),
  'credential.adopt': command('loosens', z.strictObject({ id: z.string() }), {
    whileDisabled: true,
    actsOnce: true,
  }),
  /** An empty field is left out of settings.json. An empty `value` keeps the one that is stored. */
  'credential.save': command(
    'loosens',
    z.strictObject({
      name: field,
      isNew: z.boolean(),
      hosts: field,
      source: z.enum(['keychain', 'command']),
      value: field,
      command: field,
      env: field,
      username: field,
      header: field,
      allow: z.enum(['ask', ...RIGHTS]),
      writes: field,
    }),
    { whileDisabled: true, actsOnce: true },
  ),
  'credential.setValue': command('loosens', byName.extend({ value: field }), { whileDisabled: true }),
  /** It runs the credential's command and sends the value to its host, so it is recorded like a loosening. */
  'credential.test': query<CredentialTest>()('loosens', byName),
  'credential.remove': command('tightens', byName),
}
