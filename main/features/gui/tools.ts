// The tools that work in one window.
import { randomUUID } from 'node:crypto'
import { basename } from 'node:path'
import type { CallToolResult } from '@modelcontextprotocol/server'
import { z } from 'zod'
import { plainText } from '../../../preload/visible-text.ts'
import {
  defineTool,
  type PlanContext,
  type RunContext,
  replyWithNote,
  type Tool,
} from '../../core/gate/tool.ts'
import { digest } from '../../lib/digest.ts'
import { Failure } from '../../model/failure.ts'
import type { Platform } from '../../model/platform.ts'
import type { Block } from '../../model/request.ts'
import type { AppWindow, Target } from './backend.ts'
import type { Control, Desktop, GuiPlan } from './control.ts'
import { pageOf } from './elements/page.ts'
import type { Referent } from './elements/references.ts'
import { prefersFields, screenshotReply } from './screenshot-reply.ts'
import { describeStep, isElementStep, isForDesktop, refOf, steps, windowId } from './steps.ts'
import { withoutText } from './typing-log.ts'

/** A call's digest is logged, and must give no way to guess a password that the log leaves out. */
const SALT = randomUUID()

type Call = Pick<GuiPlan, 'windowId' | 'steps' | 'screenshot' | 'pictureOnly' | 'snapshotFrom'>

