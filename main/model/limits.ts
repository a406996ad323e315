// How much all the sandboxes of one owner may use together. The window shares this file.
import { z } from 'zod'

export const MB = 1_000_000
const MOST_MB = 100_000_000
/** Linux has no more process ids than this. */
const MOST_PROCESSES = 4_000_000

/** The least values still let a shell start, so that a client can clean up after itself. */
export const limitsSchema = z.strictObject({
  memoryMb: z.int().min(32).max(MOST_MB),
  /** On Linux each thread counts as a process, as it does for the kernel. */
  processes: z.int().min(16).max(MOST_PROCESSES),
  /** The store is the owner's /tmp and caches. */
  storeMb: z.int().min(1).max(MOST_MB),
  /** Each file system in memory that a sandbox can write, such as /dev/shm. */
  memoryFilesMb: z.int().min(1).max(MOST_MB),
})
export type Limits = z.infer<typeof limitsSchema>

/** `disk` is the room that a store has to leave free, whatever its own limit is. */
export type LimitName = 'memory' | 'processes' | 'store' | 'disk'

export interface Use {
  memoryBytes: number
  processes: number
  storeBytes: number
  memoryFilesBytes: number
}

export function defaultLimits(platform: string, machineBytes: number): Limits {
  const share = (part: number): number => Math.ceil((machineBytes * part) / (100 * MB)) * 100
  return {
    memoryMb: share(3 / 4),
    processes: platform === 'linux' ? 8192 : 1024,
    storeMb: 50_000,
    memoryFilesMb: share(1 / 4),
  }
}

export function isLooser(one: Limits, other: Limits): boolean {
  return limitsSchema.keyof().options.some((key) => one[key] > other[key])
}

export function describeMb(megabytes: number): string {
  return megabytes < 1000 ? `${Math.round(megabytes)} MB` : `${Number((megabytes / 1000).toFixed(1))} GB`
}

export function describeLimits({ memoryMb, processes, storeMb, memoryFilesMb }: Limits): string {
  return `${describeMb(memoryMb)} of memory, ${processes} processes, ${describeMb(storeMb)} in /tmp and caches, and ${describeMb(memoryFilesMb)} in /dev/shm`
}
