// Which accepted hide patterns keep their first reading, as globs, until the user confirms the new one.
import { z } from 'zod'
import type { Allowlist } from '../../model/settings.ts'
import { isNegation } from '../hide/hide-changes.ts'

export const releasedHideSchema = z.array(z.object({ path: z.string(), patterns: z.array(z.string()) }))
export type ReleasedHide = z.infer<typeof releasedHideSchema>

/** Names of ordinary characters and single stars, which a glob and git read alike. */
const READS_ALIKE = /^(?!.*\*\*)(?!(.*\/)?\.\.?(\/|$))\/?[\w.* -]+(\/[\w.* -]+)*$/

export function releasedHideOf(folders: Allowlist['folders']): ReleasedHide {
  return folders.flatMap(({ path, hide }) => {
    // A negation had no effect, and would now take something from the other patterns.
    const patterns = hide.some(isNegation) ? hide : hide.filter((pattern) => !READS_ALIKE.test(pattern))
    return patterns.length > 0 ? { path, patterns } : []
  })
}
