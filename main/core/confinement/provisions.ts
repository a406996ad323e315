// What features add to the environment of a confined command, such as a credential's placeholder. It is worked
// out for each command, so that a change reaches a sandbox that is already running.
import type { Confinement } from '../../model/confinement.ts'
import type { Variables } from '../processes/environment.ts'
import { readSmallFile } from './git-layout.ts'
import type { UserConfig } from './user-config.ts'

/** Every process in the sandbox can read all of it. */
export interface Provision {
  variables?: Variables
  /** Settings that overrule git's files. */
  gitConfig?: readonly (readonly [key: string, value: string])[]
  /** Lines that follow the copy of the user's .npmrc. */
  npmrc?: readonly string[]
  /** The lines of the file that $NETRC names. */
  netrc?: readonly string[]
}

export type ProvisionSource = (owner: string, confinement: Confinement) => Provision | null

export class Provisions {
  readonly #sources: ProvisionSource[] = []

  add(source: ProvisionSource): void {
    this.#sources.push(source)
  }

  for(owner: string, confinement: Confinement): Provision[] {
    if (confinement.bare) return []
    return this.#sources.flatMap((source) => source(owner, confinement) ?? [])
  }
}

/** @param base The sandbox's other variables, whose settings for git are kept. */
export function variablesOf(
  provisions: readonly Provision[],
  base: Variables,
  config: Pick<UserConfig, 'publish' | 'copies'>,
): Variables {
  const variables: Record<string, string> = Object.assign({}, ...provisions.map((each) => each.variables))
  let count = Number(base.GIT_CONFIG_COUNT) || 0
  for (const [key, value] of provisions.flatMap(({ gitConfig = [] }) => gitConfig)) {
    variables[`GIT_CONFIG_KEY_${count}`] = key
    variables[`GIT_CONFIG_VALUE_${count}`] = value
    variables.GIT_CONFIG_COUNT = String(++count)
  }
  const linesOf = (file: 'npmrc' | 'netrc'): string =>
    provisions
      .flatMap((each) => each[file] ?? [])
      .map((line) => `${line}\n`)
      .join('')
  const [npmrc, netrc] = [linesOf('npmrc'), linesOf('netrc')]
  if (npmrc)
    variables.NPM_CONFIG_USERCONFIG = config.publish(
      'npmrc',
      readSmallFile(config.copies.get('.npmrc') ?? '') + npmrc,
    )
  if (netrc) variables.NETRC = config.publish('netrc', netrc)
  return variables
}
