// The card of a task, and how the user's answer to it is read.
import { z } from 'zod'
import { NOT_COVERED } from '../../model/coverage.ts'
import type { Offer } from '../../model/decision.ts'
import { Failure } from '../../model/failure.ts'
import type { Block, Request } from '../../model/request.ts'
import { folderOfTask, spellMinutes, type Task, type TaskForm, titleOfTask } from '../../model/task.ts'
import { describeLine } from '../permissions/permissions.ts'

export type TaskOffer = Extract<Offer, { choice: 'task' }>

const NOT_LISTED =
  'This folder is not on the allowlist for writing. It opens for this client alone, until the task ends.'

const answerSchema = z.strictObject({
  /** Positions in the card's list. */
  unticked: z.array(z.int().nonnegative()).default([]),
  minutes: z.int().positive().nullish(),
  keep: z.boolean().optional(),
})

/** The window shows the form. The terminal shows the blocks, and takes the task as it is. */
export function taskRequest(
  offer: TaskOffer,
  home: string,
  preview: readonly Block[],
): Pick<Request, 'kind' | 'blocks' | 'form'> {
  const form: TaskForm = { ...formOf(offer, home), preview }
  const facts: [string, string][] = [
    ['purpose' in form.for ? "Purpose, in the client's own words" : 'Program', titleOfTask(form)],
    ['Time', form.minutes === null ? 'Until the run ends' : spellMinutes(form.minutes)],
  ]
  if (form.keep?.isTicked) facts.push([form.keep.label, 'yes'])
  const blocks: Block[] = [
    { kind: 'facts', rows: facts },
    { kind: 'list', label: 'It may', items: form.lines.map(({ text, warning }) => ({ text, warning })) },
    ...preview,
    ...form.notes.map((text) => ({ kind: 'warning', text }) as const),
  ]
  return { kind: 'task', blocks, form }
}

function formOf({ task, ownsFolder }: TaskOffer, home: string): Omit<TaskForm, 'preview'> {
  const isProgram = 'program' in task.for
  const label = isProgram ? 'Remember for this program and folder' : 'Keep for this project'
  return {
    for: task.for,
    lines: task.lines.map((line) => {
      const isFolder = line.scope.kind === 'folder'
      const warnings = [line.warning, isFolder && ownsFolder && NOT_LISTED].filter(Boolean)
      return {
        text: describeLine(line, home) + (isFolder ? `. ${NOT_COVERED}` : ''),
        warning: warnings.join(' ') || undefined,
        isRequired: isFolder && isProgram,
      }
    }),
    notes: task.notes ?? [],
    minutes: task.minutes,
    keep: folderOfTask(task) === undefined ? null : { label, isTicked: isProgram },
  }
}

/** An answer can only take away from what was asked. Without a form, it takes the card as it first appeared. */
export function readTaskAnswer(asked: Task, form: unknown): { allowed: Task; keep: boolean } {
  const parsed = answerSchema.safeParse(form ?? {})
  if (!parsed.success) throw new Failure('invalid_input', 'That is no answer to a task.')
  const isProgram = 'program' in asked.for
  const { unticked, minutes, keep = isProgram } = parsed.data
  const lines = asked.lines.filter(
    ({ scope }, index) => !unticked.includes(index) || (isProgram && scope.kind === 'folder'),
  )
  if (lines.length === 0) throw new Failure('invalid_input', 'No line is ticked. Tick one, or choose Deny.')
  const shortened = asked.minutes && Math.min(asked.minutes, minutes ?? asked.minutes)
  return { allowed: { ...asked, lines, minutes: shortened }, keep }
}
