// The audit log's entry. The recorder comes first, because settings and the gate record through it.

import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Signal } from '../../lib/signal.ts'
import { Reserve } from '../../lib/storage/reserve.ts'
import { messageOf } from '../../model/failure.ts'
import type { Health } from '../health/health.ts'
import type { Notices } from '../health/notices.ts'
import type { OnQuit } from '../host/host.ts'
import type { Paths } from '../host/paths.ts'
import type { Keychain } from '../keychain/keychain.ts'
import { Anchoring } from './anchoring.ts'
import { Anchors } from './anchors.ts'
import { Backlog } from './backlog.ts'
import { Chain, KEY_NAME } from './chain.ts'
import { AuditLog } from './log.ts'
import type { Evidence } from './verify.ts'
import { AuditWriter, type InKeychain } from './writer.ts'

/** A keychain that waits for its password must not keep the app from quitting. */
const QUIT_PATIENCE_MS = 5000

export interface OpenLog {
  log: AuditLog
  writer: AuditWriter
  /** Fires a moment after events were written. */
  settled: Signal
  evidence(): Promise<Evidence>
}

interface EarlyCore {
  paths: Paths
  keychain: Keychain
  health: Health
  notices: Notices
  onQuit: OnQuit
}

/** An anchor that could not be read must not be overwritten, so the key is used only together with it. */
async function readKeychain(
  { keychain, health }: EarlyCore,
  anchors: Anchors,
): Promise<InKeychain & { key: Uint8Array | null }> {
  try {
    const [key, anchor] = await Promise.all([keychain.key(KEY_NAME), anchors.readKeychain()])
    return {
      key: keychain.state.kind === 'ready' ? (key?.bytes ?? null) : null,
      anchor,
      isKeyNew: key?.isNew ?? false,
    }
  } catch (error) {
    const detail = `New events are not signed: ${messageOf(error)}`
    health.report({ id: 'audit-key', title: 'Audit log key', state: 'warning', detail })
    return { key: null, anchor: null, isKeyNew: false }
  }
}

export async function startAudit(core: EarlyCore): Promise<OpenLog> {
  const { paths, keychain, health, notices } = core
  const anchors = new Anchors(paths, keychain)
  const { key, ...inKeychain } = await readKeychain(core, anchors)
  const chain = new Chain(key)
  const writer = new AuditWriter(paths, chain, anchors, inKeychain)
  const reserve = new Reserve(paths.data)
  const backlog = new Backlog(join(paths.data, 'audit.backlog'), chain, reserve)
  const log = new AuditLog({ writer, backlog, health, secrets: () => keychain.secrets })
  const anchoring = new Anchoring(writer, anchors, health)

  log.appended.on(() => anchoring.soon())
  // Events were stored, so a disk that was full has room again.
  anchoring.anchored.on(() => reserve.refill())
  writer.found.on(({ kind, summary }) => {
    const isBreak = kind === 'break'
    const title = isBreak ? 'The audit log is not as Drawbridge left it' : 'The key of the audit log was lost'
    notices.show({ id: `audit-${kind}`, tone: isBreak ? 'failure' : 'warning', title, lines: [summary] })
    anchoring.soon()
  })
  try {
    backlog.load()
  } catch (error) {
    const lines = [`~/.drawbridge/audit.backlog was left as it is: ${messageOf(error)}`]
    notices.show({
      tone: 'warning',
      title: 'Events from the last run were not added to the audit log',
      lines,
    })
  }
  log.flush()
  reserve.refill()

  core.onQuit(async () => {
    try {
      log.stop()
    } finally {
      await Promise.race([anchoring.now(), sleep(QUIT_PATIENCE_MS, undefined, { ref: false })])
      writer.close()
    }
  })

  async function evidence(): Promise<Evidence> {
    const keychainFault = key === null && keychain.state.kind !== 'ready' ? keychain.state.cause : null
    const anchored = { keychain: await anchors.readKeychain(), file: anchors.readFile() }
    return { path: paths.audit, key, keychainFault, anchored }
  }
  return { log, writer, settled: anchoring.anchored, evidence }
}
