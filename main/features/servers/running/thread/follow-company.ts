import http from 'node:http'
import tls from 'node:tls'
import { normalHost } from '../../../../core/network/addresses.ts'
import { Upstreams } from '../../../../core/network/proxy/upstream.ts'
import { allAuthorities } from '../../../../lib/company-network.ts'

/**
 * Makes this thread's `fetch` reach `url` as the user's variables say. Node cannot be left to read them itself:
 * an app that a launcher starts does not have the profile's, and a packaged Electron ignores NODE_EXTRA_CA_CERTS.
 */
export function followCompanyNetwork(variables: Readonly<Record<string, string>>, url: URL): void {
  const isPlain = url.protocol === 'http:'
  if (!isPlain) tls.setDefaultCACertificates(allAuthorities(variables))
  const target = {
    host: normalHost(url.hostname) ?? url.hostname,
    port: Number(url.port || (isPlain ? 80 : 443)),
  }
  const upstream = new Upstreams(variables).for(target, isPlain)
  if (upstream) http.setGlobalProxyFromEnv({ http_proxy: upstream.address, https_proxy: upstream.address })
}
