// Credentials that a feature gives to one client or run, such as an agent's own API key. They are in no file and on
// no page, and end with the app at the latest.
import { Signal } from '../../lib/signal.ts'
import {
  type Credential,
  type Credentials,
  credentialNameSchema,
  credentialSchema,
} from '../../model/credential.ts'

export interface Loan {
  /** The id of a client or a run. No other gets the placeholder or the value. */
  owner: string
  /** For this owner it takes the place of a credential of the same name in settings.json. */
  name: string
  /** Nobody is asked about `allow`, so the lender must have the user's approval for it. */
  credential: Omit<Credential, 'from'>
  /** One word, for a program that checks the form of its key. */
  placeholder?: string
  /** It is asked for each request that has been allowed, so it can renew the value. */
  value(): string | Promise<string>
  /** A host has answered 401 to the value. */
  onRejected?(): void
}

export class LentCredentials {
  readonly changed = new Signal<Loan>()
  readonly #loans = new Set<Loan>()

  /** Gives the way to end the loan, which also cuts the owner's connections to its hosts. */
  lend(loan: Loan): () => void {
    credentialNameSchema.parse(loan.name)
    credentialSchema.parse(loan.credential)
    this.#loans.add(loan)
    this.changed.emit(loan)
    return () => void (this.#loans.delete(loan) && this.changed.emit(loan))
  }

  find(owner: string, name: string): Loan | undefined {
    return [...this.#loans].findLast((loan) => loan.owner === owner && loan.name === name)
  }

  of(owner: string): Credentials {
    const own = [...this.#loans].filter((loan) => loan.owner === owner)
    return Object.fromEntries(
      own.map(({ name, credential, placeholder }) => [name, { ...credential, placeholder, isLent: true }]),
    )
  }
}
