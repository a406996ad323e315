// Files between a page and the allowed folders. The file is decided as the file tools would decide it.

import { realpathSync } from 'node:fs'
import { basename } from 'node:path'
import type { CallToolResult } from '@modelcontextprotocol/server'
import { z } from 'zod'
import { ClientFileView, pathInput } from '../../../core/files/client-file-view.ts'
import { sizeInWords } from '../../../core/files/limits.ts'
import { defineTool, type RunContext, type Tool } from '../../../core/gate/tool.ts'
import type { FilesAction, Touch } from '../../../core/permissions/files.ts'
import { logged } from '../../../lib/diagnostics.ts'
import { readAt } from '../../../lib/disk/bytes.ts'
import { openFile, statOf } from '../../../lib/disk/pinned.ts'
import { Failure } from '../../../model/failure.ts'
import type { BrowserSession } from '../browser-session.ts'
import type { PageView } from '../page-reply.ts'
import {
  beginSession,
  type Parts,
  planInTab,
  previewSites,
  refInput,
  required,
  type TabPlan,
  urlInput,
} from './parts.ts'

const MOST_UPLOAD_BYTES = 32 * 1024 * 1024

const input = z.strictObject({
  tab_id: z.string(),
  action: z.enum(['upload', 'download']),
  path: pathInput,
  ref: refInput.optional(),
  url: urlInput.optional(),
  changes_only: z.boolean().optional(),
})

interface FilePlan extends TabPlan {
  touch: Touch
  ref?: string
  source?: string
  view: PageView
}

export function fileTool(parts: Parts): Tool {
  const sightOf = (context: ConstructorParameters<typeof ClientFileView>[1]): ClientFileView =>
    new ClientFileView(parts.files.places, context)

  const summary: Tool<unknown, FilePlan>['summary'] = ({ touch, where }, context) => {
    const name = sightOf(context).forUser(touch.path)
    return touch.access === 'read' ? `upload ${name} to ${where}` : `download ${name} from ${where}`
  }

  async function upload(
    session: BrowserSession,
    { touch: { path }, ref = '', view }: FilePlan,
  ): Promise<CallToolResult> {
    const bytes = await readUpload(path)
    const name = basename(path)
    // Its table is large, and most runs of the app upload nothing.
    const { lookup } = await import('mime-types')
    const seen = await session.take({ do: 'upload', ref, name, type: lookup(name) || '' }, { bytes })
    return parts.pages.reply(session, seen, {
      ...view,
      said: `Gave the page ${name} (${sizeInWords(bytes.length)}).`,
    })
  }

  async function download(
    session: BrowserSession,
    plan: FilePlan,
    context: RunContext,
  ): Promise<CallToolResult> {
    const { touch, ref, source, view } = plan
    const name = sightOf(context).forClient(touch.path)
    const assertFree = (): void => {
      if (statOf(touch.path)) throw new Failure('conflict', `${name} already exists. Give a new file's name.`)
    }
    assertFree()
    if (source) await session.include(source)
    const began = Date.now()
    const seen = await session.take({ do: 'download', ref, url: source })
    if (!seen.download) {
      const said = 'Nothing was downloaded.'
      context.noteOutcome({ error: said })
      return parts.pages.reply(session, seen, { ...view, said })
    }
    try {
      using file = openFile(realpathSync(seen.download.path))
      // File times run a little behind the clock.
      if (file.stats.ctimeMs < began - 2000) throw new Failure('conflict', 'The browser gave an older file.')
      const id = await parts.files.save(file, touch, context, assertFree)
      const said = `Saved ${name} (${sizeInWords(file.size)}). change_id: ${id}`
      return parts.pages.reply(session, seen, { ...view, said, fields: { change_id: id, size: file.size } })
    } finally {
      await session.handle.profile
        .order(context.client.id, 'discard', { download: seen.download.id })
        .catch(logged('Discarding a download'))
    }
  }

  return defineTool({
    name: 'browser_file',
    description: 'Upload path to the input or button ref, or download from ref or url to the new file path.',
    input,
    annotations: {},
    async plan({ tab_id, action, path, ref, url, changes_only }, context): Promise<FilePlan> {
      if (action === 'upload') required(ref, 'ref', action)
      if ((ref === undefined) === (url === undefined))
        throw new Failure('invalid_input', 'Give either "ref" or "url".')
      const touch = sightOf(context).touch(path, action === 'upload' ? 'read' : 'write')
      const plan = await planInTab(parts, context, tab_id, ref)
      // Main would open whatever path that browser names, and it runs the client's own code.
      if (action === 'download' && plan.ownPorts)
        throw new Failure('denied', 'The separate browser keeps no downloads. Fetch the file with a command.')
      return {
        ...plan,
        touch,
        ref,
        source: url && new URL(url).href,
        view: { changesIn: changes_only ? 'both' : 'text' },
      }
    },
    summary,
    preview: (plan) => previewSites(plan),
    async run(plan, context) {
      const session = await beginSession(parts, plan, context)
      // The page is part of what the user is asked, and so of what an answer is good for.
      const action: FilesAction & { url: string | null } = {
        kind: 'files',
        touches: [plan.touch],
        url: plan.url,
      }
      await context.permit(action, summary(plan, context))
      return plan.touch.access === 'read' ? upload(session, plan) : download(session, plan, context)
    },
  })
}

async function readUpload(path: string): Promise<Buffer> {
  using file = openFile(path)
  if (file.size > MOST_UPLOAD_BYTES) {
    const sizes = `${sizeInWords(file.size)}, and an upload takes ${sizeInWords(MOST_UPLOAD_BYTES)} at most`
    throw new Failure('too_large', `${path} has ${sizes}. Ask the user to upload it.`)
  }
  return await readAt(file.descriptor, 0, file.size)
}
