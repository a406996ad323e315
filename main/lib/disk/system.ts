// What reaching a decided path takes on each operating system.

export interface System {
  /**
   * Calls `use` with a name that goes on meaning the folder at this real path, whatever is renamed
   * meanwhile. Throws ELOOP if the path leads through a symlink.
   */
  inFolder<T>(folder: string, use: (alias: string) => T): T
  /** The flag that makes `open` refuse a symlink. */
  noFollow: number
  /** Renames one file over another. */
  replace(from: string, to: string): void
  /** Sets a mode, never that of a symlink's target. */
  chmod(alias: string, mode: number): void
}

export function systemError(code: string): Error {
  return Object.assign(new Error(code), { code })
}
