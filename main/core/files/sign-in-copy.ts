// Lends a run a copy of the user's sign-in for its agent. A provider may void the old refresh token when the
// run renews it, so renewed tokens go back to the user's file. Nothing else that the run does to its copy does.

import {
  closeSync,
  constants,
  existsSync,
  fstatSync,
  openSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs'
import { doNothing, logged } from '../../lib/diagnostics.ts'
import { writeWhole } from '../../lib/storage/write-whole.ts'
import type { Watches } from '../../lib/watch.ts'
import { readSmallFile } from '../confinement/git-layout.ts'
import type { Gate } from '../gate/gate.ts'

const RENEWABLE = /^((access|refresh|id)(_?token)?|expires(_?at)?|expiry_date|last_refresh)$/i
const LARGEST_FILE = 1 << 20
/** The run can put a link or a pipe in its copy's place. */
const WARY = constants.O_NOFOLLOW | constants.O_NONBLOCK

export interface SignInParts {
  watches: Watches
  gate: Pick<Gate, 'perform'>
}

/**
 * Gives the function that takes the copy back. The run must not be able to replace the copy's folder.
 * @param shown What the copy holds, if the broker carries some of the tokens. No placeholder is ever written back,
 * since it differs from the user's value, and nothing that the user adds later reaches such a copy.
 */
export function lendSignIn(
  original: string,
  copy: string,
  { watches, gate }: SignInParts,
  shown?: string,
): () => void {
  rmSync(copy, { force: true, recursive: true })
  if (!existsSync(original)) return doNothing
  let seen = readSmallFile(original)
  let lent = shown ?? seen
  writeCopy(copy, lent)

  function reconcile(): void {
    try {
      const users = readSmallFile(original)
      const renewed = withRenewedTokens(users, lent, readCopy(copy))
      const write = (): void => {
        if (renewed !== users) writeWhole(original, renewed)
        const next = shown === undefined ? renewed : withRenewedTokens(lent, seen, renewed)
        if (users !== seen && next !== lent) writeCopy(copy, next)
        ;[seen, lent] = [renewed, next]
      }
      if (renewed === users) write()
      else writeBack(write)
    } catch {
      // One of them is half written, and the rest of that write comes as another change.
    }
  }

  function writeBack(run: () => void): void {
    const summary = `Wrote the tokens that a run renewed back to ${original}`
    const event = {
      kind: 'system',
      summary,
      decision: 'allow',
      decidedBy: "the agent's signIn files",
    } as const
    // The kill switch ends the run, and its last renewal must still reach the user. A failure is in the audit
    // log or its health check, and the next change tries again.
    gate
      .perform({ event, effect: 'loosens', whileDisabled: true, run })
      .catch(logged('Saving an agent’s sign-in'))
  }
  const stopWatching = watches.follow([realpathSync(original), copy], reconcile)
  return () => {
    stopWatching()
    reconcile()
    // Not recursive: the agent may still be running, and could redirect a walk through folders.
    rmSync(copy, { force: true })
  }
}

/** The user's text, with each token that the run has renewed and the user has not. */
export function withRenewedTokens(users: string, lent: string, runs: string): string {
  if (runs === lent || users === '') return users
  const merged = JSON.stringify(merge(JSON.parse(users), JSON.parse(lent), JSON.parse(runs), ''), null, 2)
  return merged === JSON.stringify(JSON.parse(users), null, 2) ? users : merged
}

function merge(users: unknown, lent: unknown, runs: unknown, key: string): unknown {
  if (isObject(users) && isObject(lent) && isObject(runs)) {
    const entries = Object.entries(users).map(([name, value]) => [
      name,
      merge(value, lent[name], runs[name], name),
    ])
    return Object.fromEntries(entries)
  }
  return RENEWABLE.test(key) && users === lent && typeof runs === typeof users && runs ? runs : users
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

function readCopy(path: string): string {
  return withRegularFile(path, constants.O_RDONLY, (file) => readFileSync(file, 'utf8'))
}

function writeCopy(path: string, text: string): void {
  withRegularFile(path, constants.O_WRONLY | constants.O_CREAT | constants.O_TRUNC, (file) =>
    writeFileSync(file, text),
  )
}

function withRegularFile<T>(path: string, flags: number, use: (file: number) => T): T {
  const file = openSync(path, flags | WARY, 0o600)
  try {
    const stats = fstatSync(file)
    if (!stats.isFile() || stats.size > LARGEST_FILE) throw new Error(`${path} is not a small file`)
    return use(file)
  } finally {
    closeSync(file)
  }
}
