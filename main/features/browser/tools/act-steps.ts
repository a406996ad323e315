// The steps of browser_act: their arguments, and their words for requests, the audit log and the client.
import { z } from 'zod'
import { Failure } from '../../../model/failure.ts'
import { parseKey } from '../keys.ts'
import type { BrowserStep, Place } from '../protocol.ts'
import { bareAddress } from '../sites.ts'
import { refInput, required, textInput, urlInput } from './parts.ts'

const [LEAST_PIXELS, MOST_PIXELS] = [200, 4000]

const pixelsInput = z
  .int()
  .refine(
    (pixels) => pixels >= LEAST_PIXELS && pixels <= MOST_PIXELS,
    `must be from ${LEAST_PIXELS} to ${MOST_PIXELS}`,
  )

export const stepInput = z.strictObject({
  action: z.enum([
    ...(['navigate', 'back', 'reload', 'click', 'hover', 'fill', 'press', 'drag'] as const),
    ...(['accept', 'dismiss', 'resize', 'evaluate'] as const),
  ]),
  ref: refInput.optional(),
  text: textInput.optional(),
  url: urlInput.optional(),
  to: refInput.optional(),
  width: pixelsInput.optional(),
  height: pixelsInput.optional(),
  wait_for: textInput.optional(),
})
export type StepInput = z.infer<typeof stepInput>

export interface PlannedStep {
  step: BrowserStep
  element?: Place['element']
  /** What it is dragged onto. */
  target?: Place['element']
  /** What is filled in, pressed, run or given to a dialog. A request shows it, since the step's words may not. */
  text?: string
  waitFor?: string
}

export function stepOf(given: StepInput): BrowserStep {
  const step = readStep(given)
  const unused = (['ref', 'text', 'url', 'to', 'width', 'height'] as const).find(
    (name) => given[name] !== undefined && !(name in step) && !(name === 'text' && 'key' in step),
  )
  if (unused) throw new Failure('invalid_input', `${given.action} takes no "${unused}".`)
  return step
}

function readStep({ action, ref, text, url, to, width, height }: StepInput): BrowserStep {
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
    case 'drag':
      if ((to === undefined) === (text === undefined))
        throw new Failure(
          'invalid_input',
          'drag takes either "to", a ref, or the "text" that its target shows.',
        )
      return { do: action, ref: required(ref, 'ref', action), to, text }
    case 'accept':
      return { do: action, text }
    case 'resize':
      return {
        do: action,
        width: required(width, 'width', action),
        height: required(height, 'height', action),
      }
    case 'evaluate':
      return { do: action, text: required(text, 'text', action) }
    default:
      return { do: action }
  }
}

/** As in `click button "Save"`. It holds nothing that is typed. */
export function describeStep({ step, element, target, text = '' }: PlannedStep): string {
  const label = element?.label ?? 'the page'
  switch (step.do) {
    case 'navigate':
      return `go to ${bareAddress(step.url).slice(0, 200)}`
    case 'back':
      return 'go back'
    case 'accept':
    case 'dismiss':
      return `${step.do} a dialog`
    case 'press':
      return `press ${isCharacter(text) ? 'a character' : text} in ${label}`
    case 'drag':
      return `drag ${label} to ${target?.label ?? JSON.stringify(text.slice(0, 100))}`
    case 'resize':
      return `set the viewport to ${step.width} × ${step.height}`
    case 'evaluate':
      return 'run a script'
    default:
      return `${step.do} ${label}`
  }
}

/** Single characters can spell a password. */
function isCharacter(key: string): boolean {
  return /^(shift\+)?.$/iu.test(key)
}

/** Whether a step's text is known to go into a password field. A request shows every other text. */
export function typesPassword(steps: readonly PlannedStep[], index: number): boolean {
  const isTyping = ({ step, text = '' }: PlannedStep): boolean => step.do === 'press' && isCharacter(text)
  const own = steps[index]
  if (!own || !isTyping(own)) return own?.step.do === 'fill' && own.element?.isSecret === true
  // A character with no ref goes where the step before has left the focus.
  const focusing = steps.slice(0, index + 1).findLast((each) => each.element || !isTyping(each))
  if (!focusing?.element?.isSecret) return false
  return focusing.step.do === 'click' || focusing.step.do === 'fill' || isTyping(focusing)
}

export function recordedStep({ step, element }: PlannedStep): BrowserStep | { do: string } {
  return step.do === 'press' || step.do === 'accept' || element?.isSecret ? { do: step.do } : step
}
