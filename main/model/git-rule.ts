// The entries of `allowlist.git`: `fetch REPOSITORY`, `push REPOSITORY` or `sign`.

/** `push` includes `fetch`. */
export type RepositoryRight = 'fetch' | 'push'
export type GitRule = { right: 'sign' } | { right: RepositoryRight; repository: string }

const HTTP_HTTPS_AND_SSH_PORTS = [80, 443, 22]
const HOW_TO_WRITE = 'Write "fetch example.com/acme/shop", "push example.com/acme/shop" or "sign".'

/** The one spelling of a repository, as `host/path` or `host:port/path`. HTTPS and SSH share it on the usual ports. */
export function repositoryName({ host, port }: { host: string; port: number }, path: string): string {
  const name = host.includes(':') ? `[${host}]` : host
  const place = HTTP_HTTPS_AND_SSH_PORTS.includes(port) ? name : `${name}:${port}`
  return `${place.toLowerCase()}/${path.replace(/^\/+|(\.git)?\/?$/g, '')}`
}

/** The name of the repository at a remote's address, or at a name that a user typed. Null for a local path. */
export function repositoryAt(address: string): string | null {
  // In git's `user@host:path`, digits after the colon start the path. Without a user they are taken for a port.
  const short = address.replace(/^([^/@]+@[^/:[]+):|^([^/@:[]+):(?!\d+\/)/, '$1$2/')
  const url = URL.parse(address.includes('://') ? address : `ssh://${short}`)
  if (!url || !/^(https?|ssh):$/.test(url.protocol) || url.search || url.hash) return null
  const host = url.hostname.replace(/^\[(.*)\]$|\.$/, '$1')
  if (!/^[\w:][\w.:-]*$/.test(host) || !/[^/]/.test(url.pathname)) return null
  return repositoryName({ host, port: Number(url.port) || 443 }, url.pathname)
}

/** A problem is a sentence. */
export function parseGitRule(typed: string): GitRule | { problem: string } {
  const [right, address, ...surplus] = typed.trim().split(/\s+/)
  if (right === 'sign')
    return address ? { problem: 'A signature is not tied to a repository. Write "sign" alone.' } : { right }
  if ((right !== 'fetch' && right !== 'push') || !address || surplus.length > 0)
    return { problem: HOW_TO_WRITE }
  const repository = repositoryAt(address)
  if (!repository) return { problem: `This names no repository on a server. ${HOW_TO_WRITE}` }
  if (repository.replace(/\/\*$/, '').includes('*'))
    return { problem: 'A star can only stand for the last part of the path, as in example.com/acme/*.' }
  return { right, repository }
}

/** A final `/*` stands for one plain name, which no server can read as a way out of the folder. */
export function matchesRepository(pattern: string, repository: string): boolean {
  if (!pattern.endsWith('/*')) return pattern === repository
  const folder = pattern.slice(0, -1)
  return repository.startsWith(folder) && /^\.?\w[\w.-]*$/.test(repository.slice(folder.length))
}
