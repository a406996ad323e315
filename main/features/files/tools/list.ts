import { join, relative } from 'node:path'
import { z } from 'zod'
import { ClientFileView, isConcealed, pathInput } from '../../../core/files/client-file-view.ts'
import { countOf, MAX_REPLY_CHARS, sizeInWords } from '../../../core/files/limits.ts'
import { nameInListing } from '../../../core/files/lookalikes.ts'
import { defineTool, type RunContext, reply, replyWithNote, type Tool } from '../../../core/gate/tool.ts'
import type { FilesAction, Touch } from '../../../core/permissions/files.ts'
import { TimeSlicer } from '../../../lib/disk/bytes.ts'
import { statOf, statOfExisting } from '../../../lib/disk/pinned.ts'
import { childrenOf, type Kind, kindOf, MAX_TREE_ENTRIES, type Node } from '../../../lib/disk/tree.ts'
import { Failure } from '../../../model/failure.ts'
import { targetOf } from '../changes/entries.ts'
import type { IgnoreFile } from '../text/jobs.ts'
import { matches, rulesAbove, rulesIn, withoutIgnored } from './ignoring.ts'
import { type Parts, READS } from './parts.ts'

const MAX_SHOWN = 500
const MAX_DEPTH = 64

interface ListPlan extends FilesAction {
  touches: [Touch]
  depth: number
  glob: string | null
  includeIgnored: boolean
}

interface Listed {
  name: string
  kind: Kind
  size?: number
  target?: string
}

interface FolderListing {
  nodes: Node[]
  ignored: number
  unreadable: number
  isCut: boolean
}

export const globInput = z
  .string()
  .refine((glob) => /^[^\0\n]{1,200}$/.test(glob), 'must be one line of 1 to 200 characters')
  // In the syntax of .gitignore, a leading ./ matches nothing.
  .overwrite((glob) => glob.replace(/^(!?)\.\//, '$1/'))

function describe({ path, kind }: Node, name: string): Listed {
  try {
    if (kind === 'link') return { name, kind, target: targetOf(path) }
    return kind === 'file' ? { name, kind, size: Number(statOf(path)?.size ?? 0) } : { name, kind }
  } catch {
    // It went, or its folder can be listed but not entered.
    return { name, kind }
  }
}

function lineOf({ name, kind, size, target }: Listed): string {
  const label = nameInListing(name)
  if (kind === 'folder') return `${label}/`
  if (target) return `${label} -> ${nameInListing(target)}`
  return size === undefined ? `${label} (${kind})` : `${label} (${sizeInWords(size)})`
}

export function listTool({ places, worker: workers }: Parts): Tool {
  /** Level by level, so that a listing which is cut has lost its deepest entries. */
  async function survey(
    { touches: [root], depth, glob, includeIgnored }: ListPlan,
    fileView: ClientFileView,
    { client, signal, deadline }: RunContext,
  ): Promise<FolderListing> {
    const worker = workers.of(client.id)
    const pace = new TimeSlicer(signal)
    const found: FolderListing = { nodes: [], ignored: 0, unreadable: 0, isCut: false }
    const wanted: IgnoreFile[] = glob ? [{ folder: join(root.path, '/'), rules: glob }] : []
    const queue = [
      {
        path: root.path,
        level: 1,
        rules: includeIgnored ? [] : await rulesAbove(root.path, fileView, worker),
      },
    ]
    let seen = 0
    for (const { path, level, rules: inherited } of queue) {
      if (found.nodes.length > MAX_SHOWN || seen > MAX_TREE_ENTRIES || Date.now() > deadline)
        return { ...found, isCut: true }
      const visible: Node[] = []
      try {
        for (const child of await childrenOf(path, pace)) {
          await pace.step()
          if (!isConcealed(fileView.natureOf(child.path, 'read'), root)) visible.push(child)
        }
      } catch (error) {
        if (level === 1 || !(error instanceof Failure) || signal.aborted) throw error
        found.unreadable++
      }
      seen += visible.length
      const rules = includeIgnored ? [] : [...inherited, ...(await rulesIn(path, fileView))]
      const kept = includeIgnored ? visible : await withoutIgnored(rules, visible, worker)
      const matched = await matches(wanted, kept, worker)
      found.ignored += visible.length - kept.length
      for (const [index, node] of kept.entries()) {
        if (!glob || matched[index]) found.nodes.push(node)
        if (node.kind === 'folder' && level < depth) queue.push({ path: node.path, level: level + 1, rules })
      }
    }
    return { ...found, isCut: seen > MAX_TREE_ENTRIES }
  }

  return defineTool({
    name: 'fs_list',
    description:
      'List a folder, depth levels deep (default 1), or find names by glob (as in .gitignore). Ignored files are left out.',
    input: z.strictObject({
      path: pathInput.optional(),
      depth: z.int().min(1).max(MAX_DEPTH).optional(),
      glob: globInput.optional(),
      include_ignored: z.boolean().optional(),
    }),
    annotations: READS,
    plan: ({ path = '.', depth, glob, include_ignored = false }, context): ListPlan => ({
      kind: 'files',
      touches: [new ClientFileView(places, context).touchAny(path, 'read')],
      depth: depth ?? (glob ? MAX_DEPTH : 1),
      glob: glob ?? null,
      includeIgnored: include_ignored,
    }),
    summary: (plan, context) => `list ${new ClientFileView(places, context).forUser(plan.touches[0].path)}`,
    async run(plan, context) {
      const fileView = new ClientFileView(places, context)
      const [{ path }] = plan.touches
      const kind = kindOf(statOfExisting(path))
      if (kind !== 'folder') {
        const entry = describe({ path, kind }, fileView.forClient(path))
        return reply(lineOf(entry), { entries: [entry], truncated: false })
      }

      const { nodes, ignored, unreadable, isCut } = await survey(plan, fileView, context)
      const entries: Listed[] = []
      let room = MAX_REPLY_CHARS
      for (const node of nodes.slice(0, MAX_SHOWN)) {
        const entry = describe(node, relative(path, node.path))
        room -= lineOf(entry).length + 1
        if (room < 0) break
        entries.push(entry)
      }
      const order = ({ name }: Listed): string => name.replaceAll('/', '\0')
      entries.sort((a, b) => (order(a) < order(b) ? -1 : 1))
      const truncated = isCut || entries.length < nodes.length
      const notes = [
        entries.length === 0 && `Nothing to list in ${fileView.forClient(path)}.`,
        truncated && '[There is more. Narrow the listing with path, depth or glob.]',
        ignored > 0 && `[${countOf(ignored, 'entry', 'entries')} left out. Set include_ignored to see all.]`,
        unreadable > 0 && `[${countOf(unreadable, 'folder')} could not be read.]`,
      ]
      return replyWithNote(entries.map(lineOf), notes, { entries, truncated })
    },
  })
}
