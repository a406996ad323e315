import { useEffect, useRef, useState } from 'react'
import { useMirror } from '../store/state.ts'

/** The newest event's id, at most once in `everyMs`, so that a busy client does not flood main with queries. */
export function useHead(everyMs: number): number {
  const read = (): number => useMirror.getState().state?.auditHead ?? 0
  const [head, setHead] = useState(read)
  const takenAt = useRef(0)

  useEffect(() => {
    let timer: ReturnType<typeof setTimeout> | undefined
    function follow(): void {
      if (timer !== undefined || read() === head) return
      timer = setTimeout(
        () => {
          takenAt.current = performance.now()
          setHead(read())
        },
        takenAt.current + everyMs - performance.now(),
      )
    }
    follow()
    const unsubscribe = useMirror.subscribe(follow)
    return () => {
      unsubscribe()
      clearTimeout(timer)
    }
  }, [head, everyMs])

  return head
}
