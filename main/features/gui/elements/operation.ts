// Decides what a step does to an element, given the window as it is now.
import { Failure } from '../../../model/failure.ts'
import type { ElementStep } from '../steps.ts'
import { type Element, type Operation, TREE_LIMITS, type Tree } from './element.ts'
import { outline } from './outline.ts'
import type { Referent } from './references.ts'

const TOGGLES = ['checkbox', 'radio', 'switch', 'button', 'menuitemcheckbox', 'menuitemradio', 'cell']
const RANGES = ['slider', 'spinbutton', 'scrollbar']
const FIELDS = ['textbox', 'password', 'combobox']

/** Throws unless the reference still means what the client and the user were told. */
export function elementNow({ elements }: Tree, ref: string, { handle, words }: Referent): Element {
  const line = outline(elements).find(({ element }) => element.handle === handle)
  if (!line) {
    throw new Failure(
      'conflict',
      `${ref}, ${words}, has gone, is hidden or is behind a dialog. Take a new snapshot.`,
    )
  }
  if (line.words !== words)
    throw new Failure('conflict', `${ref} is no longer ${words}. Take a new snapshot.`)
  if (line.element.states.includes('disabled'))
    throw new Failure('conflict', `${ref}, ${words}, is disabled.`)
  return line.element
}

/**
 * Null if the element is already as the step wants it.
 * @param isValueKnown Whether the client has seen the value that the element has now.
 */
export function operationFor(step: ElementStep, element: Element, isValueKnown: boolean): Operation | null {
  if ('press' in step) return { do: 'press' }
  if ('choose' in step) return { do: 'choose' }
  const { set: ref, to } = step
  const { role, value, states } = element
  if (typeof to === 'boolean' && TOGGLES.includes(role)) {
    if (to === states.includes('checked')) return null
    // Nothing tells an ordinary button from a toggle that is off, and the request did not say "press".
    if ((role === 'button' || role === 'cell') && to) throw unfit(ref, role, 'Use press.')
    if (role.endsWith('radio') && !to) throw unfit(ref, role, 'Turn on another of its group.')
    return { do: 'press' }
  }
  if (typeof to === 'number' && RANGES.includes(role)) return { do: 'set', to }
  if (typeof to !== 'string' || !FIELDS.includes(role))
    throw unfit(
      ref,
      role,
      'A field takes text, a slider or spinbutton a number, and a checkbox true or false.',
    )
  if (states.includes('readonly')) throw unfit(ref, role, 'It is read-only.')
  // Replacing a document must not take along what the user has written since, or what no snapshot shows.
  if (value.length > TREE_LIMITS.text)
    throw new Failure('too_large', `${ref} holds more text than a snapshot shows, so it is not replaced.`)
  if (states.includes('multiline') && value !== '' && !isValueKnown)
    throw new Failure('conflict', `The text of ${ref} has changed since you saw it. Take a new snapshot.`)
  return { do: 'set', to }
}

function unfit(ref: string, role: string, advice: string): Failure {
  return new Failure('invalid_input', `The ${role} ${ref} cannot be set to that. ${advice}`)
}
