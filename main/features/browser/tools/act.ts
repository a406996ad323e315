import { z } from 'zod'
import { defineTool, type Tool } from '../../../core/gate/tool.ts'
import { Failure } from '../../../model/failure.ts'
import { parseKey } from '../keys.ts'
import { pageReply } from '../page-reply.ts'
import type { BrowserStep } from '../protocol.ts'
import { bareAddress } from '../sites.ts'
import {
  beginSession,
  type Parts,
  planInTab,
  previewSites,
  refInput,
  required,
  type TabPlan,
  textInput,
  urlInput,
} from './parts.ts'

const input = z.strictObject({
  tab_id: z.string(),
  action: z.enum(['navigate', 'back', 'click', 'hover', 'fill', 'press', 'accept', 'dismiss']),
  ref: refInput.optional(),
  text: textInput.optional(),
  url: urlInput.optional(),
  wait_for: textInput.optional(),
})
type Input = z.infer<typeof input>

interface ActPlan extends TabPlan {
  step: BrowserStep
  /** As in `click button "Save" on`. */
  deed: string
  /** What is filled in, pressed or given to a dialog. A request shows it, since `deed` may not. */
  text?: string
  waitFor?: string
}

function stepOf({ action, ref, text, url }: Input): BrowserStep {
  switch (action) {
    case 'navigate':
      return { do: action, url: new URL(required(url, 'url', action)).href }
    case 'click':
    case 'hover':
      return { do: action, ref: required(ref, 'ref', action) }
    case 'fill':
      return { do: action, ref: required(ref, 'ref', action), text: required(text, 'text', action) }
    case 'press':
      return { do: action, ref, key: parseKey(required(text, 'text', action)) }
    case 'accept':
      return { do: action, text }
    default:
      return { do: action }
  }
}

function describeAction({ action, text }: Input, label = 'the page'): string {
  if (action === 'accept' || action === 'dismiss') return `${action} a dialog on`
  if (action === 'back') return 'go back from'
  // Single characters can spell a password.
  if (action === 'press')
    return `press ${/^(shift\+)?.$/iu.test(text ?? '') ? 'a character' : text} in ${label} on`
  return `${action} ${label} on`
}

function assertAllUsed(given: Input, step: BrowserStep): void {
  const isUsed = { ref: 'ref' in step, text: 'text' in step || 'key' in step, url: 'url' in step }
  const unused = (['ref', 'text', 'url'] as const).find((name) => given[name] !== undefined && !isUsed[name])
  if (unused) throw new Failure('invalid_input', `${given.action} takes no "${unused}".`)
}

export function actTool(parts: Parts): Tool {
  return defineTool({
    name: 'browser_act',
    description:
      'Act in a tab; gives the new snapshot. fill sets a field or select to text. press takes a key as text (Enter, Shift+Tab). accept, dismiss answer a dialog.',
    input,
    annotations: {},
    async plan(given, context): Promise<ActPlan> {
      const step = stepOf(given)
      assertAllUsed(given, step)
      const plan = {
        ...(await planInTab(parts, context, given.tab_id, given.ref)),
        step,
        text: given.text,
        waitFor: given.wait_for,
      }
      if (step.do !== 'navigate') return { ...plan, deed: describeAction(given, plan.element?.label) }
      const where = bareAddress(step.url).slice(0, 200)
      return { ...plan, ...parts.sites.actionOn(step.url), hasLeft: false, where, deed: 'go to' }
    },
    summary: ({ deed, where }) => `${deed} ${where}`,
    preview: (plan) => [
      ...previewSites(plan),
      ...(plan.text === undefined ? [] : [{ kind: 'code', label: 'Text', text: plan.text } as const]),
    ],
    recorded({ step, text: _text, ...plan }) {
      const isWithheld = step.do === 'press' || step.do === 'accept' || plan.element?.isSecret
      return { ...plan, step: isWithheld ? { do: step.do } : step }
    },
    async run(plan, context) {
      const session = await beginSession(parts, plan, context)
      return pageReply(session.handle, await session.take(plan.step, { waitFor: plan.waitFor }))
    },
  })
}
