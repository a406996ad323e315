// settings.json. Every key is optional, and unknown keys are ignored here and kept in the file.
import { z } from 'zod'
import { agentProfileSchema, describeProfile } from './agent-profile.ts'
import { credentialNameSchema, credentialSchema, describeCredential, isNoWider } from './credential.ts'
import { parseGitRule } from './git-rule.ts'
import { parseHostPattern } from './host-pattern.ts'

export const SETTINGS_VERSION = 1

const texts = (description: string): z.ZodDefault<z.ZodArray<z.ZodString>> =>
  z.array(z.string().trim().min(1)).default([]).describe(description)

/** When a change of one setting gives more access, and the words for that. */
type LooseningRule<Value = unknown> =
  /** Gives false if the change is harmless. */
  | { when(before: Value, after: Value, settings: { http: { enabled: boolean } }): string | false }
  /** Each entry that a list of the allowlist gains. */
  | { eachAdded: string }
  /** Each declaration that is added or changed, unless the change is harmless. */
  | {
      eachDeclared: string
      isHarmless?(before: Value[keyof Value], after: Value[keyof Value]): boolean
      describe?(declared: Value[keyof Value]): string
    }
  | 'folders'

/** Every change of a setting that has no rule here counts as loosening. */
export const looseningRules = new Map<z.ZodType, LooseningRule>()

function loosens<Schema extends z.ZodType>(schema: Schema, rule: LooseningRule<z.output<Schema>>): Schema {
  looseningRules.set(schema, rule as LooseningRule)
  return schema
}

const list = (eachAdded: string, description: string): ReturnType<typeof texts> =>
  loosens(texts(description), { eachAdded })

const auditLimit = (name: string, schema: z.ZodDefault<z.ZodInt>): typeof schema =>
  loosens(schema, {
    when: (before, after) => after < before && `Keeps less of the audit log (${name} ${after})`,
  })

const hostSchema = z
  .string()
  .trim()
  .superRefine((text, context) => {
    const pattern = parseHostPattern(text)
    if ('problem' in pattern) context.addIssue(pattern.problem)
  })

export const folderSchema = z.object({
  path: z
    .string()
    .regex(/^(\/|~\/|~$)/, 'must start with / or ~/')
    .describe('An absolute path, or one that starts with ~/.'),
  access: z.enum(['read', 'write']).default('read'),
  hide: texts('Patterns of files to hide from clients, such as .env.'),
})

const gitRuleSchema = z
  .string()
  .trim()
  .superRefine((text, context) => {
    const rule = parseGitRule(text)
    if ('problem' in rule) context.addIssue(rule.problem)
  })

export const allowlistSchema = z.object({
  folders: loosens(
    z.array(folderSchema).default([]).describe('Folders that clients may work in.'),
    'folders',
  ),
  commands: list('Allows the command', 'Word prefixes of confined commands that run without asking.'),
  exactCommands: list(
    'Allows the exact command',
    'Whole confined commands that run without asking in one folder, as FOLDER$ COMMAND.',
  ),
  unconfinedCommands: list(
    'Allows, unconfined, the command',
    'Exact commands that run unconfined without asking, while Strict is off.',
  ),
  serverTools: list(
    'Allows the tool',
    'Tools of child servers that run without asking, as <server>__<tool>.',
  ),
  hosts: loosens(
    z
      .array(hostSchema)
      .default([])
      .describe('Hosts that confined commands may connect to without asking, as name, *.name or name:port.'),
    { eachAdded: 'Allows connections to' },
  ),
  sites: list(
    'Allows the site',
    'URL patterns that the browser tools may use without asking, while Strict is off.',
  ),
  apps: list('Allows the app', 'Executables that the GUI tools may use without asking, while Strict is off.'),
  git: loosens(
    z
      .array(gitRuleSchema)
      .default([])
      .describe('What git may do in your name without asking: fetch REPOSITORY, push REPOSITORY or sign.'),
    { eachAdded: 'Allows git to' },
  ),
  env: list('Passes on the variable', 'Names of environment variables to pass on to commands.'),
  redirectUris: list(
    'Vouches for the redirect target',
    'OAuth redirect targets that the consent page shows as yours.',
  ),
})

