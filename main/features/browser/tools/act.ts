// One step in a tab, or several in turn. Each is checked against the tab as it is when its turn comes.
import type { CallToolResult } from '@modelcontextprotocol/server'
import { z } from 'zod'
import { defineTool, type PlanContext, type RunContext, type Tool } from '../../../core/gate/tool.ts'
import { Failure, toFailure } from '../../../model/failure.ts'
import type { Block } from '../../../model/request.ts'
import type { BrowserSession } from '../browser-session.ts'
import { countLogs, notesOn, type PageView } from '../page-reply.ts'
import { LONGEST_VALUE, type PageState } from '../protocol.ts'
import { bareAddress } from '../sites.ts'
import {
  describeStep,
  type PlannedStep,
  recordedStep,
  type StepInput,
  stepInput,
  stepOf,
  typesPassword,
} from './act-steps.ts'
import { beginSession, findInput, type Parts, planInTab, previewSites, type TabPlan } from './parts.ts'

const MOST_STEPS = 20
/** A step that began with less time than this could not be waited for. */
const LEAST_STEP_MS = 2000

const input = z.strictObject({
  tab_id: z.string(),
  ...stepInput.partial().shape,
  steps: z.array(stepInput).min(1).max(MOST_STEPS).optional(),
  changes_only: z.boolean().optional(),
  find: findInput.optional(),
})

/** The site action is the first step's. */
interface ActPlan extends TabPlan {
  steps: [PlannedStep, ...PlannedStep[]]
  view: PageView
}

export function actTool(parts: Parts): Tool {
  return defineTool({
    name: 'browser_act',
    description:
      'Act in a tab: one action, or steps in turn. Gives the changes (+ new, - gone, ~ changed); always set changes_only, or the field snapshot repeats the whole page. fill sets a field or select to text. press takes a key as text (Enter, Shift+Tab). drag ref onto to, or onto a text. accept, dismiss answer a dialog. resize the viewport. evaluate runs text as JavaScript, on your own localhost server only.',
    input,
    annotations: {},
    async plan({ tab_id, steps, changes_only, find, ...single }, context): Promise<ActPlan> {
      const [first, ...rest] = stepsGiven(single, steps)
      const plan = (given: StepInput, index: number): ReturnType<typeof planStep> =>
        planStep(parts, context, tab_id, given).catch((error: unknown) => {
          const { code, message } = toFailure(error)
          throw steps ? new Failure(code, `Step ${index + 1}: ${message} No step was taken.`) : error
        })
      const { place, planned } = await plan(first, 0)
      const all: ActPlan['steps'] = [planned]
      for (const given of rest) all.push((await plan(given, all.length)).planned)
      return { ...place, steps: all, view: { changesIn: changes_only ? 'both' : 'text', find } }
    },
    summary: ({ steps: [first, ...rest], where }) =>
      summaryOf(first, where) +
      (rest.length > 0 ? `, and take ${rest.length} more ${rest.length > 1 ? 'steps' : 'step'}` : ''),
    preview: (plan) => [...previewSites(plan), ...previewSteps(plan.steps)],
    recorded: ({ steps, view: _view, ...place }) =>
      steps.length === 1
        ? { ...place, step: recordedStep(steps[0]), waitFor: steps[0].waitFor }
        : { ...place, steps: steps.map((each) => ({ deed: describeStep(each), ...recordedStep(each) })) },
    run: (plan, context) => takeSteps(parts, plan, context),
  })
}

function stepsGiven(
  { wait_for, ...single }: Partial<StepInput>,
  steps: readonly StepInput[] = [],
): [StepInput, ...StepInput[]] {
  const { action } = single
  if (action && steps.length === 0) return [{ ...single, action, wait_for }]
  // Beside steps, it is what the last of them waits for.
  const [first, ...rest] = steps.map((step) => (step === steps.at(-1) ? { wait_for, ...step } : step))
  if (first && Object.keys(single).length === 0) return [first, ...rest]
  throw new Failure('invalid_input', 'Give either "action" with its arguments, or "steps".')
}

async function planStep(
  parts: Parts,
  context: PlanContext,
  tabId: string,
  given: StepInput,
): Promise<{ place: TabPlan; planned: PlannedStep }> {
  const step = stepOf(given)
  const place = await placeOf(parts, context, tabId, step)
  const target =
    given.to === undefined ? undefined : (await planInTab(parts, context, tabId, given.to)).element
  return {
    place,
    planned: { step, element: place.element, target, text: given.text, waitFor: given.wait_for },
  }
}

