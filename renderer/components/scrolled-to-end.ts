import { type RefObject, type UIEvent, useLayoutEffect, useRef } from 'react'

/** Keeps a box at its end as `content` grows, unless the user has scrolled away. Spread the result on the box. */
export function useScrolledToEnd(
  content: string | readonly unknown[] | null,
  nearEndPx = 8,
): {
  ref: RefObject<HTMLDivElement | null>
  onScroll(event: UIEvent<HTMLDivElement>): void
} {
  const ref = useRef<HTMLDivElement>(null)
  const isAtEnd = useRef(true)
  useLayoutEffect(() => {
    if (content?.length && isAtEnd.current) ref.current?.scrollTo({ top: ref.current.scrollHeight })
  }, [content])
  return {
    ref,
    onScroll({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) {
      isAtEnd.current = scrollHeight - scrollTop - clientHeight < nearEndPx
    },
  }
}
