import { useEffect, useEffectEvent, useState } from 'react'

const LEAST_REST_MS = 20
const REST_PER_DRAWING = 3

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
      while (wanted && !(await takeStep(() => wanted)).last) await rest()
    }
    follow().catch((failure: Error) => wanted && setError(failure.message))
    return () => {
      wanted = false
    }
  }, [])
  return error
}

/** Rests longer than the drawing took, so that a flood leaves the window's controls most of its time. */
async function rest(): Promise<void> {
  const pause = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms))
  const start = performance.now()
  // A hidden window draws nothing, and so asks for nothing.
  await new Promise(requestAnimationFrame)
  await pause(0)
  await pause(Math.min(1000, Math.max(LEAST_REST_MS, REST_PER_DRAWING * (performance.now() - start))))
}
