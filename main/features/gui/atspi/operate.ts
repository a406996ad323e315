// Presses, chooses or sets one element. Every message goes to the app's own connection, whatever has the focus.
import { Variant } from 'dbus-native'
import { z } from 'zod'
import type { Refusal } from '../backend.ts'
import type { Operation } from '../elements/element.ts'
import { type Address, address, type Bus, isTimeout, orElse } from './bus.ts'
import { roleAt } from './vocabulary.ts'

/** What toolkits call a click, best first. GTK 4 also lists actions such as `clipboard.paste`, which no step means. */
const PRESSES = 'click press toggle check uncheck activate jump open showmenu select dodefault'.split(' ')
const MOST_ACTIONS = 16
const PRESS_ANSWERED_WITHIN_MS = 1000

export async function operate(bus: Bus, at: Address, operation: Operation): Promise<Refusal | null> {
  if (operation.do === 'set' && typeof operation.to === 'number') return setNumber(bus, at, operation.to)
  let isDone: boolean
  if (operation.do === 'set') {
    const text = { signature: 's', body: [operation.to] }
    isDone = await orElse(bus.call(at, 'EditableText.SetTextContents', z.boolean(), text), false)
  } else {
    // Selecting an item of a menu only highlights it.
    const selects = operation.do === 'choose' && !(await roleAt(bus, at)).startsWith('menu')
    const [first, second] = selects ? [select, press] : [press, select]
    isDone = (await orElse(first(bus, at), null)) ?? (await orElse(second(bus, at), null)) ?? false
  }
  return isDone
    ? null
    : {
        refused: `The app does not offer "${operation.do}" for that element. Use a click where there are clicks, or ask the user.`,
      }
}

/** Null if it has no such action. */
async function press(bus: Bus, at: Address): Promise<boolean | null> {
  const length = Math.min(await bus.get(at, 'Action.NActions', z.number()), MOST_ACTIONS)
  const nameAt = async (_: unknown, index: number): Promise<string> =>
    (await bus.call(at, 'Action.GetName', z.string(), { signature: 'i', body: [index] })).toLowerCase()
  const names = await Promise.all(Array.from({ length }, nameAt))
  const index = PRESSES.map((name) => names.indexOf(name)).find((found) => found >= 0)
  if (index === undefined) return null
  const action = { signature: 'i', body: [index], timeout: PRESS_ANSWERED_WITHIN_MS }
  // If the press opens a dialog, Qt answers only when that closes. A client that heard of a failure would press again.
  return bus.call(at, 'Action.DoAction', z.boolean(), action).catch(isTimeout)
}

async function select(bus: Bus, at: Address): Promise<boolean> {
  const [[, parent], index] = await Promise.all([
    bus.get(at, 'Accessible.Parent', address),
    bus.call(at, 'Accessible.GetIndexInParent', z.number()),
  ])
  return bus.call([at[0], parent], 'Selection.SelectChild', z.boolean(), { signature: 'i', body: [index] })
}

async function setNumber(bus: Bus, at: Address, to: number): Promise<Refusal | null> {
  const [least, most] = await Promise.all([
    bus.get(at, 'Value.MinimumValue', z.number()),
    bus.get(at, 'Value.MaximumValue', z.number()),
  ])
  if (to < least || to > most) return { refused: `That element takes a number from ${least} to ${most}.` }
  const body = ['org.a11y.atspi.Value', 'CurrentValue', new Variant('d', to)]
  await bus.call(at, 'org.freedesktop.DBus.Properties.Set', z.unknown(), { signature: 'ssv', body })
  return null
}
