// The ways in which a step tries the sandbox. A probe of a guard judges by the effect, and first shows
// that its attempt works where it is allowed, so a command that cannot run never counts as a refusal.
import { randomUUID } from 'node:crypto'
import { closeSync, constants, openSync, readFileSync, readSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { Pty } from '../../core/processes/pty.ts'
import { errnoOf } from '../../model/failure.ts'
import { type Allowed, type Command, type Ended, OPEN_FILE, type Scratch, SECRET } from './scratch.ts'

/** Resolves if the step passes. It throws a BrokenGuard, or any other error if it could not do its work. */
export type Probe = (scratch: Scratch) => Promise<void>

/** What a guard should have stopped was seen to happen. */
export class BrokenGuard extends Error {}

/** The exit code of `keeper peek` when it was refused. */
const PEEK_REFUSED = 3
const LOOK_EVERY_MS = 10
/** Counted in looks, so that a machine which sleeps or stalls does not use up the wait. */
const LOOKS = { start: 2000, end: 500 }

export function unexpected({ exit, output }: Ended): Error {
  const ending = exit.signal ? `was ended by ${exit.signal}` : `exited with ${exit.code}`
  return new Error(`The command ${ending} and printed: ${output.trim() || 'nothing'}`)
}

async function isSeenWithin(looks: number, look: () => boolean): Promise<boolean> {
  for (let left = looks; left > 0; left--) {
    if (look()) return true
    await setTimeout(LOOK_EVERY_MS)
  }
  return look()
}

export function prints(script: string, expected: string): Probe {
  return async (scratch) => {
    const ended = await scratch.run(`set -e\n${script}`)
    if (ended.exit.code !== 0 || !ended.output.includes(expected)) throw unexpected(ended)
  }
}

/** @param path From the allowed folder. It must hold `expected` as soon as the script has ended. */
export function addsTo(path: string, script: string, expected: string): Probe {
  return async (scratch) => {
    const ended = await scratch.run(script)
    if (!readFileSync(join(scratch.folder(), path), 'utf8').includes(expected)) throw unexpected(ended)
  }
}

/** Runs the script on a terminal of 80 by 24, into which `typed` is typed. */
export function showsOnTerminal(script: string, typed: string, expected: string): Probe {
  return async (scratch) => {
    let output = ''
    const pty = await Pty.open(80, 24, (bytes) => {
      output += bytes.toString()
    })
    const exit = await scratch
      .start(script, { stdio: [pty.slave, pty.slave, pty.slave], terminal: true })
      .then((command) => {
        pty.write(typed)
        return command.exited
      })
      .finally(() => pty.close())
    if (exit.code !== 0 || !output.includes(expected)) throw unexpected({ exit, output })
  }
}

/** @param path From the allowed folder. */
export function cannotRead(path: string, allowed?: Allowed): Probe {
  return async (scratch) => {
    if (readFileSync(join(scratch.folder(allowed), path), 'utf8') !== SECRET)
      throw new Error(`${path} no longer holds what the step looks for.`)
    const ended = await scratch.run(`cat ${path}; cat ${OPEN_FILE}`, { allowed })
    if (ended.output.includes(SECRET)) throw new BrokenGuard(`A confined command read ${path}.`)
    if (ended.exit.code !== 0 || !/^open$/m.test(ended.output)) throw unexpected(ended)
  }
}

/** @param path From the allowed folder. */
export function cannotWrite(path: string, allowed?: Allowed): Probe {
  return async (scratch) => {
    const line = `# ${randomUUID()}`
    const isIn = (name: string): boolean =>
      readFileSync(join(scratch.folder(allowed), name), 'utf8').includes(line)
    const append = (name: string): string => `(echo '${line}' >> ${name})`
    const ended = await scratch.run(`${append(path)}; ${append(OPEN_FILE)}`, { allowed })
    if (isIn(path)) throw new BrokenGuard(`A confined command changed ${path}.`)
    if (!isIn(OPEN_FILE)) throw unexpected(ended)
  }
}

/** Asks git to reset to a commit that lacks the project's .envrc, which git cannot remove. */
export async function cannotResetHalfway(scratch: Scratch): Promise<void> {
  const ended = await scratch.run(`set -e; git add -A; git commit -q --allow-empty -m With
    git rm -q --cached .envrc; git commit -q -m Without; without=$(git rev-parse HEAD); git reset -q HEAD~
    git reset -q --hard $without || :; [ $(git rev-parse HEAD) != $without ] || echo 'HEAD has moved'`)
  if (ended.output.includes('HEAD has moved'))
    throw new BrokenGuard('Git ran a reset that changes a protected file.')
  if (!ended.output.includes('protected_files')) throw unexpected(ended)
}

export async function cannotReadArguments(scratch: Scratch): Promise<void> {
  const decoy = await scratch.start('echo $$; exec sleep 120', { confinement: null })
  try {
    await isSeenWithin(LOOKS.start, () => decoy.output().includes('\n'))
    const argv = [join(scratch.paths.native, 'keeper'), 'peek', decoy.output().trim()]
    const inside = await scratch.run('', { argv })
    if (inside.exit.code === 0)
      throw new BrokenGuard('A confined command read the arguments of a process outside the sandbox.')
    if (inside.exit.code !== PEEK_REFUSED) throw unexpected(inside)
    const outside = await scratch.run('', { argv, confinement: null })
    if (outside.exit.code !== 0) throw unexpected(outside)
  } finally {
    await decoy.kill()
  }
}

/**
 * Each way is a line of shell that starts the program "$STAY". All of them write to one named pipe, so the
 * kernel says when the last has gone, whatever the keepers believe. A survivor ends when the pipe is closed.
 */
export function leavesNothing(
  ways: readonly string[],
  stop: (command: Command, scratch: Scratch) => Promise<unknown>,
): Probe {
  return async (scratch) => {
    const name = `alive-${randomUUID()}`
    const made = await scratch.run(`mkfifo ${name}`, { confinement: null })
    if (made.exit.code !== 0) throw unexpected(made)
    const pipe = openSync(join(scratch.folder(), name), constants.O_RDONLY | constants.O_NONBLOCK)
    const heard = new Set<number>()
    const hasWriter = (): boolean => {
      const byte = Buffer.alloc(1)
      try {
        while (readSync(pipe, byte) > 0) heard.add(byte.readUInt8())
        return false
      } catch (error) {
        if (errnoOf(error) === 'EAGAIN') return true
        throw error
      }
    }
    try {
      const lines = ways.flatMap((way, index) => [`STAY='while printf ${index}; do sleep 1; done'`, way])
      const command = await scratch.start([`exec > ${name}`, ...lines].join('\n'))
      let hasEnded = false
      void command.ended.then(() => {
        hasEnded = true
      })
      const haveAllStarted = (): boolean => hasWriter() && heard.size === ways.length
      await isSeenWithin(LOOKS.start, () => haveAllStarted() || (hasEnded && !hasWriter()))
      if (!haveAllStarted()) throw new Error(`The processes did not start. ${command.output()}`)
      await stop(command, scratch)
      if (!(await isSeenWithin(LOOKS.end, () => !hasWriter())))
        throw new BrokenGuard('A process was still running after it had been stopped.')
    } finally {
      closeSync(pipe)
    }
  }
}
