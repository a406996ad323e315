// What a feature sets up for one sandbox alone and takes down with it, such as a socket that says who is calling.
import type { Confinement, Mount } from '../../model/confinement.ts'
import type { Variables } from '../processes/environment.ts'
import type { BuildSandbox } from '../processes/sandbox.ts'

export interface Attachment {
  mounts: readonly Mount[]
  env: Variables
  close(): void
}

type AttachmentSource = (owner: string, confinement: Confinement) => Promise<Attachment | null>

export class Attachments {
  readonly #sources: AttachmentSource[] = []

  add(source: AttachmentSource): void {
    this.#sources.push(source)
  }

  attaching(build: BuildSandbox): BuildSandbox {
    return async (owner, confinement) => {
      if (confinement.bare) return build(owner, confinement)
      const attached: Attachment[] = []
      const close = (): void => {
        for (const attachment of attached.splice(0)) attachment.close()
      }
      try {
        for (const source of this.#sources) {
          const attachment = await source(owner, confinement)
          if (attachment) attached.push(attachment)
        }
        const mounts = [...(confinement.mounts ?? []), ...attached.flatMap((each) => each.mounts)]
        const sandbox = await build(owner, attached.length > 0 ? { ...confinement, mounts } : confinement)
        return {
          ...sandbox,
          env: Object.assign({}, sandbox.env, ...attached.map(({ env }) => env)),
          close() {
            close()
            return sandbox.close()
          },
        }
      } catch (error) {
        close()
        throw error
      }
    }
  }
}
