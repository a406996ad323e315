// What fs_write, fs_edit and fs_patch have in common: the request shows the same rewrites that the run makes.
import { z } from 'zod'
import type { ClientFileView } from '../../../core/files/client-file-view.ts'
import { clip } from '../../../core/files/encoding.ts'
import { MAX_DIFF_CHARS } from '../../../core/files/limits.ts'
import { modeOf } from '../../../lib/disk/pinned.ts'
import { messageOf } from '../../../model/failure.ts'
import type { Block } from '../../../model/request.ts'
import { diffFiles, modeLine } from '../changes/describe.ts'
import type { ChangeDraft } from '../changes/draft.ts'
import type { WholeFile } from '../changes/entries.ts'
import type { TextWorker } from '../text/text-worker.ts'
import { type DoubtfulPathCheck, diffBlocks } from './diff-blocks.ts'

export const textInput = z
  .string()
  .refine((text) => text.isWellFormed(), 'holds half of a character (a lone surrogate)')

export interface Rewrite {
  path: string
  before: WholeFile | null
  /** Null deletes the file. */
  after: Buffer | null
  /** Without it, a file keeps its mode, and a new one gets the usual. */
  mode?: number
}

export async function drawRewrite(draft: ChangeDraft, { path, before, after, mode }: Rewrite): Promise<void> {
  await draft.pace.step()
  const oldMode = before ? modeOf(before.stats) : draft.newMode('file')
  if (after && before?.bytes.equals(after) && (mode ?? oldMode) === oldMode) return
  const found = await draft.found(before)
  draft.put(path, found, after && (await draft.file(after, mode ?? oldMode)))
}

/** @param asked What the client sent, shown if that makes no rewrite as the files are now. */
export async function previewRewrites(
  worker: TextWorker,
  fileView: ClientFileView,
  rewrites: Promise<Rewrite[]>,
  asked: Record<string, string>,
  doubts: DoubtfulPathCheck,
): Promise<Block[]> {
  try {
    const describe = async ({ path, before, after, mode }: Rewrite): Promise<string> => {
      const name = fileView.forUser(path)
      const modes =
        mode === undefined ? '' : modeLine(name, before ? modeOf(before.stats) : mode & ~0o111, mode)
      return modes + (await diffFiles(worker, name, before?.bytes ?? null, after))
    }
    const all = await rewrites
    const linked = all.filter(({ before, after }) => after && before && before.stats.nlink > 1n)
    const warnings = linked.map(
      ({ path }): Block => ({
        kind: 'warning',
        text: `${fileView.forUser(path)} has other names (hard links), which change with it.`,
      }),
    )
    const diffs = all.map((one) => ({ path: one.path, diff: () => describe(one) }))
    return [...warnings, ...(await diffBlocks(diffs, doubts))]
  } catch (error) {
    const [cause] = messageOf(error).split(/ The nearest text|\n/)
    return [
      { kind: 'warning', text: `As the files are now, this will fail. ${cause}` },
      ...Object.entries(asked).map(
        ([label, text]): Block => ({ kind: 'code', label, text: clip(text, MAX_DIFF_CHARS) }),
      ),
    ]
  }
}
