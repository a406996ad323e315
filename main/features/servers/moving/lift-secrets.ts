// Finds the plain-text secrets in a server's entry, by their names and shapes, and leaves placeholders.
import { redact } from '../../../core/audit/redact.ts'
import { SECRET_FIELD } from '../../../core/audit/secret-patterns.ts'
import type { Variables } from '../../../core/programs/files.ts'

/** A path, a switch, a small number or an address under a secret's name is no secret. */
const HARMLESS = /^(~?\/[\w.-]+\/[\w./ -]*|true|false|\d{0,5}|https?:\/\/[\w.:/-]+)$/i
const SCHEME = /^(Bearer|Basic|Token) +/i
/** Some hosted servers take their key as a part of the path. */
const KEY_IN_PATH = /(?<=[^/]\/)(?=[\w=-]*\d)[\w=-]{32,}(?=[/?]|$)/g

export class SecretLifter {
  readonly secrets: Record<string, string> = {}

  inVariables(variables: Variables): Variables {
    const lifted = Object.entries(variables).map(([name, text]) => {
      const [scheme = ''] = SCHEME.exec(text) ?? []
      const value = text.slice(scheme.length)
      return [name, isSecret(name, value) ? scheme + this.#lift('secret', name, value) : text]
    })
    return Object.fromEntries(lifted)
  }

  inArguments(args: readonly string[]): string[] {
    return args.map((word, index) => {
      const [lead = '', assigned] = /^([\w.-]+)=/.exec(word) ?? []
      const flag = word.startsWith('-') ? undefined : /^--?[\w-]+$/.exec(args[index - 1] ?? '')?.[0]
      const name = assigned ?? flag ?? 'argument'
      const value = word.slice(lead.length)
      const isPadded = assigned !== undefined && /^=*$/.test(value)
      if (isPadded)
        return isSecret(flag ?? '', word) ? this.#lift('secretArgument', flag ?? name, word) : word
      return isSecret(name, value) ? lead + this.#lift('secretArgument', name, value) : word
    })
  }

  inUrl(url: string): string {
    return url
      .replace(KEY_IN_PATH, (key) => this.#lift('secret', 'address', key))
      .replace(/(?<=[?&])([\w.-]+)=([^&#]+)/g, (pair, name: string, value: string) =>
        isSecret(name, value) ? `${name}=${this.#lift('secret', name, value)}` : pair,
      )
  }

  #lift(kind: string, wanted: string, value: string): string {
    const plain =
      wanted
        .replace(/[^\w.-]/g, '_')
        .replace(/^\W+/, '')
        .slice(0, 90) || 'secret'
    let name = plain
    for (let count = 2; Object.hasOwn(this.secrets, name); count++) name = `${plain}-${count}`
    this.secrets[name] = value
    return `\${${kind}:${name}}`
  }
}

function isSecret(name: string, value: string): boolean {
  if (value.includes('${')) return false
  if (redact(value, []) !== value) return true
  return (SECRET_FIELD.test(name) || /^key$/i.test(name)) && !HARMLESS.test(value)
}
