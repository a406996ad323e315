// A request is decided as it starts, so taking a right away must also cut what is under way.
import { isDeepStrictEqual } from 'node:util'
import type { Needs } from '../../core/needs.ts'
import { type Credential, credentialNamed, isNoWider, patternCovering } from '../../model/credential.ts'

export function followRevocations({
  settings,
  grants,
  network,
  lentCredentials,
}: Needs<'settings' | 'grants' | 'network' | 'lentCredentials'>): void {
  const cut = (credentials: readonly (Credential | undefined)[], owner?: string): void =>
    network.cut(
      (target) =>
        (owner ?? target.owner) === target.owner &&
        credentials.some((credential) => credential && patternCovering(credential, target)),
    )

  let before = settings.current.credentials
  settings.changed.on(() => {
    const [earlier, now] = [before, settings.current.credentials]
    before = now
    for (const name of new Set([...Object.keys(earlier), ...Object.keys(now)])) {
      const [was, is] = [credentialNamed(earlier, name), credentialNamed(now, name)]
      const isAnother = !isDeepStrictEqual(identityOf(was), identityOf(is))
      if (isAnother)
        grants.revokeAll(
          'a change of its credential',
          ({ scope }) => scope.kind === 'credential' && scope.name === name,
        )
      // "Always allow" only widens, and the connection that waits for it has to stay.
      if (isAnother || (was && is && !isNoWider(is, was))) cut([was, is])
    }
  })

  lentCredentials.changed.on(({ credential, owner }) => cut([credential], owner))

  grants.ended.on(({ scope, clientId, expiresAt }) => {
    // What started in time may finish, as a long clone does.
    if (expiresAt <= Date.now() + EXPIRY_SLACK_MS) return
    const credentials = { ...settings.current.credentials, ...lentCredentials.of(clientId) }
    if (scope.kind === 'credential') cut([credentialNamed(credentials, scope.name)], clientId)
    if (scope.kind === 'repositories') cut(Object.values(credentials), clientId)
  })
}

/** A timer can fire a moment before the clock says that it is due. */
const EXPIRY_SLACK_MS = 100

/** What a grant was given for. */
function identityOf(credential: Credential | undefined): unknown {
  return credential && [credential.hosts.toSorted(), credential.from, credential.header]
}
