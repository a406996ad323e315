// Placeholders in a declaration. Each file's own spelling is first translated to ${env:NAME}, with an
// optional :-default, and to the kinds that the user enters on the Servers page.
import { basename } from 'node:path'
import type { Variables } from '../../../core/programs/files.ts'
import { broken } from './declaration.ts'

/** `shell` reads ${NAME} too, and `opencode` reads {env:NAME}. */
export type Dialect = 'editor' | 'shell' | 'opencode'

/** `input` is a plain value in an argument, and `secretArgument` is a secret there. */
export type EnteredKind = 'secret' | 'secretFile' | 'secretArgument' | 'input'
export type Translate = (text: string, place?: 'argument') => string

const ENTERED = 'secret|secretFile|secretArgument|input'
const ENV = /\$\{env:(\w+)(?::-([^{}]*))?\}/g
const SECRET_NAME = String.raw`\w[\w.-]{0,99}`
const SECRET = new RegExp(String.raw`\$\{(${ENTERED}):(${SECRET_NAME})\}`, 'g')
const MISNAMED = new RegExp(String.raw`\$\{(${ENTERED}):(?!${SECRET_NAME}\})[^{}$]*\}`)

/** @param passwords The ids of the inputs that the file marks as passwords. */
export function translator(
  dialect: Dialect,
  root: string,
  home: string,
  passwords: readonly unknown[] = [],
): Translate {
  const fixed = new Map([
    ['workspaceFolder', root],
    ['workspaceRoot', root],
    ['CLAUDE_PROJECT_DIR', root],
    ['workspaceFolderBasename', basename(root)],
    ['userHome', home],
    ['pathSeparator', '/'],
    ['/', '/'],
  ])
  return (text, place) => {
    const foreign = (dialect === 'opencode' ? /\{file:[^{}]*\}/ : /\$\{(command|config):[^{}]*\}/).exec(text)
    if (foreign) throw broken(`${foreign[0]} is not supported. Write the value, or use \${secret:NAME}.`)
    // It would otherwise reach the server as it is written, in place of the secret.
    const misnamed = MISNAMED.exec(text)
    if (misnamed) throw broken(`The name in ${misnamed[0]} may have only letters, digits, ".", "-" and "_".`)
    const spelled = dialect === 'opencode' ? text.replace(/\$?(\{env:\w+\})/g, '$$$1') : text
    return spelled
      .replace(/\$\{input:([^{}]*)\}/g, (whole, id: string) => {
        if (place !== 'argument') return `\${secret:${id}}`
        return passwords.includes(id) ? `\${secretArgument:${id}}` : whole
      })
      .replace(
        /\$\{(\w+|\/)(:-[^{}]*)?\}/g,
        (whole, name: string, fallback = '') =>
          fixed.get(name) ?? (dialect === 'shell' ? `\${env:${name}${fallback}}` : whole),
      )
  }
}

/** A variable that commands are not given is not taken from the app: it becomes a secret for the user to enter. */
export function expandEnvironment(text: string, environment: Readonly<Variables>): string {
  return text.replace(ENV, (_whole, name: string, fallback?: string) =>
    Object.hasOwn(environment, name) ? String(environment[name]) : (fallback ?? `\${secret:${name}}`),
  )
}

/** The variables that fall back to their defaults because commands are not given them. */
export function defaultedIn(text: string, environment: Readonly<Variables>): string[] {
  return [...text.matchAll(ENV)].flatMap(([, name = '', fallback]) =>
    fallback === undefined || Object.hasOwn(environment, name) ? [] : [name],
  )
}

export function variablesIn(text: string): string[] {
  return [...text.matchAll(ENV)].map(([, name = '']) => name)
}

export function secretsIn(text: string): { name: string; kind: EnteredKind }[] {
  return [...text.matchAll(SECRET)].map(([, kind, name = '']) => ({ name, kind: kind as EnteredKind }))
}

export function fillSecrets(text: string, fill: (name: string, isFile: boolean) => string): string {
  return text.replace(SECRET, (_whole, kind: string, name: string) => fill(name, kind === 'secretFile'))
}

/** The ids of the inputs that a VS Code config marks as passwords. */
export function passwordsAmong(inputs: unknown): unknown[] {
  return Array.isArray(inputs) ? inputs.filter((input) => input?.password).map(({ id }) => id) : []
}
