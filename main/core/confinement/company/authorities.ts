// The one place that decides which certificate authorities a sandbox trusts, and tells its programs.
import {
  AUTHORITY_FILES,
  AUTHORITY_OPTION,
  allAuthorities,
  certificatesIn,
  certificatesInFolders,
} from '../../../lib/company-network.ts'
import type { Confinement } from '../../../model/confinement.ts'
import type { Variables } from '../../processes/environment.ts'
import type { UserConfig } from '../user-config.ts'

/** Gives a certificate as PEM, or null if that sandbox is not to trust it. It is asked for each command. */
export type AuthoritySource = (
  owner: string,
  confinement: Confinement,
) => string | null | Promise<string | null>

export class Authorities {
  readonly #sources: AuthoritySource[] = []

  /** Adds an authority that only sandboxes trust. Drawbridge itself and unconfined commands never do. */
  add(source: AuthoritySource): void {
    this.#sources.push(source)
  }

  async addedFor(owner: string, confinement: Confinement): Promise<string[]> {
    const answers = await Promise.all(this.#sources.map((source) => source(owner, confinement)))
    return answers.filter((pem) => pem !== null)
  }

  /**
   * The user's own variables are passed on, each with a copy of the certificates in its file. With an added
   * authority every variable is set, and so its bundle also has to hold all that a program trusted without it.
   */
  async variablesFor(
    { owner, confinement }: { owner: string; confinement: Confinement },
    user: Variables,
    config: Pick<UserConfig, 'publish' | 'authorityFiles'>,
  ): Promise<Variables> {
    const added = await this.addedFor(owner, confinement)
    const inFolders = certificatesInFolders(user.SSL_CERT_DIR)
    let everything: string[] | undefined
    const bundleFor = (name: string): string[] => {
      const named = certificatesIn(user[name])
      const more = [...(name === 'SSL_CERT_FILE' ? inFolders : []), ...added]
      // Node adds its file to its own authorities, where other programs replace theirs.
      if (named.length > 0 || more.length === 0 || name === 'NODE_EXTRA_CA_CERTS') return [...named, ...more]
      everything ??= [...allAuthorities(user), ...config.authorityFiles.flatMap(certificatesIn)]
      return [...everything, ...more]
    }

    const variables = Object.entries(user).filter(([name]) => AUTHORITY_OPTION.test(name))
    for (const name of AUTHORITY_FILES) {
      const bundle = [...new Set(bundleFor(name).map((pem) => `${pem.trim()}\n`))].join('')
      if (bundle) variables.push([name, config.publish('authorities.pem', bundle)])
    }
    return Object.fromEntries(variables)
  }
}
