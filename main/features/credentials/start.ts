// Credentials that a sandbox uses and never holds: it gets a placeholder, and the proxy puts in the value.
import { join } from 'node:path'
import type { Needs } from '../../core/needs.ts'
import { allAuthorities } from '../../lib/company-network.ts'
import type { Confinement } from '../../model/confinement.ts'
import { type Credentials, credentialsFor, patternCovering, placeholderOf } from '../../model/credential.ts'
import { Failure } from '../../model/failure.ts'
import { Authority } from './authority.ts'
import { Decisions, type DecisionsCore } from './decisions.ts'
import { followRevocations } from './revocations.ts'
import { provisionFor } from './sandbox-setup.ts'
import { Uses } from './uses.ts'
import { Values } from './values.ts'
import { serveCredentials } from './window.ts'

type Core = DecisionsCore &
  Needs<
    | 'paths'
    | 'keychain'
    | 'processes'
    | 'places'
    | 'network'
    | 'authorities'
    | 'provisions'
    | 'view'
    | 'onQuit'
  >

export function startCredentials(core: Core): void {
  const { paths, network, connections, processes } = core
  const values = new Values(core)
  const uses = new Uses(join(paths.data, 'credential-uses.json'))
  const decisions = new Decisions(core, values, uses)
  const authority = new Authority(join(paths.dist, 'certificates.cjs'))
  core.onQuit(() => {
    decisions.close()
    uses.save()
    return authority.close()
  })

  const credentialsOf = (owner: string): Credentials => decisions.credentialsOf(owner)
  const isServed = (owner: string, confinement: Confinement): boolean =>
    confinement.network === 'hosts' && Object.keys(credentialsOf(owner)).length > 0
  core.authorities.add((...sandbox) => (isServed(...sandbox) ? authority.certificate() : null))
  core.provisions.add((owner, confinement) =>
    isServed(owner, confinement) ? provisionFor(credentialsOf(owner)) : null,
  )

  connections.intercept((target) =>
    Object.values(credentialsOf(target.owner))
      .map((credential) => patternCovering(credential, target))
      .find(Boolean),
  )
  network.setInterception({
    marksFor: (target) =>
      credentialsFor(credentialsOf(target.owner), target).map(([name, credential]) => ({
        name,
        header: credential.header?.toLowerCase() ?? 'authorization',
        placeholder: placeholderOf(name, credential),
      })),
    certificateFor(target) {
      if (credentialsFor(credentialsOf(target.owner), target).length > 0) return authority.issue(target.host)
      throw new Failure('denied', `No credential is for ${target.host}.`)
    },
    trustedAuthorities: async () => allAuthorities(await processes.companyNetwork()),
    spoolFolder: join(paths.data, 'pushes'),
    clear: (request, signal) => decisions.clear(request, signal),
    noteRefusal: (target, reason) => decisions.tell(target, reason),
    noteRejected({ owner }, name) {
      const loan = core.lentCredentials.find(owner, name)
      if (loan) loan.onRejected?.()
      else values.expire(name)
    },
  })
  followRevocations(core)
  serveCredentials(core, values, uses)
}
