// Limits that the kernel keeps, in the part of the cgroup v2 tree that systemd hands to the user.
import {
  accessSync,
  constants,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmdirSync,
  writeFileSync,
} from 'node:fs'
import { dirname, join } from 'node:path'
import { newId } from '../../lib/ids.ts'

const PREFIX = 'drawbridge-sandboxes-'
/** The processes are one level down, so that no view that they can mount of their own cgroup has its limits. */
const LEAF = 'commands'

/**
 * The folder to make cgroups in, or null. A cgroup that holds processes cannot give controllers to children,
 * so this is the nearest one above the app's own, and never one above the user's service manager.
 *
 * @param membership The text of /proc/self/cgroup.
 */
export function findDelegated(membership: string, mountPoint = '/sys/fs/cgroup'): string | null {
  const own = /^0::(\/.*)$/m.exec(membership)?.[1] ?? '/'
  for (let path = dirname(own); /\/user@\d+\.service(\/|$)/.test(path); path = dirname(path))
    if (canLimitIn(join(mountPoint, path))) return join(mountPoint, path)
  return null
}

function canLimitIn(folder: string): boolean {
  try {
    accessSync(join(folder, 'cgroup.procs'), constants.W_OK)
    const controllers = readFileSync(join(folder, 'cgroup.subtree_control'), 'utf8').split(/\s/)
    return controllers.includes('memory') && controllers.includes('pids')
  } catch {
    // It is not the user's, or this is not cgroup v2.
    return false
  }
}

/** Removes the empty cgroups that an app which has crashed left behind. */
export function removeAbandoned(parent: string, isAlive: (pid: number) => boolean): void {
  for (const name of readdirSync(parent))
    if (name.startsWith(PREFIX) && !isAlive(Number.parseInt(name.slice(PREFIX.length), 10)))
      removeCgroup(join(parent, name))
}

function removeCgroup(folder: string): void {
  for (const each of [join(folder, LEAF), folder])
    try {
      rmdirSync(each)
    } catch {
      // It is gone already, or a process in it cannot be killed. The next start tries again.
    }
}

/** A program that joins the cgroup and becomes `argv`. Whether the kernel let it join is checked afterwards. */
export function inCgroup(membersFile: string, argv: readonly string[]): string[] {
  return ['/bin/sh', '-c', '{ echo $$ >"$1"; } 2>/dev/null; shift; exec "$@"', 'sh', membersFile, ...argv]
}

/** How often the kernel has refused memory or a process. */
export interface Refusals {
  memory: number
  processes: number
}

export class Cgroup {
  readonly #folder: string

  constructor(parent: string) {
    this.#folder = join(parent, `${PREFIX}${process.pid}-${newId('owner')}`)
  }

  /** A process joins by writing its id to this file. */
  get membersFile(): string {
    return join(this.#folder, LEAF, 'cgroup.procs')
  }

  /** Makes the cgroup if it is not there. */
  limit(memoryBytes: number, tasks: number): void {
    mkdirSync(join(this.#folder, LEAF), { recursive: true })
    writeFileSync(join(this.#folder, 'memory.max'), String(memoryBytes))
    writeFileSync(join(this.#folder, 'pids.max'), String(tasks))
  }

  has(pid: number): boolean {
    return readOrEmpty(this.membersFile).split('\n').includes(String(pid))
  }

  refusals(): Refusals {
    const count = (file: string, line: RegExp): number =>
      Number(line.exec(readOrEmpty(join(this.#folder, file)))?.[1] ?? 0)
    return { memory: count('memory.events', /^oom (\d+)$/m), processes: count('pids.events', /^max (\d+)$/m) }
  }

  remove(): void {
    removeCgroup(this.#folder)
  }
}

function readOrEmpty(file: string): string {
  try {
    return readFileSync(file, 'utf8')
  } catch {
    // systemd may remove a cgroup that it does not know once that is empty.
    return ''
  }
}
