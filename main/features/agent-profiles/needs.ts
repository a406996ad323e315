// What a run's request says of its agent.
import { abbreviateHome } from '../../core/host/paths.ts'
import type { AgentNeeds } from '../../model/covered-agent.ts'
import { isDocument } from './documents.ts'
import { readableSecrets } from './sign-in/secrets.ts'
import type { SignIn } from './sign-in/sign-in.ts'
import type { UserFiles } from './user-files.ts'

export function needsOf(files: UserFiles, signIn: SignIn): AgentNeeds {
  const { profile } = files
  const { title, keys, settings, ownServers, readOnly } = profile
  const { credentials } = signIn
  const placeOf = (name: string): string => abbreviateHome(files.pathOf(name) ?? name, files.home)
  const readable = settings.flatMap((entry) => {
    const secrets = readableSecrets(signIn.shown(entry) ?? {}, entry.isSignIn)
    return secrets.length > 0 ? `It can read its token: ${secrets.join(', ')} in ${placeOf(entry.file)}.` : []
  })
  const passed = readableSecrets(signIn.withPlaceholders(files.passedVariables))
  if (passed.length > 0) readable.push(`It can read its token: ${passed.join(', ')} in your terminal.`)
  const servers = ownServers
    .map((place) => files.valueAt(place))
    .flatMap((listed) => Object.keys(isDocument(listed) ? listed : {}))
    .filter((name) => name !== 'drawbridge')
  const folders = [...new Set([...profile.folders, ...profile.fixedFolders])]
  const others = readOnly.filter((name) => !folders.some((folder) => name.startsWith(`${folder}/`)))
  const hasConversations = profile.conversations ?? profile.database
  const rows: AgentNeeds['rows'][number][] = []
  if (folders.length > 0)
    rows.push([
      'Its own files',
      `it gets your settings, instructions and skills from ${folders.map(placeOf).join(', ')}. ${hasConversations ? "Only this folder's conversations are" : 'Nothing is'} written back.`,
    ])
  if (others.length > 0) rows.push(['It can read', `${others.map(placeOf).join(', ')}.`])
  if (servers.length > 0)
    rows.push(['Left out', `your MCP servers ${servers.join(', ')}. It gets those on the Servers page.`])
  const isSignedOut =
    keys.length > 0 && [credentials, readable, signIn.hosts, signIn.ports].every(({ length }) => length === 0)
  return {
    title,
    hosts: [...new Set([...profile.hosts, ...signIn.hosts])],
    ports: [...new Set([...profile.ports, ...signIn.ports])],
    credentials,
    rows,
    warnings: isSignedOut
      ? [
          `No sign-in for ${title} was found in its files or variables. If it signs in inside the run, it can read its token.`,
        ]
      : readable,
  }
}
