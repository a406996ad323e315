// The steps of a call: their schema, their words in a request, and the inputs that they come to.

import { z } from 'zod'
import type { Platform } from '../../model/platform.ts'
import type { Input } from './backend.ts'
import { TREE_LIMITS } from './elements/element.ts'
import type { Referent } from './elements/references.ts'
import { isDesktopChord, NAMED_KEYS, parseChord } from './keys.ts'

export const MOST_STEPS = 30
export const MOST_CHARACTERS = 2000
const LONGEST_WAIT_MS = 10_000

const coordinate = z.int().min(0).max(16_383)
const point = z.tuple([coordinate, coordinate])
const notches = z.int().min(-50).max(50)
const ref = z.string().regex(/^e\d{1,12}$/, 'Give a reference from gui_snapshot, such as e12')
export const windowId = z.int().min(1).max(0xffff_ffff)

const STEPS = {
  focus: z.strictObject({ focus: z.union([z.literal(true), windowId]) }),
  click: z.strictObject({
    click: point,
    button: z.enum(['left', 'middle', 'right']).default('left'),
    count: z.int().min(1).max(3).default(1),
  }),
  type: z.strictObject({
    type: z
      .string()
      .min(1)
      .max(MOST_CHARACTERS)
      .overwrite((text) => text.replaceAll('\r\n', '\n'))
      .regex(/^[\n\t[^\p{Cc}\p{Cs}]]*$/v, 'Control characters cannot be typed; use a key step'),
  }),
  key: z.strictObject({
    key: z
      .string()
      .max(40)
      .refine(
        (text) => parseChord(text) !== null,
        `No such key. Use a character, Space or one of ${NAMED_KEYS.join(', ')}, after any of Ctrl+, Alt+, Shift+, Cmd+`,
      ),
  }),
  scroll: z
    .strictObject({ scroll: point, down: notches.default(0), right: notches.default(0) })
    .refine(({ down, right }) => down !== 0 || right !== 0, 'Give "down" or "right"; negative goes back'),
  drag: z.strictObject({ drag: point, to: point }),
  wait: z.strictObject({ wait: z.int().min(1).max(LONGEST_WAIT_MS) }),
  press: z.strictObject({ press: ref }),
  choose: z.strictObject({ choose: ref }),
  set: z.strictObject({
    set: ref,
    to: z.union(
      [
        z
          .string()
          .max(TREE_LIMITS.text)
          .regex(/^[\r\n\t[^\p{Cc}\p{Cs}]]*$/v, 'A field cannot take control characters'),
        z.number(),
        z.boolean(),
      ],
      'Give text, a number, or true or false',
    ),
  }),
}
export type Step = z.output<(typeof STEPS)[keyof typeof STEPS]>
export type ElementStep = Extract<Step, { press: string } | { choose: string } | { set: string }>
/** What each reference of a call stood for in its snapshot. */
export type Referents = Readonly<Record<string, Referent>>

export function isElementStep(step: Step): step is ElementStep {
  return 'press' in step || 'choose' in step || 'set' in step
}

export function refOf(step: ElementStep): string {
  if ('press' in step) return step.press
  return 'choose' in step ? step.choose : step.set
}

/** The characters that a step types as keys, wherever the focus is. Null if it types none. */
export function typedBy(step: Step): string | null {
  if ('type' in step) return step.type
  if (!('key' in step)) return null
  const chord = parseChord(step.key)
  const isCharacter =
    chord && !NAMED_KEYS.includes(chord.key) && chord.modifiers.every((one) => one === 'shift')
  return isCharacter ? step.key : null
}

/** Picks the schema by the step's key, since a union's error would not say what is wrong. */
const step = z.looseObject({}).transform((given, context): Step => {
  const schema = Object.entries(STEPS).find(([name]) => name in given)?.[1]
  const parsed = schema?.safeParse(given)
  if (parsed?.success) return parsed.data
  const unnamed = { path: [], message: `A step needs one of: ${Object.keys(STEPS).join(', ')}` }
  for (const { path, message } of parsed?.error.issues ?? [unnamed])
    context.addIssue({ code: 'custom', path, message })
  return z.NEVER
})

export const steps = z
  .array(step)
  .min(1)
  .max(MOST_STEPS)
  .refine(
    (all) => all.reduce((sum, one) => sum + ('type' in one ? one.type.length : 0), 0) <= MOST_CHARACTERS,
    `One call types at most ${MOST_CHARACTERS} characters`,
  )

export function describeStep(step: Step, referents: Referents = {}): string {
  if (isElementStep(step)) return describeElementStep(step, referents[refOf(step)])
  if ('drag' in step) return `Drag from ${step.drag.join(', ')} to ${step.to.join(', ')}`
  if ('type' in step) return `Type ${JSON.stringify(step.type)}`
  if ('key' in step) return `Press ${step.key}`
  if ('wait' in step) return `Wait ${step.wait} ms`
  if ('focus' in step) return step.focus === true ? 'Focus the window' : `Focus its window ${step.focus}`
  if ('click' in step) {
    const times = step.count > 1 ? ` ${step.count} times` : ''
    return `Click the ${step.button} button${times} at ${step.click.join(', ')}`
  }
  const ways = [
    step.down !== 0 && `${step.down > 0 ? 'down' : 'up'} ${Math.abs(step.down)}`,
    step.right !== 0 && `${step.right > 0 ? 'right' : 'left'} ${Math.abs(step.right)}`,
  ]
  return `Scroll ${ways.filter(Boolean).join(' and ')} at ${step.scroll.join(', ')}`
}

function describeElementStep(step: ElementStep, referent: Referent | undefined): string {
  const element = `the ${referent?.words ?? refOf(step)}`
  if ('press' in step) return `Press ${element}`
  if ('choose' in step) return `Choose ${element}`
  if (typeof step.to === 'boolean') return `Turn ${step.to ? 'on' : 'off'} ${element}`
  if (typeof step.to === 'number') return `Set ${element} to ${step.to}`
  // An app chooses its fields' names, so only the role may keep the text from the user.
  const isPassword = referent?.words.startsWith('password')
  return `Replace the text of ${element} with ${isPassword ? `${step.to.length} hidden characters` : JSON.stringify(step.to)}`
}

export function inputsOf(step: Step, charactersAtOnce: number): Input[] {
  if ('drag' in step) return [{ kind: 'drag', at: step.drag, to: step.to }]
  if ('click' in step) return [{ kind: 'click', at: step.click, button: step.button, count: step.count }]
  if ('scroll' in step) return [{ kind: 'scroll', at: step.scroll, down: step.down, right: step.right }]
  if ('key' in step) {
    const chord = parseChord(step.key)
    return chord ? [{ kind: 'key', chord }] : []
  }
  if (!('type' in step)) return []
  const pieces = step.type.match(new RegExp(`[\\n\\t]|[^\\n\\t]{1,${charactersAtOnce}}`, 'gu')) ?? []
  return pieces.map((text) =>
    text === '\n' || text === '\t'
      ? { kind: 'key', chord: { modifiers: [], key: text === '\n' ? 'Enter' : 'Tab' } }
      : { kind: 'text', text },
  )
}

export function isForDesktop(step: Step, platform: Platform): boolean {
  const chord = 'key' in step && parseChord(step.key)
  return chord ? isDesktopChord(chord, platform) : false
}
