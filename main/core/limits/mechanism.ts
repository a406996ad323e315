// What keeps the limits on this machine, and the health check that says so.
import { existsSync, readFileSync } from 'node:fs'
import { release } from 'node:os'
import type { Check } from '../../model/health.ts'
import type { Platform } from '../../model/platform.ts'
import { findDelegated, removeAbandoned } from './cgroups.ts'

export const LIMITS_CHECK = { id: 'limits', title: 'Limits' }

/** Every sandbox is measured. This is what the kernel adds to that. */
export type Mechanism = 'cgroups' | 'rlimit' | 'measuring'

export function findCgroupParent(platform: Platform): string | null {
  if (platform !== 'linux' || !existsSync('/proc/self/cgroup')) return null
  const parent = findDelegated(readFileSync('/proc/self/cgroup', 'utf8'))
  if (parent) removeAbandoned(parent, (pid) => existsSync(`/proc/${pid}`))
  return parent
}

/** RLIMIT_NPROC never binds root, and before Linux 5.14 it counted all of the user's processes. */
export function canCapTasks(platform: Platform, kernel = release(), user = process.getuid?.()): boolean {
  return platform === 'linux' && user !== 0 && kernel.localeCompare('5.14', 'en', { numeric: true }) >= 0
}

const LINUX_DETAILS: Record<Mechanism, string> = {
  cgroups: 'cgroups limit memory and processes, and stores are measured.',
  rlimit:
    'This session delegates no cgroups. An rlimit caps processes. Memory and stores are measured, so a command can pass those limits for a moment before it is stopped.',
  measuring:
    'This session delegates no cgroups, and the rlimit on processes needs Linux 5.14 and a user other than root. Memory, processes and stores are measured, so a command can pass a limit for a moment before it is stopped.',
}

export function limitsCheck(platform: Platform, mechanism: Mechanism): Check {
  if (platform !== 'linux')
    return {
      ...LIMITS_CHECK,
      state: 'info',
      detail:
        'Memory, processes and stores are measured, so a command can pass a limit for a moment before it is stopped. macOS has no hard limit for a sandbox, and no way to end commands first when memory runs out. This is untested on a Mac.',
    }
  const detail = LINUX_DETAILS[mechanism]
  if (mechanism === 'cgroups') return { ...LIMITS_CHECK, state: 'ok', detail }
  return {
    ...LIMITS_CHECK,
    state: 'info',
    detail,
    mend: 'For hard limits, start Drawbridge from a systemd desktop, or with `systemd-run --user --scope drawbridge`.',
  }
}
