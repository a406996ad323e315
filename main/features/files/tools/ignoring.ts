// Which entries a listing leaves out: what git ignores, and the two folders that nobody wants listed.
import { basename, dirname, join } from 'node:path'
import { lstatOf } from '../../../core/confinement/guards.ts'
import type { ClientFileView } from '../../../core/files/client-file-view.ts'
import { decode } from '../../../core/files/encoding.ts'
import { readAt } from '../../../lib/disk/bytes.ts'
import { openFile } from '../../../lib/disk/pinned.ts'
import type { Node } from '../../../lib/disk/tree.ts'
import type { IgnoreFile } from '../text/jobs.ts'
import type { TextWorker } from '../text/text-worker.ts'

export const ALWAYS_IGNORED = ['.git', 'node_modules']
const RULE_FILES = ['.git/info/exclude', '.gitignore', '.ignore']
const MAX_RULES_BYTES = 256 * 1024

export async function rulesIn(folder: string, fileView: ClientFileView): Promise<IgnoreFile[]> {
  const found: IgnoreFile[] = []
  for (const path of RULE_FILES.map((name) => join(folder, name))) {
    if (
      !lstatOf(path)?.isFile() ||
      !fileView.isOpen({ path, access: 'read', nature: fileView.natureOf(path, 'read') })
    )
      continue
    try {
      using file = openFile(path)
      const rules = decode(await readAt(file.descriptor, 0, Math.min(file.size, MAX_RULES_BYTES)))?.text
      if (rules) found.push({ folder: join(folder, '/'), rules })
    } catch {
      // Like git, go on without rules that cannot be read.
    }
  }
  return found
}

/** The rules of the folders above, up to the repository's root. None if they ignore `folder`, which was asked for by name. */
export async function rulesAbove(
  folder: string,
  fileView: ClientFileView,
  worker: TextWorker,
): Promise<IgnoreFile[]> {
  const found: IgnoreFile[] = []
  for (let above = folder; above !== '/' && !lstatOf(join(above, '.git')); ) {
    above = dirname(above)
    found.unshift(...(await rulesIn(above, fileView)))
  }
  const [isIgnored] = await matches(found, [{ path: folder, kind: 'folder' }], worker)
  return isIgnored ? [] : found
}

/** Always in the worker: a client can write the rules, and thousands of them over a large folder take long. */
export async function matches(
  rules: readonly IgnoreFile[],
  nodes: readonly Node[],
  worker: TextWorker,
): Promise<boolean[]> {
  if (rules.length === 0 || nodes.length === 0) return []
  return worker.run(
    Infinity,
    'match',
    rules,
    nodes.map(({ path, kind }) => (kind === 'folder' ? `${path}/` : path)),
  )
}

export async function withoutIgnored(
  rules: readonly IgnoreFile[],
  nodes: readonly Node[],
  worker: TextWorker,
): Promise<Node[]> {
  const ignored = await matches(rules, nodes, worker)
  return nodes.filter(({ path }, index) => !ignored[index] && !ALWAYS_IGNORED.includes(basename(path)))
}
