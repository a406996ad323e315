// Drops the oldest events beyond the limits of age and size, in steps that are short enough for main's thread.
import { setImmediate as nextTurn } from 'node:timers/promises'
import type { Settings } from '../../model/settings.ts'
import type { ChainLink } from './chain.ts'
import type { AuditWriter } from './writer.ts'

const STEP = 100
const DAY_MS = 86_400_000

function pruneStep(
  writer: AuditWriter,
  now: number,
  { maxAgeDays, maxSizeMb }: Settings['audit'],
  verifiedId: number,
): { dropped: number; needsProof: boolean } {
  const { chain } = writer
  const store = writer.store()
  const start = store.events.start()
  // Without the key that signed the start, moving it would read as tampering. With it, a forged start would get our signature.
  if (chain.keyId === null ? start.key_id !== null : !chain.hasSigned(start))
    return { dropped: 0, needsProof: false }

  const isTooLarge = store.bytesUsed() > maxSizeMb * 1024 * 1024
  const oldestKept = now - maxAgeDays * DAY_MS
  let last: ChainLink = start
  let needsProof = false
  for (const event of store.events.after(start.id, STEP)) {
    // An altered event stays, or backdating it would be a way to have it removed.
    if ((!isTooLarge && event.at >= oldestKept) || chain.flawIn(last, event)) break
    // One that the key did not sign proves nothing alone: only a later signature or the anchor does.
    needsProof = event.key_id !== chain.keyId && event.id > verifiedId
    if (needsProof) break
    last = event
  }
  if (last !== start) store.moveStart(chain.startAt(last))
  return { dropped: last.id - start.id, needsProof }
}

/**
 * Gives the number of events dropped.
 * @param limits Gives null to stop.
 * @param isUnaltered Verifies the whole log.
 */
export async function prune(
  writer: AuditWriter,
  now: number,
  limits: () => Settings['audit'] | null,
  isUnaltered: () => Promise<boolean>,
): Promise<number> {
  let total = 0
  let verifiedId = 0
  for (let current = limits(); current; current = limits()) {
    const { dropped, needsProof } = pruneStep(writer, now, current, verifiedId)
    total += dropped
    if (needsProof) {
      const headId = writer.head?.id ?? 0
      if (headId <= verifiedId || !(await isUnaltered())) break
      verifiedId = headId
    } else if (dropped === 0) break
    await nextTurn()
  }
  return total
}
