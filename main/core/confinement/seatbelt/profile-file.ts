// Keeps a sandbox's profile in a file. In sandbox-exec's arguments it would name the data folder to everyone.
import { createHash } from 'node:crypto'
import { renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { SandboxSpec } from '../backend.ts'
import type { Measure } from '../protection.ts'
import { seatbeltProfile } from '../seatbelt-profile.ts'

export interface ProfileFile {
  file: string
  /** Protects what the surveys have found since the sandbox was built, such as a repository that is new. */
  addMeasures(due: readonly Measure[]): void
}

export function writeProfileFile(spec: SandboxSpec): ProfileFile {
  const first = seatbeltProfile(spec)
  const name = createHash('sha256').update(first).digest('hex').slice(0, 16)
  const file = join(spec.store.folder, `${name}.sb`)
  // Replaced in one step, because a command that read half of it would miss the rules that deny.
  const write = (profile: string): void => {
    writeFileSync(`${file}.new`, profile, { mode: 0o600 })
    renameSync(`${file}.new`, file)
  }
  write(first)

  const keyed = (measure: Measure): [string, Measure] => [`${measure.kind} ${measure.path}`, measure]
  let measures = new Map(spec.measures.map(keyed))
  return {
    file,
    addMeasures(due) {
      const known = measures.size
      measures = new Map([...measures, ...due.map(keyed)])
      if (measures.size > known) write(seatbeltProfile({ ...spec, measures: [...measures.values()] }))
    },
  }
}
