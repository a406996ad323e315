// Main's side of the Servers page.

import {
  isExposed,
  type ReceiptView,
  type ServerDetails,
  type ServerView,
  type StoredSecretView,
} from '../../../preload/contract/servers.ts'
import type { Needs } from '../../core/needs.ts'
import type { Change } from '../../core/window/view.ts'
import { Failure } from '../../model/failure.ts'
import { boundRuleOf, offeredName } from './child-tool.ts'
import type { ToolChoices } from './choices/tool-choices.ts'
import type { Entry } from './declarations/declaration.ts'
import { removeServer } from './editing/remove.ts'
import type { Allowances } from './receipts/allowances.ts'
import { commandLine } from './receipts/question.ts'
import { titleOf } from './receipts/receipts.ts'
import type { Subject } from './receipts/records.ts'
import type { Server, ServerParts } from './server.ts'
import type { Servers } from './servers.ts'
import { SIGN_IN_SECRET } from './sign-in/sign-in.ts'

type Parts = ServerParts & Needs<'view' | 'settings'> & { allowances: Allowances; choices: ToolChoices }

export function servePage(parts: Parts, servers: Servers): void {
  const { view, paths, notices, sources, records, receipts, secrets, allowances } = parts
  const change = (verb: string, origin: Subject, run: Change<void>['run']): Change<void> => ({
    summary: `${verb} the server ${titleOf(origin, paths.home)}`,
    detail: { server: origin.id },
    run,
  })

  view.slice('servers', () => sources.list().map((entry) => viewOf(entry, servers.find(entry.id), parts)), [
    servers.changed,
    records.changed,
  ])
  view.slice('receipts', () => receiptsOf(parts), [records.changed])
  view.slice('storedSecrets', () => storedSecretsOf(parts, servers), [servers.changed, records.changed])
  view.handle('server.details', ({ id }) => detailsOf(servers.get(id), parts))

  view.handle('server.remove', async ({ id }, by) => {
    const entry = sources.list().find((each) => each.id === id && each.workspace === null)
    if (!entry) throw new Failure('not_found', 'That server is not in settings.json.')
    await removeServer(parts, entry, by)
  })
  view.plan('server.start', ({ id }) => {
    const server = servers.get(id)
    const { entry, state, held } = server
    return change('Started', entry, () => {
      if (state.kind === 'denied' || held.length > 0) records.loosen(entry, { denied: [] })
      if (records.of(entry).isStopped) records.loosen(entry, { isStopped: false })
      notices.dismiss(id)
      server.start()
    })
  })
  view.plan('server.review', ({ id }) => {
    const server = servers.get(id)
    return change('Asked again about the tools of', server.entry, () => {
      records.loosen(server.entry, { denied: [] })
      server.reviewAgain()
    })
  })
  view.plan('server.stop', ({ id }) => {
    const server = servers.get(id)
    return change('Stopped', server.entry, async () => {
      const stopped = server.stop({ kind: 'stopped' })
      records.tighten(server.entry, { isStopped: true })
      await stopped
    })
  })

  view.plan('server.setSecret', ({ id, name, value, mayEnterEnvironment }) => {
    const server = servers.get(id)
    const { entry, inspection } = server
    const use = inspection && secrets.list(entry, inspection.launch).find((each) => each.name === name)?.use
    if (!use) throw new Failure('not_found', `That server has no secret named ${name}.`)
    if (isExposed(use) && !mayEnterEnvironment)
      throw new Failure(
        'invalid_input',
        `This server reads ${name} from its ${use === 'argument' ? 'command line' : use}. Agree to that first.`,
      )
    return change(`Set the secret ${name} of`, entry, async () => {
      await secrets.set(entry, name, value, use)
      server.start()
    })
  })
  view.plan('server.forgetSecret', ({ id, name }) => {
    const owner = records.find(id)
    if (!owner || !records.of(owner).secrets.some((each) => each.name === name)) return null
    return change(`Removed the secret ${name} of`, owner, async () => {
      const forgotten = secrets.forget(owner, name)
      servers.find(id)?.start()
      await forgotten
    })
  })
  view.handle('receipt.revoke', async ({ id }, by) => {
    const owner = records.find(id)
    if (!owner || !records.of(owner).receipt) return
    receipts.revoke(id, by)
    const stopped = servers.find(id)?.stop({ kind: 'denied' })
    allowances.end(owner, 'the revocation of its receipt')
    await stopped
  })
}

function viewOf(entry: Entry, server: Server | undefined, { secrets }: Parts): ServerView {
  const { id, name, workspace, file } = entry
  const declaration = entry.kind === 'declared' ? entry.declaration : null
  const launch = server?.inspection?.launch
  const target =
    declaration?.transport === 'stdio'
      ? commandLine([declaration.command, ...declaration.args])
      : declaration?.url
  return {
    id,
    name,
    workspace,
    file,
    target: target?.slice(0, 1000) ?? null,
    isUnconfined: declaration?.transport === 'stdio' && !declaration.confined,
    state:
      entry.kind === 'declared'
        ? (server?.state ?? { kind: 'starting' })
        : { kind: entry.kind, cause: entry.cause },
    toolCount: server?.offered.length ?? 0,
    heldCount: server?.held.length ?? 0,
    secrets: launch ? secrets.list(entry, launch) : [],
    revision: server?.revision ?? 0,
  }
}

function detailsOf(
  { entry, offered, held, log, inspection }: Server,
  { records, settings }: Parts,
): ServerDetails {
  const rules = new Set(settings.current.allowlist.serverTools)
  const prefix = records.of(entry).prefix ?? entry.name
  return {
    tools: [...held, ...offered].map((tool) => ({
      name: offeredName(prefix, tool.name),
      description: tool.description?.slice(0, 400) ?? '',
      ownName: tool.name,
      isHeld: held.includes(tool),
      readOnlyRule:
        tool.annotations?.readOnlyHint === true && !held.includes(tool) ? boundRuleOf(prefix, tool) : null,
      isAllowed: rules.has(offeredName(prefix, tool.name)) || rules.has(boundRuleOf(prefix, tool)),
    })),
    log: log.read(),
    folders: inspection?.reach.confinement?.folders.map(({ path, access }) => ({ path, access })) ?? null,
    reads: inspection?.reach.reads ?? [],
    unpinned: inspection?.unpinned.slice(0, 20) ?? [],
  }
}

function storedSecretsOf({ records, secrets }: Parts, servers: Servers): StoredSecretView[] {
  return records.all().flatMap(([id, record]) => {
    const { entry, launch } = servers.find(id)?.inspection ?? {}
    const wanted = entry && launch ? secrets.list(entry, launch) : []
    return record.secrets.map(({ name, isWithheld }) => ({
      id,
      name,
      server: record.name,
      workspace: record.workspace,
      isInUse:
        name === SIGN_IN_SECRET
          ? launch?.transport === 'http' && !isWithheld
          : wanted.some((each) => each.name === name && each.isSet),
    }))
  })
}

/** Those that the user gave by a click. */
function receiptsOf({ records }: Parts): ReceiptView[] {
  return records.all().flatMap(([id, { name, workspace, receipt }]) => {
    if (!receipt?.by) return []
    const files = receipt.pins.map(({ real, sha256 }) => ({ path: real, sha256 }))
    return [{ id, name, workspace, digest: receipt.declarationDigest, at: receipt.at, files }]
  })
}
