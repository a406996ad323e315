// What a window holds, as the system's accessibility service tells it. All of it is the app's own claim.

/** An app can claim any size, so reading stops at these bounds. */
export const TREE_LIMITS = { elements: 5000, children: 500, depth: 64, name: 500, text: 10_000, ms: 15_000 }

export interface Element {
  /** How the back end finds it again. */
  handle: string
  depth: number
  /** In the words of the browser's snapshot. `group` only holds other elements, and `text` is a label. */
  role: string
  name: string
  /** Empty for a password. */
  value: string
  states: string[]
}

export interface Tree {
  /** Each is followed by its descendants. */
  elements: Element[]
  /** A bound was reached, so elements are missing. */
  isCut: boolean
}

export type Operation = { do: 'press' } | { do: 'choose' } | { do: 'set'; to: string | number }

/** Whether it has nothing but ●, •, ∙, *, ✱ and ✺. */
export function isMask(text: string): boolean {
  return /^[\u25cf\u2022\u2219*\u2731\u273a]+$/.test(text)
}

/** Some toolkits give a field whose text is hidden the role of any other, and only the dots tell them apart. */
export function withoutPassword(element: Element): Element {
  const isSecret = element.role === 'password' || (element.role === 'textbox' && isMask(element.value))
  return isSecret ? { ...element, role: 'password', value: '' } : element
}

/** An empty field that hides its text may not say so, and then its name is the only sign. */
export function mayHoldSecret({ role, name }: Element): boolean {
  return role === 'password' || (role === 'textbox' && /pass(w|phrase|code)|\bpin\b|secret|token/i.test(name))
}
