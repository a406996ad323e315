// settings.json. Every key is optional, and unknown keys are ignored here and kept in the file.
import { z } from 'zod'

export const SETTINGS_VERSION = 1

const texts = (description: string): z.ZodDefault<z.ZodArray<z.ZodString>> =>
  z.array(z.string().trim().min(1)).default([]).describe(description)

export const folderSchema = z.object({
  path: z
    .string()
    .regex(/^(\/|~\/|~$)/, 'must start with / or ~/')
    .describe('An absolute path, or one that starts with ~/.'),
  access: z.enum(['read', 'write']).default('read'),
  hide: texts('Patterns of files to hide from clients, such as .env.'),
})

export const allowlistSchema = z.object({
  folders: z.array(folderSchema).default([]).describe('Folders that clients may work in.'),
  commands: texts('Word prefixes of confined commands that run without asking.'),
  exactCommands: texts('Whole confined commands that run without asking in one folder, as FOLDER$ COMMAND.'),
  unconfinedCommands: texts('Exact commands that run unconfined without asking, while Strict is off.'),
  serverTools: texts('Tools of child servers that run without asking, as <server>__<tool>.'),
  sites: texts('URL patterns that the browser tools may use without asking, while Strict is off.'),
  apps: texts('Executables that the GUI tools may use without asking, while Strict is off.'),
  env: texts('Names of environment variables to pass on to commands.'),
  redirectUris: texts('OAuth redirect targets that the consent page shows as yours.'),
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
  strictApprovals: z
    .boolean()
    .default(true)
    .describe('Ask before writes and commands, also in allowed folders.'),
  allowlist: allowlistSchema.prefault({}),
  http: z
    .object({
      enabled: z.boolean().default(false).describe('Serve MCP over HTTP on 127.0.0.1.'),
      port: z.int().min(1).max(65535).default(7428),
      publicUrl: z
        .url({ protocol: /^https$/, error: 'must be an address that starts with https://' })
        .nullable()
        .default(null)
        .describe('The HTTPS address of your own tunnel or proxy.'),
      tunnel: z.enum(['off', 'quick', 'named']).default('off').describe('The cloudflared tunnel to run.'),
    })
    .prefault({}),
  // Entries are checked one by one where they are used, so that a broken one does not hide the others.
  mcpServers: z.record(z.string(), z.unknown()).default({}).describe('MCP servers to host, by name.'),
  agents: z
    .record(z.string(), agentSchema)
    .default({})
    .describe('Agents that speak the Agent Client Protocol, beside those found on PATH.'),
  audit: z
    .object({
      maxAgeDays: z.int().min(1).default(365).describe('Older events are pruned.'),
      maxSizeMb: z.int().min(10).default(2048).describe('The oldest events are pruned beyond this size.'),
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
