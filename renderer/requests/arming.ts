import { type RefObject, useEffect, useEffectEvent, useLayoutEffect, useRef, useState } from 'react'

const ARMING_MS = 500

function placeOf(element: HTMLElement | null): string {
  const box = element?.getBoundingClientRect()
  return box ? [box.left, box.top, box.width, box.height].map(Math.round).join() : ''
}

/**
 * Whether `element` has stayed in one place, meaning the same `subject`, in a visible window for half a
 * second. A click or a key that was on its way to something else then allows nothing.
 */
export function useArmed(element: RefObject<HTMLElement | null>, subject: string): boolean {
  const [armed, setArmed] = useState(false)
  const place = useRef('')
  const timer = useRef(0)

  const disarm = useEffectEvent(() => {
    place.current = placeOf(element.current)
    setArmed(false)
    clearTimeout(timer.current)
    timer.current = window.setTimeout(() => setArmed(true), ARMING_MS)
  })
  const disarmIfMoved = useEffectEvent(() => {
    if (placeOf(element.current) !== place.current) disarm()
  })

  useLayoutEffect(() => disarm(), [subject])
  useLayoutEffect(() => disarmIfMoved())

  useEffect(() => {
    const listening = new AbortController()
    const options = { capture: true, signal: listening.signal }
    // Scrolling is the user's own move.
    const follow = (): void => {
      place.current = placeOf(element.current)
    }
    window.addEventListener('scroll', follow, options)
    window.addEventListener('resize', () => disarmIfMoved(), options)
    document.addEventListener('visibilitychange', () => disarm(), options)
    return () => {
      listening.abort()
      clearTimeout(timer.current)
    }
  }, [element])

  return armed
}
