/** Whether a JSON value is nested more than `most` levels deep. Deeper values could exhaust a thread's stack. */
export function isDeeperThan(most: number, value: unknown): boolean {
  if (value === null || typeof value !== 'object') return false
  return most === 0 || Object.values(value).some((inner) => isDeeperThan(most - 1, inner))
}
