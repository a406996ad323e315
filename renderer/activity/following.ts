import { useEffect, useEffectEvent, useState } from 'react'

const BETWEEN_STEPS_MS = 40

/**
 * Repeats `step`, which waits for main's next piece and shows it, until it says that it was the last.
 * Gives the error that ended it, if one did. The component must be keyed by what it follows.
 */
export function useFollowing(step: (isWanted: () => boolean) => Promise<{ last: boolean }>): string | null {
  const [error, setError] = useState<string | null>(null)
  const takeStep = useEffectEvent(step)
  useEffect(() => {
    let wanted = true
    async function follow(): Promise<void> {
      while (wanted && !(await takeStep(() => wanted)).last) {
        await new Promise((resolve) => setTimeout(resolve, BETWEEN_STEPS_MS))
      }
    }
    follow().catch((failure: Error) => wanted && setError(failure.message))
    return () => {
      wanted = false
    }
  }, [])
  return error
}
