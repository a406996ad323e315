const MB = 1024 * 1024

/** Of one reply: a page, a listing, a search's matches. */
export const MAX_REPLY_CHARS = 32_000
/** Of a file that is rewritten, which takes all of it in memory. */
export const MAX_TEXT_BYTES = 16 * MB
/** Of the contents that one change keeps for its undo. */
export const MAX_CHANGE_BYTES = 256 * MB
/** Of a diff shown to the user. */
export const MAX_DIFF_CHARS = 200_000

export function sizeInWords(bytes: number): string {
  if (bytes < 1024) return countOf(bytes, 'byte')
  return bytes < MB ? `${+(bytes / 1024).toFixed(1)} KB` : `${+(bytes / MB).toFixed(1)} MB`
}

export function countOf(count: number, one: string, many = `${one}s`): string {
  return `${count} ${count === 1 ? one : many}`
}
