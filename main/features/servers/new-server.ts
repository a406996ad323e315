// From the Add form's fields to an entry for settings.json.
import type { ParsedInputOf } from '../../../preload/contract/contract.ts'
import { simpleCommands } from '../../core/permissions/command-syntax.ts'
import type { Variables } from '../../core/programs/files.ts'
import { broken, readDeclaration } from './declarations/declaration.ts'

export function entryFrom(form: ParsedInputOf<'server.add'>): Record<string, unknown> {
  const { name, transport, target, confined } = form
  if (!/^[A-Za-z0-9][\w-]{0,19}$/.test(name))
    throw broken('A name has up to 20 letters, digits, hyphens and underscores.')
  const variables = variablesFrom(form.variables)
  const hasVariables = Object.keys(variables).length > 0
  if (transport === 'http' && !/^https?:\/\/./.test(target))
    throw broken('The address must start with http:// or https://.')
  const [command, ...args] = transport === 'http' ? [] : wordsFrom(target)
  const entry =
    transport === 'http'
      ? { type: 'http', url: target, ...(hasVariables && { headers: variables }) }
      : { command, args, ...(hasVariables && { env: variables }), ...(!confined && { confined }) }
  readDeclaration(entry, String)
  return entry
}

function wordsFrom(line: string): string[] {
  const [, assigned] = /^(\w+)=/.exec(line) ?? []
  if (assigned) throw broken(`Put ${assigned} under Environment, and start the command with its program.`)
  // Placeholders look like a shell's variables, and are set aside while the line is split.
  const placeholders: string[] = []
  const masked = line.replace(/\$\{\w+(:[^{}]*)?\}/g, (text) => `\uE000${placeholders.push(text) - 1}\uE000`)
  // The field turns a pasted line break into a space, which the backslash before it would make an argument.
  const [tokens, ...others] = simpleCommands(masked.replaceAll(' \\ ', ' ')) ?? []
  if (!tokens || others.length > 0 || tokens.some(({ isVariable }) => isVariable))
    throw broken("Give one program and its arguments. For pipes or a shell's variables, use sh -c '…'.")
  return tokens.map(({ value, text }) =>
    (value ?? text).replace(/\uE000(\d+)\uE000/g, (_mask, index) => placeholders[index] ?? ''),
  )
}

function variablesFrom(text: string): Variables {
  const lines = text.split(/\r\n|\r|\n/).map((line) => line.trim())
  return Object.fromEntries(
    lines.flatMap((line, index) => {
      if (!line) return []
      const [, name, value = ''] = /^([\w.-]+)\s*[=:]\s*(.*)$/.exec(line) ?? []
      if (!name) throw broken(`Line ${index + 1} is neither NAME=value nor Name: value.`)
      return [[name, value.replace(/^(["'])(.*)\1$/, '$2')]]
    }),
  )
}
