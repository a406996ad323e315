// Decides whether a server may start as it is now, and asks the user where it may not.
import type { AuditEntry } from '../../../core/audit/entry.ts'
import { abbreviateHome } from '../../../core/host/paths.ts'
import type { Needs } from '../../../core/needs.ts'
import { Failure } from '../../../model/failure.ts'
import type { Answer } from '../../../model/request.ts'
import type { Origin } from '../declarations/declaration.ts'
import type { Allowances } from './allowances.ts'
import type { Inspection, Inspector } from './inspection.ts'
import { changedPins, describeServer } from './question.ts'
import type { Questions } from './questions.ts'
import type { Records } from './records.ts'

interface Parts extends Needs<'paths' | 'audit' | 'seals'> {
  records: Records
  questions: Questions
  inspector: Inspector
  allowances: Allowances
}

export class Receipts {
  readonly #parts: Parts

  constructor(parts: Parts) {
    this.#parts = parts
  }

  check(inspection: Inspection): 'trusted' | 'denied' | 'unknown' {
    const { entry, content } = inspection
    const { records } = this.#parts
    const { receipt, denied, isRevoked } = records.of(entry)
    // Stored, or the next start would take the server for a new one.
    if (records.hasForgotten && !entry.workspace && !receipt && !isRevoked)
      records.tighten(entry, { isRevoked: true })
    if (receipt?.digest === content.digest) return 'trusted'
    if (denied.includes(content.digest)) return 'denied'
    if (!this.#isVouchedFor(inspection)) return 'unknown'
    this.#store(inspection, null)
    return 'trusted'
  }

  /** Whether it would start without a request if it were saved in settings.json. It has no effects. */
  wouldStart(inspection: Inspection): boolean {
    const { records } = this.#parts
    const { receipt, denied } = records.of(inspection.entry)
    const { digest } = inspection.content
    if (receipt?.digest === digest) return true
    return !denied.includes(digest) && !(records.hasForgotten && !receipt) && this.#isVouchedFor(inspection)
  }

  /** @param onOutdated Called when the user answers a request whose files have changed since. */
  async ask(inspection: Inspection, signal: AbortSignal, onOutdated: () => void): Promise<Answer> {
    const { paths, records, questions, seals, allowances } = this.#parts
    const { entry, launch, content } = inspection
    const before = records.of(entry).receipt
    const title = titleOf(entry, paths.home)
    const verb = launch.transport === 'http' ? 'contact' : 'start'
    const whyAskFirst = entry.workspace
      ? 'Anyone who can change this folder could have declared it.'
      : 'Its receipt was revoked, or cannot be checked.'
    const answer = await questions.ask(
      entry.workspace,
      {
        hash: content.digest,
        wants: before ? `The server ${title} has changed` : `The server ${title} is waiting to start`,
        reason: before
          ? `It is no longer what was accepted, so Drawbridge will not ${verb} it until you have looked.`
          : `${whyAskFirst} Drawbridge will not ${verb} it without your word.`,
        blocks: [
          ...allowances.describeKept(entry, content),
          ...describeServer(inspection, before, paths.home),
        ],
        hint: seals.hasKey
          ? 'Now and at every start, until its declaration or a pinned file changes.'
          : 'Until Quit, since the keychain is unavailable.',
        accept: ({ by }) => {
          if (inspection.isCurrent()) return this.#store(inspection, by)
          setImmediate(onOutdated)
          throw new Failure(
            'conflict',
            'The server changed while this request was waiting. Read the new one.',
          )
        },
      },
      signal,
    )
    if (answer.choice === 'deny' && answer.byUser) records.deny(entry, content.digest)
    return answer
  }

  /** It counts as a denial, so that the same request does not come straight back. */
  revoke(id: string, by: string): void {
    const { records, audit, paths } = this.#parts
    const record = records.all().find(([each]) => each === id)?.[1]
    if (!record?.receipt) throw new Failure('not_found', 'That receipt is gone.')
    records.deny({ id, ...record }, record.receipt.digest, { receipt: null, isRevoked: true })
    audit.note({
      kind: 'receipt',
      summary: `Revoked the receipt of the server ${titleOf(record, paths.home)}`,
      decision: 'deny',
      decidedBy: by,
      detail: { server: id, digest: record.receipt.digest },
    })
  }

  /**
   * settings.json is the user's word for a declaration and its files as they first are. It does not
   * cover a later change to a file that an agent could have made.
   */
  #isVouchedFor({ entry, content }: Inspection): boolean {
    const { records, inspector, seals } = this.#parts
    const { receipt, isRevoked } = records.of(entry)
    if (entry.workspace) return false
    if (!receipt) {
      // Without a key no pin is ever kept, so any start may follow such a change.
      const mayHaveChanged = !seals.hasKey && content.pins.some((pin) => inspector.isWritable(pin))
      return !isRevoked && !mayHaveChanged
    }
    const changes = changedPins(receipt, content)
    const isNew = receipt.declarationDigest !== content.declarationDigest
    const isSuspect = changes.some(({ was, is }) =>
      isNew
        ? was && is && inspector.isWritable(is)
        : [was, is].some((pin) => pin && inspector.isWritable(pin)),
    )
    return !isSuspect
  }

  #store({ entry, content }: Inspection, by: string | null): void {
    const { audit, records, paths, allowances } = this.#parts
    if (!allowances.areFor(entry, content))
      allowances.end(entry, 'a new declaration under its name', content.declarationDigest)
    const event: AuditEntry = {
      kind: 'receipt',
      summary: `${by ? 'Trusted' : 'Pinned'} the server ${titleOf(entry, paths.home)}`,
      decision: 'allow',
      decidedBy: by ?? 'settings.json',
      detail: {
        server: entry.id,
        digest: content.digest,
        files: content.pins.map(({ real, sha256 }) => ({ path: real, sha256 })),
      },
    }
    audit.record(event)
    records.loosen(entry, { receipt: { ...content, at: Date.now(), by }, isRevoked: false })
  }
}

export function titleOf({ name, workspace }: Pick<Origin, 'name' | 'workspace'>, home: string): string {
  return workspace ? `“${name}” of ${abbreviateHome(workspace, home)}` : `“${name}”`
}
