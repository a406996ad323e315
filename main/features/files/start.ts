// The file tools and their undo store.
import { join } from 'node:path'
import { LinkedCode } from '../../core/confinement/linked-code.ts'
import type { Core } from '../../core.ts'
import { Changes } from './changes/changes.ts'
import { UndoStore } from './changes/undo-store.ts'
import { Addon } from './disk/addon.ts'
import { Sightings } from './sightings.ts'
import { TextWorker } from './text/text-worker.ts'
import { editTool } from './tools/edit.ts'
import { listTool } from './tools/list.ts'
import { manageTool } from './tools/manage.ts'
import { type Parts, withClientPaths, withLinkedCode } from './tools/parts.ts'
import { patchTool } from './tools/patch.ts'
import { readTool } from './tools/read.ts'
import { searchTool } from './tools/search.ts'
import { undoTool } from './tools/undo.ts'
import { writeTool } from './tools/write.ts'
import { serveWindow } from './window.ts'

/** Gives what another subject needs to make a change that can be undone. */
export function startFiles(core: Core): Parts {
  const { paths, processes } = core
  const linkedCode = new LinkedCode(paths, core.watches)
  const places = linkedCode.extend(core.places)
  const changes = new Changes(new UndoStore(paths.data), new Addon(paths.native))
  const worker = new TextWorker(join(paths.dist, 'file-text.cjs'))
  const parts: Parts = {
    platform: paths.platform,
    places,
    processes,
    changes,
    worker,
    sightings: new Sightings(),
  }

  const tools = [readTool, writeTool, editTool, patchTool, listTool, searchTool, manageTool, undoTool]
  core.tools.set(
    'files',
    tools.map((tool) => withClientPaths(withLinkedCode(tool(parts), linkedCode), parts)),
  )
  serveWindow(core, parts)
  core.onQuit(() => worker.stop())
  core.onQuit(() => linkedCode.close())

  void changes.recovered.then((interruptions) => {
    for (const { id, paths, stuck } of interruptions) {
      const summary = `A file change that a crash interrupted ${stuck.length > 0 ? 'could not be taken back in full' : 'was taken back'}`
      core.audit.note({ kind: 'system', summary, detail: { interrupted: id, paths, stuck } })
    }
  })
  return parts
}
