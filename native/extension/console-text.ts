// Words what a page has logged or thrown, from what the event itself holds. No code of the page is run for it.
import type { ExceptionDetails, RemoteObject } from './devtools.ts'

const MOST_STACK_LINES = 4

export function describeValue(object: RemoteObject): string {
  const { type, subtype, description, preview } = object
  if ('value' in object) return String(object.value)
  if (subtype === 'error') return shortStack(description ?? '')
  // An element's properties would include a password field's value.
  if (!preview || (subtype && subtype !== 'array')) return description ?? type
  const parts = preview.properties.map(({ name, type, value = type }) => {
    const shown = type === 'string' ? JSON.stringify(value) : value || type
    return subtype === 'array' ? shown : `${name}: ${shown}`
  })
  const inner = [...parts, ...(preview.overflow ? ['…'] : [])].join(', ')
  return subtype === 'array' ? `[${inner}]` : `{${inner}}`
}

export function describeCall([first, ...rest]: readonly RemoteObject[]): string {
  if (!first) return ''
  const fill = (mark: string): string => {
    const value = rest.shift()
    return !value ? mark : mark === '%c' ? '' : describeValue(value)
  }
  const start =
    first.type === 'string' ? describeValue(first).replace(/%[sdifoOc]/g, fill) : describeValue(first)
  return [start, ...rest.map(describeValue)].join(' ')
}

export function describeException({ text, exception, url, lineNumber }: ExceptionDetails): string {
  const thrown = exception ? describeValue(exception) : ''
  const said =
    text.includes(thrown.split('\n')[0] ?? '') && !thrown.includes('\n') ? text : `${text} ${thrown}`
  return url && !said.includes(url) ? `${said} at ${url}:${lineNumber + 1}` : said
}

function shortStack(stack: string): string {
  const [message = '', ...calls] = stack.split(/\n\s+at /)
  return [message, ...calls.slice(0, MOST_STACK_LINES)].join(' at ')
}
