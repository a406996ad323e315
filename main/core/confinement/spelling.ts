// On macOS one file has many names, and a file that does not exist yet has no real path to settle which.
import type { Platform } from '../../model/platform.ts'

/** /Users and the other writable folders show here too, and `realpath` keeps whichever form it is given. */
const DATA_VOLUME = /^\/System\/Volumes\/Data(?=\/|$)/i
/** Joiners, direction marks and the byte order mark, which HFS+ skips when it compares names. */
const IGNORED = /[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]/g

export function withoutDataVolume(path: string, platform: Platform): string {
  return platform === 'darwin' ? path.replace(DATA_VOLUME, '') || '/' : path
}

/** What all spellings of a name or a relative path share. Going through capitals makes `ſ` an `s`, as APFS does. */
export function foldNames(names: string, platform: Platform): string {
  if (platform !== 'darwin') return names
  return names.replace(IGNORED, '').normalize('NFD').toLowerCase().toUpperCase().toLowerCase().normalize()
}

/** The same for an absolute path. A volume may tell case apart, so compare these to refuse, never to allow. */
export function foldPath(path: string, platform: Platform): string {
  return withoutDataVolume(foldNames(path, platform), platform)
}
