import { z } from 'zod'
import { command, query } from './command.ts'

export type ListenerState =
  | { kind: 'off' }
  /** `url` is the MCP endpoint on loopback. */
  | { kind: 'listening'; url: string }
  | { kind: 'failed'; cause: string }

export type TunnelState =
  | { kind: 'off' }
  /** `detail` is cloudflared's latest complaint. */
  | { kind: 'connecting'; detail: string | null }
  | { kind: 'connected'; connections: number }
  /** `retryAt` is null when only the user can mend it. */
  | { kind: 'failed'; cause: string; retryAt: number | null }

export interface BearerView {
  clientId: string
  /** Null if its token cannot be read, as while the keychain is locked. */
  issuedAt: number | null
}

export interface SignInView {
  clientId: string
  /** The address that its tokens are good for. */
  resource: string
  redirectUri: string
  refreshedAt: number
  /** It signed in since Drawbridge started, and no request has come with its token. */
  isSilent: boolean
}

/** The only time that a bearer token is shown. */
export interface IssuedToken {
  clientId: string
  token: string
}

/** Where the browser goes after consent. */
export interface Target {
  /** Normalised, so all ASCII. It is what the browser is sent to. */
  uri: string
  /** With its port. For an app's own scheme, that scheme too. */
  host: string
  standing: 'known' | 'allowlisted' | 'local' | 'unknown'
  /** The standing, in words. */
  verdict: string
  warning: string | null
  /** Ways in which its host may be passing for another. */
  disguises: readonly string[]
}

/** The `form` of a consent request. */
export interface ConsentForm {
  code: string
  name: string
  /** The address of the client's metadata document, if that is its id. */
  document: string | null
  target: Target
  /** Of the name and the target. */
  warnings: readonly string[]
  /** The sender's address as the proxy reports it. Null without a proxy. */
  from: string | null
}

/** The `form` of the answer. */
export const consentAnswerSchema = z
  .strictObject({
    access: z.enum(['confined', 'full']).default('confined'),
    network: z.boolean().default(true),
    folder: z.strictObject({ path: z.string(), hours: z.number().positive().max(24) }).optional(),
  })
  .prefault({})
export type ConsentAnswer = z.output<typeof consentAnswerSchema>

export interface RemoteState {
  remoteListener: ListenerState
  remoteTunnel: TunnelState & { hasToken: boolean }
  /** The MCP endpoint that hosted clients are given. */
  remotePublicUrl: string | null
  remoteBearers: readonly BearerView[]
  remoteSignIns: readonly SignInView[]
  /** How many sign-ins wait without a card of their own. */
  remoteHeldBack: number
}
export const remoteCommands = {
  /** Adds a confined remote client of that name. `client.unpair` revokes it. */
  'remote.issueToken': query<IssuedToken>()(
    'loosens',
    z.strictObject({ name: z.string().trim().min(1).max(80) }),
    { whileDisabled: true, recordedElsewhere: true, actsOnce: true },
  ),
  'remote.rotateToken': query<IssuedToken>()('loosens', z.strictObject({ clientId: z.string() }), {
    whileDisabled: true,
    recordedElsewhere: true,
    actsOnce: true,
  }),
  /** Takes the token, or a command that holds it. Null removes it. */
  'remote.setTunnelToken': command('loosens', z.strictObject({ token: z.string().max(8192).nullable() }), {
    whileDisabled: true,
  }),
  /** Tries the port and the tunnel again, whichever has failed. */
  'remote.retry': command('loosens', z.undefined(), { whileDisabled: true, recordedElsewhere: true }),
  /** Gives a card to the sign-in whose page shows this code. */
  'remote.showSignIn': command('loosens', z.strictObject({ code: z.string().max(40) }), {
    whileDisabled: true,
    recordedElsewhere: true,
  }),
}
