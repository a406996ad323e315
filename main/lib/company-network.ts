// The variables by which a user names a company's proxy and certificate authorities.
import { readdirSync, readFileSync, statSync } from 'node:fs'
import { isAbsolute, join } from 'node:path'
import tls from 'node:tls'

type Variables = Readonly<Record<string, string>>

/** The variables that hold a proxy's address, which may include a password. */
export const PROXY_ADDRESS = /^((https?|all|ftp)_proxy|(HTTPS?|ALL|FTP)_PROXY)$/
/** The variables that say when a proxy is used. */
export const PROXY_OPTION = /^(no_proxy|NO_PROXY|NODE_USE_ENV_PROXY)$/
/** The variables that each name one file of certificate authorities. */
export const AUTHORITY_FILES = [
  ...['SSL_CERT_FILE', 'NODE_EXTRA_CA_CERTS', 'REQUESTS_CA_BUNDLE', 'CURL_CA_BUNDLE', 'GIT_SSL_CAINFO'],
  ...[
    'PIP_CERT',
    'CARGO_HTTP_CAINFO',
    'AWS_CA_BUNDLE',
    'DENO_CERT',
    'NIX_SSL_CERT_FILE',
    'NPM_CONFIG_CAFILE',
  ],
]
/** The variables that make a program with authorities of its own use the system's. */
export const AUTHORITY_OPTION = /^(NODE_USE_SYSTEM_CA|UV_NATIVE_TLS|UV_SYSTEM_CERTS|DENO_TLS_CA_STORE)$/

const LARGEST_FILE_BYTES = 8 << 20
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[\sA-Za-z0-9+/=]+-----END CERTIFICATE-----/g

export function isCompanyVariable(name: string): boolean {
  const patterns = [PROXY_ADDRESS, PROXY_OPTION, AUTHORITY_OPTION]
  return name === 'SSL_CERT_DIR' || AUTHORITY_FILES.includes(name) || patterns.some((each) => each.test(name))
}

/** Goes by the last `@`, so that it also holds for an address that cannot be parsed. */
export function withoutSignIn(address: string): string {
  return address.replace(/^([a-z][a-z0-9+.-]*:\/\/)?.*@/is, '$1')
}

/** The certificates in a PEM file, without any key that it also holds. A file that cannot be read has none. */
export function certificatesIn(file: string | undefined): string[] {
  try {
    if (!file || !isAbsolute(file)) return []
    const stats = statSync(file)
    if (!stats.isFile() || stats.size > LARGEST_FILE_BYTES) return []
    return (readFileSync(file, 'latin1').match(CERTIFICATE) ?? []).map((pem) => pem.replaceAll('\r', ''))
  } catch {
    return []
  }
}

/** @param folders The value of SSL_CERT_DIR. */
export function certificatesInFolders(folders = ''): string[] {
  return folders.split(':').flatMap((folder) => {
    try {
      return readdirSync(folder).flatMap((name) => certificatesIn(join(folder, name)))
    } catch {
      return []
    }
  })
}

/** Node's own authorities, the system's, and all that the variables name. */
export function allAuthorities(variables: Variables): string[] {
  const all = [
    ...tls.getCACertificates('bundled'),
    ...tls.getCACertificates('system'),
    ...AUTHORITY_FILES.flatMap((name) => certificatesIn(variables[name])),
    ...certificatesInFolders(variables.SSL_CERT_DIR),
  ]
  return [...new Set(all.map((pem) => pem.trim()))]
}
