// A request's diffs: one for each path, so that a long file cannot push another out of sight.
import { dirname } from 'node:path'
import { clip } from '../../../core/files/encoding.ts'
import { countOf, MAX_DIFF_CHARS } from '../../../core/files/limits.ts'
import { abbreviateHome } from '../../../core/host/paths.ts'
import type { Touch } from '../../../core/permissions/files.ts'
import { doubtfulFirst } from '../../../core/permissions/files.ts'
import { TimeSlicer } from '../../../lib/disk/bytes.ts'
import type { Policy } from '../../../model/decision.ts'
import type { Block } from '../../../model/request.ts'

/** Once the diffs have this many characters together, each further one is cut to SHORT_DIFF_CHARS. */
const MAX_TOTAL_CHARS = 10 * MAX_DIFF_CHARS
const SHORT_DIFF_CHARS = 4000
export const MAX_DIFFS = 1000

/** What one path's change looks like. It is worked out only if there is room to show it. */
export interface PathDiff {
  path: string
  diff(): Promise<string>
}

/** The plan's paths, and the policy that says which of them are doubtful. */
export interface DoubtfulPathCheck {
  touches: readonly Touch[]
  policy: Policy
}

export async function diffBlocks(diffs: readonly PathDiff[], doubts: DoubtfulPathCheck): Promise<Block[]> {
  const pace = new TimeSlicer()
  const blocks: Block[] = []
  let [total, shown] = [0, 0]
  for (const [index, { path, diff }] of inOrderOfDoubt(diffs, doubts).entries()) {
    if (shown === MAX_DIFFS) {
      const text = `${countOf(diffs.length - index, 'further path')} will change too, and no diff is shown for them.`
      return [{ kind: 'warning', text }, ...blocks]
    }
    await pace.step()
    const whole = await diff()
    if (whole === '') continue
    const name = abbreviateHome(path, doubts.policy.home)
    const text = clip(whole, total < MAX_TOTAL_CHARS ? MAX_DIFF_CHARS : SHORT_DIFF_CHARS)
    if (text.length < whole.length) {
      const warning = `The change of ${name} is too long to show whole. It goes on after the last line below.`
      blocks.push({ kind: 'warning', text: warning })
    }
    blocks.push({ kind: 'diff', text, ...(diffs.length > 1 && { label: name }) })
    total += text.length
    shown++
  }
  return blocks
}

/** A path that the plan does not name is as doubtful as the nearest folder above it that the plan names. */
function inOrderOfDoubt(diffs: readonly PathDiff[], { touches, policy }: DoubtfulPathCheck): PathDiff[] {
  const places = new Map([...doubtfulFirst(touches, policy).keys()].map((path, place) => [path, place]))
  const placeOf = (path: string): number =>
    places.get(path) ?? (path === '/' ? places.size : placeOf(dirname(path)))
  return diffs
    .map((diff) => ({ diff, place: placeOf(diff.path) }))
    .sort((a, b) => a.place - b.place)
    .map(({ diff }) => diff)
}
