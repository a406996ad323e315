// The user's instructions and skills. A run gets copies, and what it makes of them is held, since they act later.
import { mkdirSync, readdirSync } from 'node:fs'
import { join, relative } from 'node:path'
import { lstatOf } from '../../../core/confinement/guards.ts'
import { agentFilesFormat } from '../../../core/confinement/held/file-formats.ts'
import { type HeldChanges, placeOf } from '../../../core/confinement/held/held-changes.ts'
import { isInside } from '../../../core/host/paths.ts'
import { modeOf, stampOf } from '../../../lib/disk/pinned.ts'
import { messageOf } from '../../../model/failure.ts'
import type { UserFiles } from '../user-files.ts'
import { fileAt, filesBelow, readAll, remove } from './disk.ts'
import type { Sides } from './sides.ts'

/** For each entry of the profile's list. */
const MOST_FILES = 5000
const LARGEST_FILE_BYTES = 8 << 20
const MOST_HELD = { files: 200, bytes: 1 << 20 }
/** A repository's own files, what tools generate, and the skills that Codex brings along. */
const LEFT_OUT = /(^|\/)(\.git|\.system|node_modules|__pycache__|\.venv|\.env)(\/|$)/
const ABSENT = stampOf(undefined)

export interface HeldBy {
  held: HeldChanges
  owner: string
}

/** @param isPlain Whether a real path is neither hidden nor a credential store. */
export async function giveInstructions(
  sides: Sides,
  { held, owner }: HeldBy,
  isPlain: (path: string) => boolean,
): Promise<void> {
  const { files, ledger } = sides
  const originals = new Map(
    files.profile.instructions.flatMap((name) => originalsIn(files, files.spell(name))),
  )
  const waiting = held.get(owner, placeOf(files.home) ?? '')?.changes
  for (const name of new Set([...originals.keys(), ...Object.keys(ledger.instructions)])) {
    const original = originals.get(name)
    const stats = original && isPlain(original) ? fileAt(original) : undefined
    const known = ledger.instructions[name]
    const isAnswered = known?.heldAs !== undefined && !waiting?.has(known.heldAs)
    if (known?.user === stampOf(stats) && !isAnswered) continue
    const copy = sides.copyOf(name)
    if (original && stats && stats.size <= LARGEST_FILE_BYTES) {
      sides.give(name, await readAll(original, LARGEST_FILE_BYTES), modeOf(stats) & 0o700)
      ledger.instructions[name] = { user: stampOf(stats), copy: stampOf(fileAt(copy)) }
    } else {
      if (fileAt(copy)) remove(copy)
      delete ledger.instructions[name]
    }
  }
}

export async function holdInstructions(sides: Sides, { held, owner }: HeldBy): Promise<void> {
  const { files, ledger } = sides
  const { home, profile } = files
  const [project, place] = [files.pathOf(profile.folders[0] ?? ''), placeOf(home)]
  if (!project || !place) return
  const writable = profile.instructions.filter((name) =>
    profile.folders.some((folder) => isInside(name, folder)),
  )
  const copies = writable
    .map((name) => files.spell(name))
    .flatMap((name) => [
      name,
      ...filesBelow(sides.copyOf(name), MOST_FILES).map((below) => join(name, below)),
    ])
  const edits = new Map<
    string,
    { name: string; copy: string; content: string | null; isExecutable: boolean }
  >()
  for (const name of new Set([...copies, ...Object.keys(ledger.instructions)])) {
    const stats = fileAt(sides.copyOf(name))
    if (LEFT_OUT.test(name) || stampOf(stats) === (ledger.instructions[name]?.copy ?? ABSENT)) continue
    try {
      const original = files.pathOf(name)
      if (!original || !isInside(original, home)) throw new Error('your own is outside your home folder')
      if (edits.size >= MOST_HELD.files) throw new Error(`only ${MOST_HELD.files} files are held at once`)
      const content = stats ? (await readAll(sides.copyOf(name), MOST_HELD.bytes)).toString('base64') : null
      const isExecutable = !!stats && (modeOf(stats) & 0o111) > 0
      edits.set(relative(home, original), { name, copy: stampOf(stats), content, isExecutable })
    } catch (error) {
      sides.warn(`Its change to ${name} is not held, because ${messageOf(error)}.`)
    }
  }
  if (edits.size === 0) return

  const changes = new Map(held.get(owner, place)?.changes)
  for (const [heldAs, { name, copy, content, isExecutable }] of edits) {
    const real = agentFilesFormat.read(home, [heldAs])
    if (!real) {
      sides.warn(`Its change to ${name} is not held, because your own is large or no plain file.`)
      continue
    }
    const now = content === null ? null : ({ type: isExecutable ? 'executable' : 'file', content } as const)
    changes.set(heldAs, { was: real.get(heldAs) ?? null, now })
    ledger.instructions[name] = { user: stampOf(fileAt(join(home, heldAs))), copy, heldAs }
  }
  // Held changes go when their project does.
  mkdirSync(project, { recursive: true })
  held.set({ owner, project, path: home, place, wasMoved: false, agent: profile.title, changes })
}

export function isAnyHeld(files: UserFiles, { held, owner }: HeldBy): boolean {
  return !!held.get(owner, placeOf(files.home) ?? '')?.changes.size
}

/** Each file at or below `top`, by its name in the profile and its real path. */
function originalsIn(files: UserFiles, top: string): [string, string][] {
  const found: [string, string][] = []
  const pending: [string, string | null][] = [[top, files.pathOf(top)]]
  for (const [name, path] of pending) {
    const stats = path === null || LEFT_OUT.test(name) ? undefined : lstatOf(path)
    if (path && stats?.isFile()) found.push([name, path])
    if (!path || !stats?.isDirectory() || pending.length > MOST_FILES) continue
    for (const entry of readdirSync(path, { withFileTypes: true })) {
      const inner = join(path, entry.name)
      pending.push([join(name, entry.name), entry.isSymbolicLink() ? files.follow(inner) : inner])
    }
  }
  return found
}
