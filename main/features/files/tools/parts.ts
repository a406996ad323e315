// What the file tools share, and the one way in which they change anything.

import type { CallToolResult } from '@modelcontextprotocol/server'
import type { LinkedCode } from '../../../core/confinement/linked-code.ts'
import { ClientFileView } from '../../../core/files/client-file-view.ts'
import { type RunContext, reply, type Tool } from '../../../core/gate/tool.ts'
import type { FilesAction } from '../../../core/permissions/files.ts'
import type { Processes } from '../../../core/processes/processes.ts'
import type { WritePeriods } from '../../../core/processes/write-periods.ts'
import type { Folder, Places } from '../../../model/confinement.ts'
import { Failure } from '../../../model/failure.ts'
import type { Platform } from '../../../model/platform.ts'
import { type Change, pathsOf, topsOf } from '../changes/change.ts'
import type { Changes } from '../changes/changes.ts'
import type { ChangeDraft } from '../changes/draft.ts'
import type { Documents } from '../documents/documents.ts'
import type { SeenVersions } from '../seen-versions.ts'
import type { TextWorker } from '../text/text-worker.ts'
import { lookalikeHint } from './lookalike-hint.ts'

const MAX_RECORDED_PATHS = 100

export interface Parts {
  platform: Platform
  /** The folder of the app's compiled programs. */
  native: string
  documents: Documents
  places: Places
  processes: Processes
  writePeriods: WritePeriods
  changes: Changes
  seenVersions: SeenVersions
  worker: TextWorker
}

export const READS = { readOnlyHint: true, openWorldHint: false }
export const CHANGES = { destructiveHint: true, openWorldHint: false }

/** A tool that changes files plans only once it is known which files are the targets of hooks and the like. */
export function withLinkedCode(tool: Tool, linkedCode: LinkedCode): Tool {
  if (tool.annotations?.readOnlyHint) return tool
  return {
    ...tool,
    async plan(input, context) {
      await linkedCode.catchUp(context.policy.folders)
      return tool.plan(input, context)
    },
  }
}

/**
 * Gives errors the paths that the client can use. The disk's errors give real paths, and a confined client
 * cannot use the real path of its /tmp in a command.
 */
export function withClientPaths(tool: Tool, { places }: Parts): Tool {
  return {
    ...tool,
    async run(plan, context) {
      try {
        return await tool.run(plan, context)
      } catch (error) {
        const { access, tmp } = context.policy
        // In place, because the gate tells a cancellation or a refusal by its class.
        if (error instanceof Failure && error.code === 'not_found' && plan.kind === 'files')
          error.message = lookalikeHint(plan.touches, new ClientFileView(places, context)) ?? error.message
        if (access === 'confined' && error instanceof Failure)
          error.message = error.message.replaceAll(tmp, () => places.tmpInside(tmp))
        throw error
      }
    },
  }
}

export function outcomeOf(change: Change): { change_id: string; paths: string[] } {
  return { change_id: change.id, paths: topsOf(pathsOf(change.steps)).slice(0, MAX_RECORDED_PATHS) }
}

/** Work would go on in an empty folder of the old name, and not where the user has moved the project. */
function assertMakesNoAllowedFolder({ steps }: ChangeDraft, folders: readonly Folder[]): void {
  const made = steps.flatMap((step) => (step.op === 'move' ? step.to : step.before ? [] : step.path))
  const gone = folders.find(({ path }) => made.includes(path))
  if (gone)
    throw new Failure(
      'not_found',
      `The allowed folder ${gone.path} has been moved or removed, and only the user can bring it back. Ask them where it is now.`,
    )
}

export async function makeChange(
  { changes, places, seenVersions, writePeriods }: Parts,
  { touches }: FilesAction,
  { client, policy, signal, noteOutcome }: RunContext,
  draw: (draft: ChangeDraft) => Promise<void>,
  onMade?: (change: Change) => void,
): Promise<Change> {
  const written = touches.filter(({ access }) => access === 'write').map(({ path }) => path)
  const endPeriod = writePeriods.begin(client.id, written)
  const making = changes.make(
    {
      clientId: client.id,
      paths: touches.map(({ path }) => path),
      signal,
      // Sandboxes hold such a file read-only by a mount on it, which replacing the file would detach.
      keepsInode: (path) => places.natureOf(path, policy.folders) === 'executes-later',
      onMade(made, draft) {
        seenVersions.follow(client.id, made, draft.stamps)
        onMade?.(made)
      },
    },
    async (draft) => {
      await draw(draft)
      assertMakesNoAllowedFolder(draft, policy.folders)
    },
  )
  const change = await making.finally(endPeriod)
  noteOutcome(outcomeOf(change))
  return change
}

/** @param done What the change did, in sentences or one line for each path. */
export function changeReply(done: string, id: string): CallToolResult {
  return reply(`${done}${done.endsWith('.') ? ' ' : '\n'}change_id: ${id}`, { change_id: id, note: done })
}
