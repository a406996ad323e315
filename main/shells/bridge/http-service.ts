import type { Bearer, HttpOptions, HttpService, PublicAddress } from '../../model/bridge.ts'
import type { Listeners } from './listeners.ts'
import type { Service } from './message-router.ts'
import type { HttpAddress } from './messages.ts'
import type { TokenPresence } from './token-presence.ts'

function publicPart({
  publicUrl,
  streaming,
}: PublicAddress): Pick<HttpAddress, 'publicOrigin' | 'streaming'> {
  return { publicOrigin: publicUrl === null ? null : new URL(publicUrl).origin, streaming }
}

export async function serveHttp(
  options: HttpOptions,
  listeners: Listeners<Service>,
  presence: TokenPresence,
  cut: (matches: (bearer: Bearer) => boolean) => void,
): Promise<HttpService> {
  const { port, credentialPaths = [], onRestart } = options
  const address: HttpAddress = { protocol: 'http', port, credentialPaths, ...publicPart(options) }
  const id = await listeners.add({ address, service: { http: options }, onRestart })
  return {
    port: address.port,
    setPublicAddress: (next) => listeners.readdress(id, { ...address, ...publicPart(next) }),
    cut(whose) {
      const matches = (bearer: Bearer): boolean =>
        'clientId' in whose ? bearer.clientId === whose.clientId : bearer.tokenId === whose.tokenId
      cut(matches)
      presence.end(matches)
    },
    close() {
      listeners.remove(id)
      presence.end(() => true)
    },
  }
}