const agentSchema = z.object({
  command: z.string().min(1),
  args: z.array(z.string()).default([]),
  ports: z
    .array(z.int().min(1).max(65535))
    .default([])
    .describe('Ports on this machine that its runs may reach.'),
  internet: z.boolean().default(true).describe('Whether its runs may reach the internet.'),
  signIn: texts('Files under home that hold its sign-in, which its runs get a copy of.'),
})

export const settingsSchema = z.object({
  version: z
    .literal(SETTINGS_VERSION, `this release reads version ${SETTINGS_VERSION} only`)
    .default(SETTINGS_VERSION),
  strictApprovals: loosens(
    z.boolean().default(true).describe('Ask before writes and commands, also in allowed folders.'),
    { when: (_, on) => !on && 'Turns Strict approvals off' },
  ),
  allowlist: allowlistSchema.prefault({}),
  credentials: loosens(
    z
      .record(credentialNameSchema, credentialSchema)
      .default({})
      .describe('Tokens that confined commands can use but not read, by name.'),
    { eachDeclared: 'credential', isHarmless: isNoWider, describe: describeCredential },
  ),
  http: z
    .object({
      enabled: loosens(z.boolean().default(false).describe('Serve MCP over HTTP on 127.0.0.1.'), {
        when: (_, on) => on && 'Turns HTTP on',
      }),
      port: loosens(z.int().min(1).max(65535).default(7428), {
        when: (_, port, { http }) => http.enabled && `Moves HTTP to port ${port}`,
      }),
      publicUrl: loosens(
        z
          .url({ protocol: /^https$/, error: 'must be an address that starts with https://' })
          .nullable()
          .default(null)
          .describe('The HTTPS address of your own tunnel or proxy.'),
        { when: (_, url) => url !== null && `Answers at ${url}` },
      ),
      tunnel: loosens(
        z.enum(['off', 'quick', 'named']).default('off').describe('The cloudflared tunnel to run.'),
        { when: (_, tunnel) => tunnel !== 'off' && `Opens a ${tunnel} tunnel` },
      ),
      ownPushServices: loosens(
        z
          .array(hostSchema)
          .default([])
          .describe('Push services on this machine or a private network that a phone may use, as host:port.'),
        { eachAdded: 'Lets phones use the push service' },
      ),
    })
    .prefault({}),
  // Entries are checked one by one where they are used, so that a broken one does not hide the others.
  mcpServers: loosens(
    z.record(z.string(), z.unknown()).default({}).describe('MCP servers to host, by name.'),
    { eachDeclared: 'server' },
  ),
  agents: loosens(
    z
      .record(z.string(), agentSchema)
      .default({})
      .describe('Agents that speak the Agent Client Protocol, beside those found on PATH.'),
    { eachDeclared: 'agent' },
  ),
  agentProfiles: loosens(
    z
      .record(credentialNameSchema, agentProfileSchema)
      .default({})
      .describe(
        'What an agent needs under drawbridge run. An entry with a built-in name adds to that profile.',
      ),
    { eachDeclared: 'agent profile', describe: describeProfile },
  ),
  audit: z
    .object({
      maxAgeDays: auditLimit('maxAgeDays', z.int().min(1).default(365).describe('Older events are pruned.')),
      maxSizeMb: auditLimit(
        'maxSizeMb',
        z.int().min(10).default(2048).describe('The oldest events are pruned beyond this size.'),
      ),
    })
    .prefault({}),
})

export type Settings = z.infer<typeof settingsSchema>
export type Allowlist = Settings['allowlist']
/** The allowlist's lists of plain text. */
export type TextList = Exclude<keyof Allowlist, 'folders'>

export const allowlistEntrySchema = z.union([
  z.strictObject({ list: z.literal('folders'), value: z.string().min(1), access: z.enum(['read', 'write']) }),
  z.strictObject({ list: allowlistSchema.keyof().exclude(['folders']), value: z.string().trim().min(1) }),
])
export type AllowlistEntry = z.infer<typeof allowlistEntrySchema>
