// The rules, grants and secrets that the user gave one server. None passes to the next one of its name.

import type { Needs } from '../../../core/needs.ts'
import { allOf, removeEntry } from '../../../core/settings/edits.ts'
import { Failure, messageOf } from '../../../model/failure.ts'
import type { Block } from '../../../model/request.ts'
import type { Content } from './inspection.ts'
import type { Records, Subject } from './records.ts'

interface Parts extends Needs<'settings' | 'grants' | 'notices'> {
  records: Records
}

export class Allowances {
  readonly #parts: Parts

  constructor(parts: Parts) {
    this.#parts = parts
  }

  /** They belong to the declaration in the receipt, so they outlast an edit of a script but not another command. */
  areFor(server: Subject, { declarationDigest }: Content): boolean {
    return this.#parts.records.of(server).receipt?.declarationDigest === declarationDigest
  }

  /** The rules and grants that are written with this prefix. */
  under(prefix: string | null): { rules: string[]; grants: { id: string; tool: string }[] } {
    const { settings, grants } = this.#parts
    const isUnder = (tool: string): boolean => prefix !== null && tool.startsWith(`${prefix}__`)
    return {
      rules: settings.current.allowlist.serverTools.filter(isUnder),
      grants: grants
        .list()
        .flatMap(({ grant: { id, scope } }) =>
          scope.kind === 'server-tool' && isUnder(scope.tool) ? [{ id, tool: scope.tool }] : [],
        ),
    }
  }

  /** What trusting this content would carry over, for its request. */
  describeKept(server: Subject, content: Content): Block[] {
    if (!this.areFor(server, content)) return []
    const { prefix, secrets } = this.#parts.records.of(server)
    const { rules, grants } = this.under(prefix)
    const texts = [
      ...secrets.filter(({ isWithheld }) => !isWithheld).map(({ name }) => `The secret ${name}`),
      ...rules.map((tool) => `The rule that allows ${tool}`),
      ...grants.map(({ tool }) => `A grant for ${tool}`),
    ]
    return texts.length > 0
      ? [{ kind: 'list', label: 'It keeps', items: texts.map((text) => ({ text })) }]
      : []
  }

  /**
   * A secret is withheld rather than deleted, since the user may have no other copy.
   * Throws if the rules cannot be taken out of settings.json.
   * @param successor The digest of the declaration that follows, which keeps the secrets that were entered for it.
   */
  end(server: Subject, by: string, successor?: string): void {
    const { records, settings, notices } = this.#parts
    const { prefix, secrets } = records.of(server)
    const { rules, grants } = this.under(prefix)
    const left = secrets.map((secret) =>
      successor && secret.enteredFor === successor ? secret : { ...secret, isWithheld: true },
    )
    if (secrets.length > 0) records.tighten(server, { secrets: left })
    for (const { id } of grants) this.#parts.grants.revoke(id, by)
    if (rules.length === 0) return
    try {
      settings.edit(allOf(rules.map((value) => removeEntry({ list: 'serverTools', value }))), by)
    } catch (error) {
      throw new Failure(
        'conflict',
        `The rules for “${server.name}” have ended, but are still in settings.json. ${messageOf(error)}`,
      )
    }
    notices.show({
      tone: 'info',
      title: `The rules for the server “${server.name}” have ended`,
      lines: [`They were removed by ${by}.`, ...rules],
    })
  }
}
