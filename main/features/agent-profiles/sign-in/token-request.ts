// Trades a refresh token for new tokens at an OAuth provider.
import { readdir, readFile, realpath } from 'node:fs/promises'
import http, { type IncomingMessage } from 'node:http'
import https from 'node:https'
import { dirname, join } from 'node:path'
import { text } from 'node:stream/consumers'
import { z } from 'zod'
import type { Variables } from '../../../core/processes/environment.ts'
import { allAuthorities } from '../../../lib/company-network.ts'
import type { OAuthRenewal } from '../../../model/agent-profile.ts'
import { parseLine } from '../documents.ts'

const PATIENCE_MS = 30_000

const grantedSchema = z.object({
  access_token: z.string().min(1),
  refresh_token: z.string().nullish(),
  id_token: z.string().nullish(),
  expires_in: z.number().catch(3600),
})

export type Granted = z.infer<typeof grantedSchema> & { at: number }

/** @param company The user's variables for a proxy and for certificate authorities. */
export async function requestTokens(
  { tokenUrl, clientId, clientSecretPattern, encoding }: OAuthRenewal,
  refreshToken: string,
  executable: string,
  company: Variables,
): Promise<Granted> {
  const fields = {
    grant_type: 'refresh_token',
    refresh_token: refreshToken,
    client_id: clientId,
    ...(clientSecretPattern && { client_secret: await findInScripts(executable, clientSecretPattern) }),
  }
  const [type, body] =
    encoding === 'json'
      ? ['application/json', JSON.stringify(fields)]
      : ['application/x-www-form-urlencoded', `${new URLSearchParams(fields)}`]
  const isSecure = tokenUrl.startsWith('https:')
  const options = {
    method: 'POST',
    headers: { 'content-type': type, accept: 'application/json', 'user-agent': 'Drawbridge' },
    agent:
      isSecure &&
      new https.Agent({ ca: allAuthorities(company), rejectUnauthorized: true, proxyEnv: company }),
    signal: AbortSignal.timeout(PATIENCE_MS),
  }
  const reply = await new Promise<IncomingMessage>((resolve, reject) =>
    (isSecure ? https : http).request(tokenUrl, options, resolve).on('error', reject).end(body),
  )
  const granted = grantedSchema.safeParse(parseLine(await text(reply))).data
  if (reply.statusCode === 200 && granted) return { ...granted, at: Date.now() }
  // The reply's own words could repeat the token, and the run gets to read this.
  throw new Error(
    `${new URL(tokenUrl).host} answered ${reply.statusCode}. If that lasts, sign in again outside the run.`,
  )
}

/** An installed program's OAuth secret is public, but it is its maker's to change, so it is read where they ship it. */
async function findInScripts(executable: string, pattern: string): Promise<string> {
  const folder = dirname(await realpath(executable))
  for (const name of (await readdir(folder)).filter((each) => each.endsWith('.js'))) {
    const found = new RegExp(pattern).exec(await readFile(join(folder, name), 'latin1'))?.[1]
    if (found) return found
  }
  throw new Error(`no script in ${folder} names its OAuth client. Start the agent once outside the run.`)
}
