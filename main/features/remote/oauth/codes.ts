// Authorization codes. The client comes to exist when its code is used, so an abandoned sign-in leaves nothing.
import type { ConsentAnswer } from '../../../../preload/contract/remote.ts'
import type { Needs } from '../../../core/needs.ts'
import { hashOf, newSecret } from '../../../lib/secrets.ts'
import type { SignIns, Tokens } from '../sign-ins.ts'
import type { Authorization } from './authorization.ts'
import { assertResource, OAuthError, optional, required } from './protocol.ts'

export const CODE_LASTS_MS = 5 * 60_000

/** What the user agreed to. */
interface Consented {
  authorization: Authorization
  clientId: string
  terms: ConsentAnswer
  by: string
}

type Parts = Needs<'clients' | 'gate' | 'audit'>

export class Codes {
  readonly #parts: Parts
  readonly #signIns: SignIns
  readonly #byHash = new Map<string, Consented & { expiresAt: number; isUsed: boolean }>()

  constructor(parts: Parts, signIns: SignIns) {
    this.#parts = parts
    this.#signIns = signIns
  }

  issue(consented: Consented): string {
    const { authorization, clientId, terms, by } = consented
    const { registration, target, resource } = authorization
    this.#parts.audit.record({
      kind: 'consent',
      client: { id: clientId, name: registration.name },
      summary: `Authorized a sign-in that returns to ${target.uri}`,
      decision: 'allow',
      decidedBy: by,
      detail: { redirect_uri: target.uri, standing: target.standing, resource, ...terms },
    })
    for (const [hash, { expiresAt }] of this.#byHash) if (expiresAt <= Date.now()) this.#byHash.delete(hash)
    const code = newSecret('dbc_')
    this.#byHash.set(hashOf(code), { ...consented, expiresAt: Date.now() + CODE_LASTS_MS, isUsed: false })
    return code
  }

  isRedeemable(code: string): boolean {
    const found = this.#byHash.get(hashOf(code))
    return found !== undefined && !found.isUsed && found.expiresAt > Date.now()
  }

  /** A request that proves nothing leaves the code alone, so that seeing one is not enough to spoil it. */
  redeem(registration: string, parameters: URLSearchParams): Tokens {
    const found = this.#byHash.get(hashOf(required(parameters, 'code')))
    if (!found || found.expiresAt <= Date.now() || found.authorization.registration.id !== registration)
      throw new OAuthError(
        'invalid_grant',
        'The code is unknown, expired or for another client. Sign in again.',
      )
    const { challenge, redirectUri, resource } = found.authorization
    if (hashOf(required(parameters, 'code_verifier')) !== challenge)
      throw new OAuthError('invalid_grant', 'code_verifier does not match the challenge.')
    if ((optional(parameters, 'redirect_uri') ?? redirectUri) !== redirectUri)
      throw new OAuthError('invalid_grant', 'redirect_uri is not the one that was authorized.')
    assertResource(parameters, resource)
    if (found.isUsed) {
      this.#signIns.endForReuse(found.clientId, 'authorization code')
      throw new OAuthError(
        'invalid_grant',
        'The code has been used, and what it gave is revoked. Sign in again.',
      )
    }
    const tokens = this.#admit(found)
    found.isUsed = true
    return tokens
  }

  clear(): void {
    this.#byHash.clear()
  }

  #admit({ authorization, clientId, terms, by }: Consented): Tokens {
    const { clients, gate } = this.#parts
    const { registration, target, resource } = authorization
    const { access, network, folder } = terms
    const origin = { kind: 'remote', via: target.host } as const
    const client = clients.add(
      {
        id: clientId,
        name: registration.name,
        origin,
        access,
        network,
        byHost: clients.startsByHost,
        pairedAt: null,
      },
      by,
    )
    try {
      if (folder)
        gate.giveGrant(
          client,
          { scope: { kind: 'folder', path: folder.path }, durationMs: folder.hours * 3_600_000 },
          by,
        )
      return this.#signIns.begin({
        clientId,
        registration: registration.id,
        resource,
        redirectUri: target.uri,
      })
    } catch (error) {
      clients.remove(clientId, 'the failure to store its sign-in')
      throw error
    }
  }
}
