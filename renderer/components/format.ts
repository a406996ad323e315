// Numbers and times in words.

const MINUTE = 60_000
const HOUR = 60 * MINUTE
const DAY = 24 * HOUR

export function plural(count: number, one: string, many = `${one}s`): string {
  return `${count.toLocaleString('en')} ${count === 1 ? one : many}`
}

/** As in "340 ms", "12 s", "4 min 5 s" and "3 h 59 min". */
export function formatDuration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`
  const seconds = Math.floor(ms / 1000)
  const minutes = Math.floor(ms / MINUTE)
  if (ms < MINUTE) return `${seconds} s`
  if (ms < HOUR) return `${minutes} min${seconds % 60 ? ` ${seconds % 60} s` : ''}`
  return `${Math.floor(ms / HOUR)} h${minutes % 60 ? ` ${minutes % 60} min` : ''}`
}

/** As in "9:41" and "3 h 59 min". */
export function formatCountdown(ms: number): string {
  const seconds = Math.max(0, Math.ceil(ms / 1000))
  if (seconds >= 3600) return formatDuration(seconds * 1000)
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, '0')}`
}

export function formatAgo(at: number, now: number): string {
  const age = now - at
  if (age < MINUTE) return 'just now'
  if (age < HOUR) return `${Math.floor(age / MINUTE)} min ago`
  if (age < DAY) return `${Math.floor(age / HOUR)} h ago`
  if (age < 30 * DAY) return `${plural(Math.floor(age / DAY), 'day')} ago`
  return new Date(at).toLocaleDateString(undefined, { dateStyle: 'medium' })
}

/** Writes `~` for the home folder, in each path of the text that starts with it. */
export function shortenHome(text: string, home: string): string {
  return text.replace(new RegExp(`(?<=^|\\s)${RegExp.escape(home)}(?=/|$)`, 'g'), '~')
}
