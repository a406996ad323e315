const MB = 1024 * 1024

export const STORE_NAME = 'checkpoints.db'

/** NOT_COVERED in main/model/coverage.ts tells the user of the first two. */
export const LIMITS = {
  fileBytes: 20 * MB,
  ignoredFileBytes: 2 * MB,
  /** An ignored folder that holds more than either of these is left out whole. */
  ignoredEntries: 2000,
  ignoredBytes: 50 * MB,
  /** How much new content one pass over a folder may store. It is also the largest file that an undo keeps. */
  scanBytes: 1024 * MB,
  /** The same for what is in git's folders, where one pack can hold all of a history. */
  gitBytes: 2048 * MB,
  entries: 400_000,
  watches: 50_000,
  storeBytes: 4096 * MB,
  /** Of one project. */
  steps: 5000,
  ageMs: 14 * 86_400_000,
  /** File systems round their times, so a file changed this recently may change again and look the same. */
  settleMs: 2500,
}

export type Limits = typeof LIMITS
