const MB = 1024 * 1024

export const LIMITS = {
  fileBytes: 20 * MB,
  /** How much new content one pass over a folder may store. */
  scanBytes: 1024 * MB,
  entries: 250_000,
  /** The largest .git that is kept. Git packs its loose objects long before there are this many. */
  historyBytes: 256 * MB,
  historyEntries: 20_000,
  storeBytes: 2048 * MB,
  checkpoints: 200,
  ageMs: 14 * 86_400_000,
  /** File systems round their times, so a file changed this recently may change again and look the same. */
  settleMs: 2500,
}

export type Limits = typeof LIMITS
