// A company of the test's own, on the loopback: an authority, a site that only its proxy can find, and that proxy.
import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { createServer as createSecureServer } from 'node:https'
import { connect } from 'node:net'
import { join } from 'node:path'

export const SITE = 'intranet.test'
export const PROXY_PASSWORD = 'pr0xy@word'

/** A self-signed certificate for the site, which is its own authority. */
export function makeAuthority(folder, name = 'company') {
  mkdirSync(folder, { recursive: true })
  const [keyFile, file] = ['key', 'pem'].map((kind) => join(folder, `${name}.${kind}`))
  const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=${name}`
  const names = ['-addext', `subjectAltName=DNS:${SITE},DNS:localhost`]
  execFileSync('openssl', [...request.split(' '), ...names, '-keyout', keyFile, '-out', file], {
    stdio: 'pipe',
  })
  return { file, cert: readFileSync(file, 'utf8'), key: readFileSync(keyFile, 'utf8') }
}

export async function startCompany(
  folder,
  serve = (_request, response) => response.end('from the intranet'),
) {
  const authority = makeAuthority(folder)
  const site = createSecureServer(authority, serve).listen(0, '127.0.0.1')
  const asked = []
  const isSignedIn = ({ method, url, headers }) => {
    asked.push(`${method} ${url}`)
    return headers['proxy-authorization'] === `Basic ${btoa(`me:${PROXY_PASSWORD}`)}`
  }
  const proxy = createServer((request, response) => {
    if (!isSignedIn(request)) return response.writeHead(407).end()
    const quoted = JSON.stringify(request.headers)
    if (request.method === 'TRACE') return response.end(quoted)
    if (request.url === `http://${SITE}/`) return response.end('plain from the intranet')
    response.writeHead(503, { 'content-type': 'text/html' }).end(quoted)
  })
  proxy.on('connect', (request, client) => {
    client.on('error', () => {})
    if (!isSignedIn(request)) return client.end('HTTP/1.1 407 Sign in\r\n\r\n')
    if (request.url !== `${SITE}:443`)
      return client.end(`HTTP/1.1 403 No\r\n\r\n${JSON.stringify(request.headers)}`)
    const server = connect(site.address().port, '127.0.0.1').on('error', () => client.destroy())
    client.write('HTTP/1.1 200 OK\r\n\r\n')
    client.pipe(server).pipe(client)
  })
  await Promise.all([once(site, 'listening'), once(proxy.listen(0, '127.0.0.1'), 'listening')])
  return {
    authority,
    asked,
    sitePort: site.address().port,
    proxy: `http://me:${encodeURIComponent(PROXY_PASSWORD)}@127.0.0.1:${proxy.address().port}`,
    close() {
      for (const server of [site, proxy]) server.close().closeAllConnections()
    },
  }
}
