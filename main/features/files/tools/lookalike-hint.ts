// A change needs a file's exact name, and a model cannot see how the name that it typed differs from that.

import { lstatOf } from '../../../core/confinement/guards.ts'
import type { ClientFileView } from '../../../core/files/client-file-view.ts'
import { nameInListing } from '../../../core/files/lookalikes.ts'
import type { Touch } from '../../../core/permissions/files.ts'

/** Gives the exact name if a path of the change is missing, and a read of that path would find a file. */
export function lookalikeHint(touches: readonly Touch[], fileView: ClientFileView): string | undefined {
  for (const { path } of touches) {
    if (lstatOf(path)) continue
    const typed = fileView.forClient(path)
    const found = fileView.touch(typed, 'read', false)
    if (fileView.isOpen(found) && lstatOf(found.path))
      return `${typed} does not exist, but a name that looks like it does. Use exactly ${nameInListing(fileView.forClient(found.path))}`
  }
  return undefined
}
