import { type RefObject, useEffect, useEffectEvent, useLayoutEffect, useRef, useState } from 'react'

const ARMING_MS = 500

interface Place {
  inWindow: string
  /** What scrolling leaves as it is: the place in the scrolled content, and how far that can scroll. */
  inContent: string
}

function placeOf(element: HTMLElement): Place {
  const { left, top, width, height } = element.getBoundingClientRect()
  let scrolled = 0
  let scrollable = 0
  for (let above = element.parentElement; above; above = above.parentElement) {
    scrolled += above.scrollTop
    scrollable += above.scrollHeight - above.clientHeight
  }
  return {
    inWindow: [left, top, width, height].map(Math.round).join(),
    inContent: [left, top + scrolled, width, height, scrollable].map(Math.round).join(),
  }
}

/**
 * Whether `element` has stayed in one place, meaning the same `subject`, in a visible window for half a
 * second. A click or a key that was on its way to something else then allows nothing.
 */
export function useArmed(element: RefObject<HTMLElement | null>, subject: string): boolean {
  const [armed, setArmed] = useState(false)
  const place = useRef<Place>(null)
  const timer = useRef(0)

  const disarm = useEffectEvent(() => {
    setArmed(false)
    clearTimeout(timer.current)
    timer.current = window.setTimeout(() => setArmed(true), ARMING_MS)
  })
  const disarmIfMoved = useEffectEvent(() => {
    if (!element.current) return
    const before = place.current
    const now = placeOf(element.current)
    place.current = now
    // Scrolling is the user's own move.
    if (now.inWindow !== before?.inWindow && now.inContent !== before?.inContent) disarm()
  })

  useLayoutEffect(() => disarm(), [subject])
  useLayoutEffect(() => disarmIfMoved())

  useEffect(() => {
    const listening = new AbortController()
    const options = { capture: true, signal: listening.signal }
    window.addEventListener('scroll', () => disarmIfMoved(), options)
    window.addEventListener('resize', () => disarmIfMoved(), options)
    document.addEventListener('visibilitychange', () => disarm(), options)
    return () => {
      listening.abort()
      clearTimeout(timer.current)
    }
  }, [element])

  return armed
}
