import { basename } from 'node:path'
import type { CallToolResult } from '@modelcontextprotocol/server'
import { z } from 'zod'
import { plainText } from '../../../preload/visible-text.ts'
import {
  defineTool,
  type RunContext,
  replyWithNote,
  replyWithPicture,
  type Tool,
} from '../../core/gate/tool.ts'
import { canBeTarget, decideApp } from '../../core/permissions/app.ts'
import type { Grants } from '../../core/requests/grants.ts'
import { digest } from '../../lib/digest.ts'
import { Failure } from '../../model/failure.ts'
import type { Platform } from '../../model/platform.ts'
import type { Block } from '../../model/request.ts'
import type { AppWindow, Backend } from './backend.ts'
import type { Control, GuiPlan } from './control.ts'
import { describeStep, isForDesktop, type Step, steps, windowId } from './steps.ts'

const LARGEST_PICTURE = 8 << 20

export function guiTools(
  backend: Backend,
  control: Control,
  grants: Omit<Grants, 'give'>,
  platform: Platform,
): Tool[] {
  async function plan(id: number, steps: Step[], screenshot: boolean): Promise<GuiPlan> {
    const forDesktop = steps.find((step) => isForDesktop(step, platform))
    if (forDesktop) {
      throw new Failure(
        'denied',
        `${describeStep(forDesktop)}: that shortcut is the desktop's, not the app's. Use the app's own keys or menus.`,
      )
    }
    const windows = await backend.windows()
    const { executable, role } = find(windows, id)
    for (const step of steps) {
      const other = 'focus' in step && step.focus !== true && find(windows, step.focus)
      if (other && (other.executable !== executable || other.role !== role))
        throw new Failure('denied', `Window ${other.id} is another app's. One call works in one app.`)
    }
    const call = { windowId: id, steps, screenshot }
    return { kind: 'app', executable, role, call: digest(call), looksOnly: steps.length === 0, ...call }
  }

  async function preview({ executable, windowId, steps, screenshot }: GuiPlan): Promise<Block[]> {
    const title = (await backend.windows()).find(({ id }) => id === windowId)?.title
    const lines = [...steps.map(describeStep), ...(screenshot ? ['Take a screenshot of the window'] : [])]
    return [
      {
        kind: 'facts',
        rows: [
          ['App', executable],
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

  async function run(plan: GuiPlan, context: RunContext): Promise<CallToolResult> {
    const verb = plan.steps.length > 0 ? 'controlling' : 'looking at'
    const indicator = `${plainText(context.client.name, 30)} is ${verb} ${plainText(nameOf(plan), 30)}`
    const picture = await control.perform(plan, context, indicator)
    const done = plan.steps.length > 0 ? 'Every step was sent. ' : ''
    if (!picture) return replyWithNote([], [done.trim()], { steps_done: plan.steps.length })
    const { png, width, height, isMasked } = picture
    if (png.length > LARGEST_PICTURE)
      throw new Failure('too_large', `${done}The screenshot is over 8 MB. Ask the user for a smaller window.`)
    const text = `${done}${width}x${height} pixels.${isMasked ? " Grey parts are not the app's." : ''}`
    return replyWithPicture(text, 'image/png', Buffer.from(png).toString('base64'))
  }

  async function list({ client, policy }: RunContext): Promise<CallToolResult> {
    const targets = (await backend.windows()).filter(({ role }) => canBeTarget(role))
    // A task's minutes with an app begin at its first screenshot or step.
    const running = grants.of(client.id).filter(({ fromFirstUseMs }) => fromFirstUseMs === undefined)
    const windows = targets.map(({ id, executable, role, title, width, height, isFocused }) => {
      // A title names documents, pages and people: it is for a client that could take a screenshot anyway.
      const { verdict } = decideApp(
        { kind: 'app', executable, role, call: '', looksOnly: true },
        policy,
        running,
      )
      const shown = verdict === 'allow' ? { title: plainText(title, 200) } : {}
      return { window_id: id, app: executable, width, height, focused: isFocused, ...shown }
    })
    const lines = windows.map(({ window_id, app, width, height, focused, title }) =>
      [window_id, app, `${width}x${height}`, focused && 'focused', title && JSON.stringify(title)]
        .filter(Boolean)
        .join(' '),
    )
    return replyWithNote(lines, [lines.length === 0 && 'No app has a window open.'], { windows })
  }

  return [
    defineTool({
      name: 'gui_windows',
      description: "List the user's app windows.",
      input: z.strictObject({}),
      annotations: { readOnlyHint: true },
      plan: () => ({ kind: 'own' }),
      summary: () => 'list the open windows',
      run: (_plan, context) => list(context),
    }),
    defineTool({
      name: 'gui_screenshot',
      description: 'Raise a window and picture it.',
      input: z.strictObject({ window_id: windowId }),
      annotations: { readOnlyHint: true },
      plan: ({ window_id }) => plan(window_id, [], true),
      summary: (plan) => `take a screenshot of ${nameOf(plan)}`,
      preview,
      previewMayChange,
      run,
    }),
    defineTool({
      name: 'gui_act',
      description:
        'Focus a window and do steps: {type:text} {key:"Ctrl+S"} {click:[x,y],button?,count?} {scroll:[x,y],down?,right?} {focus:window_id of the same app} {wait:ms}. x,y as in its screenshot. Stops if focus leaves the app.',
      input: z.strictObject({ window_id: windowId, steps, screenshot: z.boolean().optional() }),
      annotations: { destructiveHint: true, openWorldHint: true },
      plan: ({ window_id, steps, screenshot = false }) => plan(window_id, steps, screenshot),
      summary: (plan) => `control ${nameOf(plan)}`,
      preview,
      previewMayChange,
      run,
    }),
  ]
}

function find(windows: readonly AppWindow[], id: number): AppWindow {
  const window = windows.find((window) => window.id === id)
  if (!window)
    throw new Failure('not_found', `There is no window ${id}. Call gui_windows for those open now.`)
  return window
}

/** An app changes its window's title at any time. The app, the window and the steps are in the plan. */
function previewMayChange(): boolean {
  return true
}

function nameOf({ executable }: GuiPlan): string {
  return basename(executable)
}
