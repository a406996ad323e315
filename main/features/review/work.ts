// The steps of one project that a review looks at, and their changes by group and subject.
import type { Group, Scope } from '../../../preload/contract/timeline.ts'
import { type Change, subjectOf } from './changes.ts'
import { hashOf } from './store/objects.ts'
import type { StoredStep } from './store/records.ts'
import type { History } from './undo/reversal.ts'

export interface GroupHistory extends History {
  key: string
  group: string
}

export type StepWithChanges = StoredStep & { changes: readonly Change[] }

export class Work {
  /** The oldest first. It starts with the first step that is not the user's. */
  readonly steps: readonly StepWithChanges[]
  readonly groups = new Map<string, Group>()
  /** By the key of their row. Changes that have been undone are not among them. */
  readonly histories = new Map<string, GroupHistory>()
  readonly #latest = new Map<string, { step: StoredStep; change: Change }>()

  constructor(unreviewed: readonly StepWithChanges[], scope: Scope) {
    const first = unreviewed.findIndex(({ author, basis }) => author !== 'user' || basis === 'undo')
    this.steps = first < 0 ? [] : unreviewed.slice(first)
    const undone = undoneIn(this.steps)
    const isInScope = ({ id, basis }: StoredStep): boolean =>
      scope.step === undefined ? basis !== 'undo' && id > (scope.after ?? -1) : id === scope.step
    for (const step of this.steps) {
      for (const change of step.changes) {
        const subject = subjectOf(change)
        this.#latest.set(subject, { step, change })
        if (isInScope(step) && !undone.has(`${step.id} ${subject}`)) this.#add(step, subject, change)
      }
    }
  }

  /** Where the latest move of a subject has left it. */
  readonly placeOf = (subject: string): string | undefined => {
    const change = this.#latest.get(subject)?.change
    return change?.kind === 'move' ? change.to : undefined
  }

  /** It differs once anyone has changed the row's subject again. */
  seenOf({ subject }: History): string {
    const { step, change } = this.#latest.get(subject) ?? {}
    const after = change?.after
    // A checkpoint is one step that always ends at the present, so its id says nothing.
    const state = after?.kind === 'file' || after?.kind === 'link' ? after.hash : after?.stamp
    const news = change?.kind === 'repository' ? change.news : null
    return hashOf(JSON.stringify([step?.id, state, after?.mode, news])).slice(0, 16)
  }

  #add(step: StoredStep, subject: string, change: Change): void {
    const { group, author, who, basis } = step
    const known = this.groups.get(group) ?? { id: group, author, who, bases: [] }
    if (!known.bases.includes(basis)) known.bases.push(basis)
    this.groups.set(group, known)
    const key = `${group} ${subject}`
    const history = this.histories.get(key)
    if (history) history.changes.push({ step: step.id, change })
    else
      this.histories.set(key, {
        key,
        group,
        subject,
        path: change.path,
        changes: [{ step: step.id, change }],
      })
  }
}

/** A change counts as undone until the undo of its subject is itself undone. */
function undoneIn(steps: readonly StoredStep[]): Set<string> {
  const undone = new Set<string>()
  for (const { id, undid = [] } of steps.toReversed())
    for (const [step, subject] of undid) if (!undone.has(`${id} ${subject}`)) undone.add(`${step} ${subject}`)
  return undone
}
