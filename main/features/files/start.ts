// The file tools and their undo store.
import { join } from 'node:path'
import { LinkedCode } from '../../core/confinement/linked-code.ts'
import type { NewFiles } from '../../core/files/new-files.ts'
import { abbreviateHome } from '../../core/host/paths.ts'
import type { Needs } from '../../core/needs.ts'
import { Addon } from '../../lib/disk/addon.ts'
import { chunksAt } from '../../lib/disk/bytes.ts'
import { Changes } from './changes/changes.ts'
import { NOTHING } from './changes/draft.ts'
import { UndoStore } from './changes/undo-store.ts'
import { Documents } from './documents/documents.ts'
import { SeenVersions } from './seen-versions.ts'
import { TextWorker } from './text/text-worker.ts'
import { editTool } from './tools/edit.ts'
import { listTool } from './tools/list.ts'
import { manageTool } from './tools/manage.ts'
import { makeChange, type Parts, withClientPaths, withLinkedCode } from './tools/parts.ts'
import { patchTool } from './tools/patch.ts'
import { readTool } from './tools/read.ts'
import { searchTool } from './tools/search.ts'
import { undoTool } from './tools/undo.ts'
import { writeTool } from './tools/write.ts'
import { serveWindow } from './window.ts'

type Needed = Needs<
  | 'paths'
  | 'clock'
  | 'view'
  | 'watches'
  | 'audit'
  | 'settings'
  | 'places'
  | 'processes'
  | 'writePeriods'
  | 'writers'
  | 'tools'
  | 'onQuit'
>

export function startFiles(core: Needed): NewFiles {
  const { paths, processes } = core
  const linkedCode = new LinkedCode(paths, core.watches)
  const places = linkedCode.extend(core.places)
  const changes = new Changes(new UndoStore(paths.data, core.clock), new Addon(paths.native))
  const worker = new TextWorker(join(paths.dist, 'file-text.cjs'))
  const parts: Parts = {
    platform: paths.platform,
    native: paths.native,
    documents: new Documents(core),
    places,
    processes,
    writePeriods: core.writePeriods,
    changes,
    worker,
    seenVersions: new SeenVersions(),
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
  return {
    places,
    async save({ descriptor, size }, to, context, assertFree) {
      const title = `download ${abbreviateHome(to.path, core.paths.home)}`
      const endWriting = await core.writers.begin({
        owner: context.client.id,
        kind: 'edit',
        title,
        paths: [to.path],
      })
      const making = makeChange(parts, { kind: 'files', touches: [to] }, context, async (draft) => {
        assertFree()
        const content = await draft.keep(chunksAt(descriptor, 0, size), size)
        draft.put(to.path, NOTHING, { kind: 'file', mode: draft.newMode('file'), content })
      })
      return (await making.finally(endWriting)).id
    },
  }
}
