// Which program stands behind a connection, and when two sightings are the same program.
import { basename, resolve } from 'node:path'
import type { Program } from '../../model/client.ts'

/** A process, as the kernel reports it. */
export interface ProcessFacts {
  parentPid: number
  executable: string
  argv: string[]
  cwd: string
}
export type ReadProcess = (pid: number) => ProcessFacts | Promise<ProcessFacts>

const SHELL = /^(sh|dash|bash|zsh|fish|ksh)$/
const INTERPRETER = /^(node|nodejs|bun|deno|python[\d.]*|Python|ruby[\d.]*|perl[\d.]*|php[\d.]*|java)$/
const TAKES_VALUE =
  /^(-r|--require|--import|--loader|--experimental-loader|-C|--conditions|-W|-X|-I|-cp|-classpath)$/
const INLINE_CODE = /^(-e|--eval|-p|--print|-[a-z]*c)$/

/**
 * Looks past the relay, and past a `sh -c` that only launched it.
 * @param relay How the relay's path ends. Empty, no program is looked past.
 */
export async function programBehind(pid: number, relay: string, read: ReadProcess): Promise<Program> {
  let facts = await read(pid)
  if (relay !== '' && facts.executable.endsWith(relay)) {
    do facts = await read(facts.parentPid)
    while (
      SHELL.test(basename(facts.executable)) &&
      INLINE_CODE.test(facts.argv[1] ?? '') &&
      facts.parentPid > 1
    )
  }
  const script = scriptOf(facts)
  return script === undefined ? { executable: facts.executable } : { executable: facts.executable, script }
}

/** Equal for a program and its update in the same install folder. */
export function programKey({ executable, script }: Program): string {
  return JSON.stringify([executable, script ?? ''].map(withoutVersions))
}

export function describeProgram({ executable, script }: Program): string {
  return script === undefined ? executable : `${executable} ${script}`
}

function scriptOf({ executable, argv, cwd }: ProcessFacts): string | undefined {
  const name = basename(executable)
  if (!SHELL.test(name) && !INTERPRETER.test(name)) return undefined
  for (let index = 1; index < argv.length; index++) {
    const word = argv[index] ?? ''
    if (INLINE_CODE.test(word) && !(SHELL.test(name) && word === '-e')) return '(inline code)'
    if (word === '-m') return `-m ${argv[index + 1]}`
    if (TAKES_VALUE.test(word)) index++
    else if (word !== '' && word !== 'run' && !word.startsWith('-')) return resolve(cwd, word)
  }
  // A program that has set its title has overwritten its arguments.
  const title = argv[0] ?? ''
  const isInterpreter = [SHELL, INTERPRETER].some((names) => names.test(basename(title).replace(/^-/, '')))
  return isInterpreter || title === '' ? undefined : `(titled ${title.trim()})`
}

function withoutVersions(path: string): string {
  return path
    .replace(/\d+(\.\d+){2,}/g, '*')
    .replace(/^(\/snap\/[^/]+)\/\d+\//, '$1/*/')
    .replace(/^(\/tmp\/\.mount_[^/]*?)\w{6}\//, '$1*/')
}
