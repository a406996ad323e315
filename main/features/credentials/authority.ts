// Holds the key of the sandboxes' authority. It is made when first needed, is in no file, and ends with the app.
import type { KeyAndCertificate } from '../../core/network/interception.ts'
import { WorkerLink } from '../../lib/worker-link.ts'
import type * as certificates from './certificates.ts'

export class Authority {
  readonly #worker: WorkerLink<typeof certificates>
  #own: Promise<KeyAndCertificate> | null = null

  constructor(script: string) {
    this.#worker = new WorkerLink(script)
  }

  async certificate(): Promise<string> {
    return (await this.#made()).cert
  }

  async issue(host: string): Promise<KeyAndCertificate> {
    return this.#worker.call('issue', await this.#made(), host)
  }

  close(): Promise<void> {
    return this.#worker.close()
  }

  #made(): Promise<KeyAndCertificate> {
    this.#own ??= this.#worker.call('makeAuthority').catch((error) => {
      this.#own = null
      throw error
    })
    return this.#own
  }
}
