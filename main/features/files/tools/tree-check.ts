// An operation on a folder is decided on the folder's path. This holds what lies below to the same rules.
import { basename, join } from 'node:path'
import { EXECUTES_LATER, HOME_EXECUTES_LATER, TOOLCHAINS } from '../../../core/confinement/known-paths.ts'
import { type ClientFileView, isConcealed } from '../../../core/files/client-file-view.ts'
import type { RunContext } from '../../../core/gate/tool.ts'
import { isInside } from '../../../core/host/paths.ts'
import type { FilesAction, Touch } from '../../../core/permissions/files.ts'
import type { TimeSlicer } from '../../../lib/disk/bytes.ts'
import { type Node, walk } from '../../../lib/disk/tree.ts'
import { Failure } from '../../../model/failure.ts'
import { topsOf } from '../changes/change.ts'

export interface TreeCheck {
  nodes: Node[]
  /** How many entries a copy leaves out. */
  concealed: number
  /** The files that execute later among what is placed or taken away. */
  sensitive: Touch[]
}

function outOfReach(fileView: ClientFileView, path: string): Failure {
  return new Failure(
    'denied',
    `Nothing was changed: this would touch files in ${fileView.forClient(path)} that are hidden from clients. Act on single files, or ask the user to do it.`,
  )
}

/** With an allowed folder gone, a symlink could take its name, and with that its rights. */
export function assertNoRootIn(path: string, fileView: ClientFileView): void {
  const root = fileView.roots.find((root) => isInside(root, path))
  if (root) {
    throw new Failure(
      'denied',
      `${fileView.forClient(root)} is an allowed folder, which only the user can move or delete. Act on what is in it.`,
    )
  }
}

/** A symlink named `.vscode` lets any folder stand in for the one whose tasks.json is guarded. */
function leadsToGuarded(link: string, fileView: ClientFileView): boolean {
  const name = `${basename(link)}/`
  const ways = [...EXECUTES_LATER, ...HOME_EXECUTES_LATER, ...TOOLCHAINS].filter((way) => way.includes(name))
  const tails = ways.map((way) => way.slice(way.indexOf(name) + name.length))
  return (
    link.includes('/.git/') || tails.some((tail) => fileView.natureOf(join(link, tail)) === 'executes-later')
  )
}

/** `source` is read for a copy, and written for a move or a deletion. */
export async function reachOf(
  source: Touch,
  target: Touch | undefined,
  fileView: ClientFileView,
  pace: TimeSlicer,
): Promise<TreeCheck> {
  const isTaken = source.access === 'write'
  if (isTaken) assertNoRootIn(source.path, fileView)
  const sensitive: string[] = []
  let concealed = 0
  const nodes = await walk(source.path, pace, ({ path }) => {
    const nature = fileView.natureOf(path, source.access)
    if (isConcealed(nature, source)) {
      if (isTaken) throw outOfReach(fileView, source.path)
      concealed++
      return false
    }
    if (isTaken && nature === 'executes-later') sensitive.push(path)
    if (target) {
      const placed = target.path + path.slice(source.path.length)
      const placedNature = fileView.natureOf(placed)
      if (isConcealed(placedNature, target)) throw outOfReach(fileView, target.path)
      if (placedNature === 'executes-later') sensitive.push(placed)
    }
    return true
  })
  for (const { path, kind } of nodes) {
    if (!target || kind !== 'link') continue
    const placed = target.path + path.slice(source.path.length)
    if (leadsToGuarded(placed, fileView)) sensitive.push(placed)
    await pace.step()
  }
  return {
    nodes,
    concealed,
    sensitive: topsOf(sensitive).map((path) => ({ path, access: 'write', nature: 'executes-later' })),
  }
}

/** For a plan, so that one request covers the whole operation. Whatever goes wrong is left for the run to say. */
export async function touchesForPlan(
  source: Touch,
  target: Touch | undefined,
  fileView: ClientFileView,
  pace: TimeSlicer,
): Promise<Touch[]> {
  if (!fileView.isOpen(source)) return []
  return reachOf(source, target, fileView, pace).then(
    ({ sensitive }) => sensitive,
    () => [],
  )
}

/** Surveys again at the run, and takes to the gate whatever the plan did not cover. */
export async function permitted(
  plan: FilesAction,
  source: Touch,
  target: Touch | undefined,
  fileView: ClientFileView,
  pace: TimeSlicer,
  context: RunContext,
): Promise<TreeCheck> {
  const covered = plan.touches.filter(
    ({ nature, access }) => nature === 'executes-later' && access === 'write',
  )
  for (;;) {
    const reach = await reachOf(source, target, fileView, pace)
    const known = new Set(covered.map(({ path }) => path))
    const touches = reach.sensitive.filter(
      ({ path }) => !known.has(path) && !covered.some((other) => isInside(path, other.path)),
    )
    if (!touches[0]) return reach
    await context.permit(
      { kind: 'files', touches },
      `change ${fileView.forUser(touches[0].path)} along with its folder`,
    )
    covered.push(...touches)
  }
}
