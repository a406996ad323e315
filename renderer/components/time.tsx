import { type ReactNode, useEffect, useReducer } from 'react'
import { formatAgo, formatCountdown } from './format.ts'

/** The time, with a new render every `everyMs`. */
export function useNow(everyMs: number): number {
  const [, tick] = useReducer((count: number) => count + 1, 0)
  useEffect(() => {
    const timer = setInterval(tick, everyMs)
    return () => clearInterval(timer)
  }, [everyMs])
  return Date.now()
}

function Time({ at, children }: { at: number; children: string }): ReactNode {
  const date = new Date(at)
  return (
    <time dateTime={date.toISOString()} title={date.toLocaleString()}>
      {children}
    </time>
  )
}

export function RelativeTime({ at }: { at: number }): ReactNode {
  return <Time at={at}>{formatAgo(at, useNow(20_000))}</Time>
}

export function Countdown({ until }: { until: number }): ReactNode {
  return <Time at={until}>{formatCountdown(until - useNow(1000))}</Time>
}
