import type { Places } from '../../model/confinement.ts'
import type { RunContext } from '../gate/tool.ts'
import type { Touch } from '../permissions/files.ts'

/** What the file tools offer to another feature that saves a file. */
export interface NewFiles {
  places: Places
  /** Copies an open file to a new path, as a change that can be undone, and gives the change's id. */
  save(
    from: { descriptor: number; size: number },
    to: Touch,
    context: RunContext,
    assertFree: () => void,
  ): Promise<string>
}
