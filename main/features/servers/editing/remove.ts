// Takes one of the user's own servers out of settings.json, with all that was kept for it.
import type { Needs } from '../../../core/needs.ts'
import type { ToolChoices } from '../choices/tool-choices.ts'
import type { Allowances } from '../receipts/allowances.ts'
import type { Records, Subject } from '../receipts/records.ts'
import type { Secrets } from '../running/secrets.ts'

export interface RemovalParts extends Needs<'settings'> {
  records: Records
  allowances: Allowances
  secrets: Secrets
  choices: ToolChoices
}

export async function removeServer(parts: RemovalParts, server: Subject, by: string): Promise<void> {
  const { settings, records, allowances, secrets, choices } = parts
  if (Object.hasOwn(settings.current.mcpServers, server.name))
    settings.set(['mcpServers', server.name], undefined, by)
  allowances.end(server, 'the removal of the server')
  records.tighten(server, {
    receipt: null,
    prefix: null,
    denied: [],
    tools: [],
    isStopped: false,
    isRevoked: false,
  })
  choices.forgetServer(server.id)
  for (const { name } of records.of(server).secrets) await secrets.forget(server, name)
}
