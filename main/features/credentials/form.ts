// From the fields of the page's form to an entry for settings.json.
import type { ParsedInputOf } from '../../../preload/contract/contract.ts'
import { simpleCommands } from '../../core/permissions/command-syntax.ts'
import { type Credential, credentialNameSchema, credentialSchema } from '../../model/credential.ts'
import { Failure } from '../../model/failure.ts'
import { plainIssue, sentenceOn } from '../../model/plain-issues.ts'

const LABELS: Record<string, string> = {
  hosts: 'Hosts',
  env: 'Variable',
  from: 'Command',
  writes: 'Only these writes',
  header: 'Header',
  username: 'User name',
}

export function credentialFrom(form: ParsedInputOf<'credential.save'>, earlier?: Credential): Credential {
  const name = credentialNameSchema.safeParse(form.name, { error: plainIssue })
  if (name.error)
    throw new Failure(
      'invalid_input',
      sentenceOn(name.error, () => 'Name'),
    )
  const writes = form.writes.split('\n').filter((line) => line.trim())
  // The form cannot show a rule that allows no writes, and must not turn it into one that allows all.
  const whenEmpty = earlier?.writes?.length === 0 ? [] : undefined
  const { data, error } = credentialSchema.safeParse(
    {
      hosts: [...new Set(form.hosts.split(/[\s,;]+/).filter(Boolean))],
      env: form.env.replace(/^\$/, '') || undefined,
      from: form.source === 'command' ? { command: wordsOf(form.command, earlier) } : undefined,
      allow: form.allow === 'ask' ? undefined : form.allow,
      writes: writes.length > 0 ? writes : whenEmpty,
      header: form.header || undefined,
      username: form.username || undefined,
    },
    { error: plainIssue },
  )
  if (data) return data
  throw new Failure(
    'invalid_input',
    sentenceOn(error, ([key]) => LABELS[String(key)] ?? 'The credential'),
  )
}

function wordsOf(line: string, earlier?: Credential): string[] {
  if (earlier?.from && commandLineOf(earlier.from.command) === line) return earlier.from.command
  const [tokens, ...others] = simpleCommands(line) ?? []
  if (!tokens || others.length > 0 || tokens.some(({ isVariable }) => isVariable))
    throw new Failure(
      'invalid_input',
      "Command: give one program and its arguments. For pipes or a shell's variables, use sh -c '…'.",
    )
  return tokens.map(({ value, text }) => value ?? text)
}

export function commandLineOf(argv: readonly string[]): string {
  const quoted = (word: string): string =>
    /^[\w@%+=:,./~-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`
  return argv.map(quoted).join(' ')
}