/** Where a step would act now. */
async function placeOf(
  parts: Parts,
  context: PlanContext,
  tabId: string,
  step: PlannedStep['step'],
): Promise<TabPlan> {
  const place = await planInTab(parts, context, tabId, 'ref' in step ? step.ref : undefined)
  if (step.do === 'evaluate' && !place.ownPorts)
    throw new Failure(
      'denied',
      "No script runs in the user's browser. It runs only on a localhost server of your own, which browser_open shows in a separate browser.",
    )
  if (step.do === 'drag' && place.element?.isSecret)
    throw new Failure('denied', 'A password field cannot be dragged.')
  if (step.do !== 'navigate') return place
  return {
    ...place,
    ...parts.sites.actionOn(step.url),
    hasLeft: false,
    where: bareAddress(step.url).slice(0, 200),
  }
}

function summaryOf(planned: PlannedStep, where: string): string {
  const deed = describeStep(planned)
  return planned.step.do === 'navigate'
    ? deed
    : `${deed} ${planned.step.do === 'back' ? 'from' : 'on'} ${where}`
}

function previewSteps(steps: readonly PlannedStep[]): Block[] {
  const texts = steps.flatMap(({ text }, index): Block[] => {
    const label = steps.length > 1 ? `Text of step ${index + 1}` : 'Text'
    return text === undefined || typesPassword(steps, index) ? [] : [{ kind: 'code', label, text }]
  })
  const items = steps.map((each, index) => ({ text: `${index + 1}. ${describeStep(each)}` }))
  return steps.length > 1 ? [{ kind: 'list', label: 'Steps', items }, ...texts] : texts
}

async function takeSteps(parts: Parts, plan: ActPlan, context: RunContext): Promise<CallToolResult> {
  const { steps } = plan
  const [first, ...rest] = steps
  const session = await beginSession(parts, plan, context)
  const states: PageState[] = []
  const take = async ({ step, target, waitFor }: PlannedStep): Promise<void> => {
    if (target) await session.include(target.url)
    states.push(await session.take(step, { waitFor }))
    if (steps.length > 1) context.noteOutcome({ steps_done: states.length })
  }
  try {
    await take(first)
    for (const planned of rest) {
      if (states.at(-1)?.isFound === false)
        throw new Failure('conflict', 'The text that the step before waited for has not come.')
      if (context.deadline - Date.now() < LEAST_STEP_MS)
        throw new Failure('unavailable', 'The call ran out of time.')
      const place = await placeOf(parts, context, plan.tabId, planned.step)
      await session.moveTo(place, summaryOf(planned, place.where))
      if (place.element) await session.include(place.element.url)
      await take(planned)
    }
  } catch (error) {
    throw steps.length > 1 ? stoppedFailure(toFailure(error), session, steps, states) : error
  }
  const outcome = steps.length > 1 ? `Done: all ${steps.length} steps.` : `Done: ${describeStep(first)}.`
  return parts.pages.reply(session, merged(states), { ...plan.view, outcome, values: valuesOf(states) })
}

/** The last page, with all that the steps before it have told. */
function merged(states: readonly PageState[]): PageState {
  const sum = (key: 'errors' | 'others'): number =>
    states.reduce((all, { logged }) => all + (logged?.[key] ?? 0), 0)
  const last = states.at(-1) ?? { url: '', title: '', frames: [], lines: [], notes: [] }
  // A dialog that a later step has answered no longer waits.
  const lasting = states.filter((state) => state === last || state.document !== undefined)
  return {
    ...last,
    notes: [...new Set(lasting.flatMap(({ notes }) => notes))],
    popups: states.flatMap(({ popups = [] }) => popups),
    logged: { errors: sum('errors'), others: sum('others') },
  }
}

/** The scripts of one call share the limit. */
function valuesOf(states: readonly PageState[]): string[] {
  const values = states.flatMap(({ value }) => value ?? [])
  const most = Math.floor(LONGEST_VALUE / values.length)
  return values.map((value) =>
    value.length > most ? `${value.slice(0, most).toWellFormed()}… (cut at ${most} characters)` : value,
  )
}

function stoppedFailure(
  { code, message }: Failure,
  session: BrowserSession,
  steps: ActPlan['steps'],
  states: readonly PageState[],
): Failure {
  const done = states.length
  const seen = { ...merged(states), isFound: undefined }
  const sentences = [
    `Stopped at step ${done + 1} of ${steps.length} (${describeStep(steps[done] ?? steps[0])}), with ${done} done.`,
    // The usual advice, to send the same call again, would repeat the steps that are done.
    code === 'approval_pending' && done > 0 && !message.includes('Do not repeat')
      ? `It waits for the user's answer in Drawbridge. Tell them, then send only the steps from ${done + 1} on.`
      : message,
    ...notesOn(session, seen),
    countLogs(seen).note,
    ...valuesOf(states).map((value) => `Value: ${value}`),
  ]
  return new Failure(code, sentences.filter(Boolean).join(' '))
}
