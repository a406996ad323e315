// What Drawbridge knows of a coding agent, as data: its hosts, its sign-in and its files. Four profiles are built
// in, and settings.json can add to them or declare others.
import { z } from 'zod'
import { credentialSchema } from './credential.ts'
import { portSchema } from './run.ts'

const list = <Item extends z.ZodType>(item: Item, description: string): z.ZodDefault<z.ZodArray<Item>> =>
  z.array(item).default([]).describe(description)

const homePath = z
  .string()
  .regex(/^~(\/(?!\.\.?(\/|$))[^/]+)+$/, 'must start with ~/ and have no . or .. in it')
const variable = z.string().regex(/^[A-Za-z_]\w*$/, 'must be the name of a variable')
const pointer = z.string().min(1)
const place = z
  .string()
  .regex(
    /^(\$[A-Za-z_]\w*|\$?~\/[^#]+#.+)$/,
    'must be a variable such as $MY_KEY, or a file and its key, such as ~/.mine/auth.json#api/key',
  )
const hosts = z.array(credentialSchema.shape.hosts.element)
/** An object matches if it has each of these values at that pointer. */
const match = z.record(pointer, z.string())

const settingsFileSchema = z.object({
  file: homePath.describe('A JSON or TOML file.'),
  as: homePath.optional().describe('Where the run finds it, if elsewhere.'),
  keep: z.array(pointer).optional().describe('The only keys that the run gets.'),
  drop: list(pointer, 'Keys that the run does not get.'),
  set: z.record(pointer, z.json()).default({}).describe('Values that the run gets instead.'),
  expands: z.boolean().optional().describe('Whether {env:NAME} and {file:PATH} stand for their content.'),
  isSignIn: z.boolean().optional().describe('Whether tokens that the agent renews in it are written back.'),
})

const oauthSchema = z.object({
  tokenUrl: z
    .string()
    .regex(/^(https:\/\/|http:\/\/(localhost|127\.0\.0\.1)[:/])/, 'must start with https://'),
  clientId: z.string(),
  clientSecretPattern: z
    .string()
    .optional()
    .describe("Finds the client's secret in the agent's own scripts."),
  encoding: z.enum(['json', 'form']).default('form'),
  refreshToken: pointer,
  expiresAt: pointer.optional().describe('In milliseconds. Without it, the token is read as a JWT.'),
  idToken: pointer.optional(),
  renewedAt: pointer.optional(),
  lock: z
    .string()
    .regex(/^[\w.-]+$/)
    .optional()
    .describe('A folder that the agent makes beside the file while it renews.'),
})

const keySchema = z.object({
  label: z.string().default('your API key'),
  from: list(place, 'Where the value can be. A * stands for the name of a provider.'),
  hosts: hosts.default([]).describe('The hosts that get the value.'),
  providers: z
    .record(z.string(), hosts)
    .default({})
    .describe('The hosts for each name that * can stand for.'),
  baseUrl: list(place, 'Where the user can name another address, which takes the place of the hosts.'),
  headers: z.array(credentialSchema.shape.header.unwrap()).min(1).default(['Authorization']),
  writes: credentialSchema.shape.writes.unwrap().default(['POST /**']),
  oauth: oauthSchema.optional().describe('How the token is renewed. Its keys are in the same file.'),
})

const conversationsSchema = z.object({
  folder: homePath.describe('Holds a .jsonl file for each conversation.'),
  cwd: pointer.optional().describe("The key that names a conversation's folder."),
  marker: z
    .string()
    .regex(/^[\w.-]+$/)
    .optional()
    .describe('A file by which a subfolder names its project.'),
  lines: z
    .array(
      z.object({
        when: match.default({}).describe("The values that such a line has. {folder} is the run's folder."),
        keep: z.array(pointer).optional().describe('The only keys of it that are written back.'),
      }),
    )
    .optional()
    .describe('The only lines that are written back, since others could set permissions outside.'),
})

export const agentProfileSchema = z.object({
  title: z.string().min(1).optional(),
  programs: list(z.string().min(1), "Names of programs that it is for, beside the profile's own name."),
  hosts: hosts.default([]).describe('Hosts that it reaches without a credential.'),
  ports: list(portSchema, 'Ports on this machine that it reaches.'),
  args: list(z.string(), 'They go before the typed arguments.'),
  env: z.record(variable, z.string()).default({}),
  passEnv: list(variable, 'Variables of the terminal that it gets as they are.'),
  keys: list(keySchema, 'Its API keys and OAuth tokens, which go through the broker.'),
  envFiles: list(homePath, 'Files of NAME=VALUE lines in which its keys can be too.'),
  folders: list(homePath, 'Its own folders. A run gets a private one in the place of each.'),
  fixedFolders: list(homePath, 'The same, for those that a run cannot write.'),
  movedBy: z
    .record(homePath, z.string())
    .default({})
    .describe('Where a path is instead, if that variable is set.'),
  settings: list(settingsFileSchema, 'Copied into a run. Its changes stay private.'),
  instructions: list(homePath, 'Files and folders that are copied into a run. Its changes are held.'),
  readOnly: list(homePath, 'Folders that a run sees as they are.'),
  ownServers: list(place, 'Where it lists MCP servers, so that the request can name those left out.'),
  conversations: conversationsSchema.optional(),
  database: homePath.optional().describe("A database of conversations in opencode's format."),
  files: z.record(homePath, z.string()).default({}).describe('Files that a run gets, with their text.'),
  commands: z
    .object({ folder: homePath, when: match, at: pointer })
    .optional()
    .describe('Where its .jsonl files tell of a command, for the Activity page.'),
})

export type AgentProfile = z.output<typeof agentProfileSchema>
export type AgentProfileInput = z.input<typeof agentProfileSchema>
export type SettingsFile = z.output<typeof settingsFileSchema>
export type ProfileKey = z.output<typeof keySchema>
export type OAuthRenewal = z.output<typeof oauthSchema>
export type ConversationFiles = z.output<typeof conversationsSchema>

/** What the user must see before they accept a profile: which secrets go where, and which files a run gets. */
export function describeProfile(profile: AgentProfile): string {
  const { keys, hosts, ports, passEnv, settings, instructions, readOnly } = profile
  const reads = [
    ...passEnv.map((name) => `$${name}`),
    ...settings.map(({ file }) => file),
    ...instructions,
    ...readOnly,
  ]
  const reaches = [...hosts, ...ports.map((port) => `localhost:${port}`)]
  const parts = [
    ...keys.map(({ from, hosts, providers, baseUrl, oauth }) => {
      const targets = [
        ...hosts,
        ...Object.values(providers).flat(),
        ...baseUrl,
        ...(oauth ? [oauth.tokenUrl] : []),
      ]
      return `send ${from.join(', ')} to ${targets.join(', ')}`
    }),
    reaches.length > 0 && `reach ${reaches.join(', ')}`,
    reads.length > 0 && `read ${reads.join(', ')}`,
  ].filter(Boolean)
  return parts.length > 0 ? `whose runs ${parts.join('; ')}` : ''
}