export function windowTools(desktop: Desktop, control: Control, platform: Platform): Tool[] {
  const { backend, reader, references } = desktop

  async function plan(call: Call, { client }: PlanContext): Promise<GuiPlan> {
    const forDesktop = call.steps.find((step) => isForDesktop(step, platform))
    if (forDesktop) {
      throw new Failure(
        'denied',
        `${describeStep(forDesktop)}: that shortcut is the desktop's, not the app's. Use the app's own keys or menus.`,
      )
    }
    const windows = await reader.windows()
    const first = find(windows, call.windowId)
    const { executable, role } = first
    const referents: Record<string, Referent> = {}
    let window = first
    for (const step of call.steps) {
      if ('focus' in step) window = step.focus === true ? first : find(windows, step.focus)
      if (window.executable !== executable || window.role !== role)
        throw new Failure('denied', `Window ${window.id} is another app's. One call works in one app.`)
      if (isElementStep(step)) referents[refOf(step)] = references.find(client.id, window, refOf(step))
      else if (!('wait' in step)) assertPossible(backend.whyNot(window, 'input'))
    }
    if (call.screenshot) assertPossible(backend.whyNot(window, 'picture'))
    const looksOnly = call.steps.length === 0
    return { kind: 'app', executable, role, call: digest([SALT, call]), looksOnly, referents, ...call }
  }

  async function preview(plan: GuiPlan): Promise<Block[]> {
    const title = (await reader.windows()).find(({ id }) => id === plan.windowId)?.title
    const lines = [
      ...plan.steps.map((step) => describeStep(step, plan.referents)),
      ...(plan.screenshot ? ['Take a screenshot of the window'] : []),
      ...(plan.snapshotFrom ? ["Read the window's text and controls, without passwords"] : []),
    ]
    return [
      {
        kind: 'facts',
        rows: [
          ['App', plan.executable],
          ['Window calls itself', plainText(title || '(nothing)')],
        ],
      },
      {
        kind: 'list',
        label: 'Steps',
        items: lines.map((line, index) => ({ text: `${index + 1}. ${line}` })),
      },
    ]
  }

  /** A dialog that is not modal, or a second document, is a window of its own. */
  async function otherWindowsNote(target: Target): Promise<string[]> {
    const others = (await reader.windows()).filter(
      ({ id, executable }) => executable === target.executable && id !== target.id,
    )
    return others.length > 0 ? [`The app's other windows: ${others.map(({ id }) => id).join(', ')}.`] : []
  }

  async function run(plan: GuiPlan, context: RunContext): Promise<CallToolResult> {
    const { client } = context
    const verb = plan.looksOnly ? 'looking at' : 'controlling'
    const indicator = `${plainText(client.name, 30)} is ${verb} ${plainText(nameOf(plan), 30)}`
    const { target, picture, tree } = await control.perform(plan, context, indicator)
    const done = plan.looksOnly ? [] : ['Every step was sent.']
    const page =
      tree && pageOf(tree, plan.snapshotFrom ?? 1, (line) => references.give(client.id, target, line))
    const lines = page ? [page.snapshot] : []
    const notes = page ? [...page.notes, ...(await otherWindowsNote(target))] : []
    const fields = {
      steps_done: plan.steps.length,
      ...(page && { snapshot: page.snapshot }),
      ...(page?.nextOffset && { next_offset: page.nextOffset }),
    }
    if (!picture) return replyWithNote(lines, [...done, ...notes], fields)
    const hasFields = !plan.pictureOnly && !prefersFields(client.name)
    return screenshotReply(picture, { done, lines, notes, fields }, hasFields)
  }

  const shared = { preview, previewMayChange, recorded, run }
  return [
    defineTool({
      name: 'gui_snapshot',
      description: "Read a window's text and controls, with refs for gui_act.",
      input: z.strictObject({ window_id: windowId, offset: z.int().min(1).optional() }),
      annotations: { readOnlyHint: true },
      plan: ({ window_id, offset = 1 }, context) =>
        plan({ windowId: window_id, steps: [], screenshot: false, snapshotFrom: offset }, context),
      summary: (plan) => `look at ${nameOf(plan)} and read its window`,
      ...shared,
    }),
    defineTool({
      name: 'gui_screenshot',
      description: 'Raise a window and picture it.',
      input: z.strictObject({ window_id: windowId, picture_only: z.boolean().optional() }),
      annotations: { readOnlyHint: true },
      plan: ({ window_id, picture_only }, context) =>
        plan(
          { windowId: window_id, steps: [], screenshot: true, ...(picture_only && { pictureOnly: true }) },
          context,
        ),
      summary: (plan) => `look at ${nameOf(plan)} and take a screenshot`,
      ...shared,
    }),
    defineTool({
      name: 'gui_act',
      description:
        'Do steps in a window. With refs from gui_snapshot: {press:ref} (also an item of a closed menu) {choose:ref} (option, row, tab) {set:ref,to:text|number|boolean}. Not on Wayland: {type:text} {key:"Ctrl+S"} {click:[x,y],button?,count?} {scroll:[x,y],down?,right?} {drag:[x,y],to:[x,y]} {focus:window_id of the same app}; x,y as in its screenshot. {wait:ms}. Stops if focus leaves the app.',
      input: z.strictObject({
        window_id: windowId,
        steps,
        screenshot: z.boolean().optional(),
        snapshot: z.boolean().optional(),
      }),
      annotations: { destructiveHint: true, openWorldHint: true },
      plan: ({ window_id, steps, screenshot = false, snapshot }, context) =>
        plan({ windowId: window_id, steps, screenshot, ...(snapshot && { snapshotFrom: 1 }) }, context),
      summary: (plan) => `control ${nameOf(plan)}`,
      ...shared,
    }),
  ]
}

function find(windows: readonly AppWindow[], id: number): AppWindow {
  const window = windows.find((window) => window.id === id)
  if (!window)
    throw new Failure('not_found', `There is no window ${id}. Call gui_windows for those open now.`)
  return window
}

/** Before the user is asked about something that could not be done. */
function assertPossible(whyNot: string | null): void {
  if (whyNot) throw new Failure('unavailable', whyNot)
}

function recorded({ steps, referents, ...rest }: GuiPlan): Record<string, unknown> {
  const named = steps.map((step) => ({
    ...withoutText(step),
    ...(isElementStep(step) && { element: referents[refOf(step)]?.words }),
  }))
  // First, since the steps are what a reader of the log looks for.
  return { steps: named, ...rest }
}

/** An app changes its window's title at any time. The app, the window and the steps are in the plan. */
function previewMayChange(): boolean {
  return true
}

function nameOf({ executable }: GuiPlan): string {
  return basename(executable)
}
