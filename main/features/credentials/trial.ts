// The page's Test: gets the value, and asks each host the same thing with it and without it.
import http from 'node:http'
import https from 'node:https'
import type { CredentialTest } from '../../../preload/contract/credentials.ts'
import { allAuthorities } from '../../lib/company-network.ts'
import type { Credential } from '../../model/credential.ts'
import { errnoOf, messageOf } from '../../model/failure.ts'
import { asLocalhost, parseHostPattern, spellPattern } from '../../model/host-pattern.ts'

const PATIENCE_MS = 10_000
const MOST_HOSTS = 4
/** Where GitHub, its enterprise server, Gitea, GitLab and npm registries say who is signed in. */
const WHO_AM_I = ['/user', '/api/v3/user', '/api/v1/user', '/api/v4/user', '/-/whoami', '/']

type Variables = Readonly<Record<string, string>>
type Outcome = { verdict: CredentialTest['verdict']; line: string }

/** @param company The user's variables for a proxy and for certificate authorities. */
export async function tryCredential(
  credential: Credential,
  value: string,
  company: Variables,
): Promise<CredentialTest> {
  const { header = 'Authorization', username, env } = credential
  const basic = username && `Basic ${Buffer.from(`${username}:${value}`).toString('base64')}`
  const isBare = header.toLowerCase() !== 'authorization' || env?.startsWith('CARGO_') || value.includes(' ')
  const signIn = { [header]: basic || (isBare ? value : `Bearer ${value}`) }
  const patterns = credential.hosts
    .map(parseHostPattern)
    .flatMap((each) => ('problem' in each || each.isWildcard ? [] : each))
  const ca = allAuthorities(company)
  const outcomes = await Promise.all(
    patterns.slice(0, MOST_HOSTS).map(async (pattern): Promise<Outcome> => {
      const place = spellPattern(pattern)
      const isMachine = asLocalhost(pattern.name) === 'localhost'
      const agent = new https.Agent({
        ca,
        rejectUnauthorized: true,
        proxyEnv: isMachine ? undefined : company,
      })
      try {
        return await tryHost(`https://${place}`, agent, signIn).catch((error) => {
          // Only on this machine may a value go in clear, and only to a port that speaks no TLS.
          const speaksNoTls = /^(EPROTO|ERR_SSL_WRONG_VERSION_NUMBER)$/.test(errnoOf(error) ?? '')
          return isMachine && speaksNoTls
            ? tryHost(`http://${place}`, new http.Agent(), signIn)
            : Promise.reject(error)
        })
      } catch (error) {
        const cause =
          errnoOf(error) === 'ABORT_ERR' ? 'it did not answer' : messageOf(error) || errnoOf(error)
        return { verdict: 'failed', line: `${place} cannot be reached: ${cause}.` }
      }
    }),
  )
  const has = (verdict: Outcome['verdict']): boolean =>
    outcomes.some((outcome) => outcome.verdict === verdict)
  if (outcomes.length === 0)
    return { verdict: 'unknown', lines: ['It has a value. A wildcard names no host to ask.'] }
  const verdict = has('accepted') ? 'accepted' : has('failed') ? 'failed' : 'unknown'
  return { verdict, lines: outcomes.map(({ line }) => line) }
}

async function tryHost(origin: string, agent: http.Agent, signIn: Record<string, string>): Promise<Outcome> {
  const { host } = new URL(origin)
  const signal = AbortSignal.timeout(PATIENCE_MS)
  const statusOf = (path: string, headers: Record<string, string>): Promise<number> =>
    new Promise((resolve, reject) => {
      const options = { agent, signal, headers: { 'user-agent': 'Drawbridge', ...headers } }
      const { get } = origin.startsWith('https') ? https : http
      get(origin + path, options, (reply) => resolve(reply.destroy().statusCode ?? 0)).on('error', reject)
    })
  let rejectedAt: string | undefined
  for (const path of WHO_AM_I) {
    if (![401, 403].includes(await statusOf(path, {}))) continue
    const status = await statusOf(path, signIn)
    if (status < 300) return { verdict: 'accepted', line: `${host} accepted it at ${path}.` }
    if (status === 401) rejectedAt ??= path
  }
  return rejectedAt
    ? {
        verdict: 'failed',
        line: `${host} rejected it at ${rejectedAt}, with 401. It may be wrong or out of date.`,
      }
    : {
        verdict: 'unknown',
        line: `${host} answers, but has no known page that tells whether the value is right.`,
      }
}
