// The waiting requests, beside or above every page.
import './dock.css'
import { ChevronDown, ChevronUp } from 'lucide-react'
import { type KeyboardEvent, type PointerEvent, type ReactNode, useEffect, useRef, useState } from 'react'
import { flushSync } from 'react-dom'
import type { Request } from '../../preload/contract/control.ts'
import { IconButton } from '../components/button.tsx'
import { useApp } from '../store/state.ts'
import { Bursts } from './bursts.tsx'
import { RequestCard } from './card.tsx'
import { arrange } from './places.ts'

/** The heights of the places from the first down to the one under the pointer, by id. */
type Held = ReadonlyMap<string, number>
const NONE: Held = new Map()

export function focusFirstRequest(): void {
  document.querySelector('article')?.focus()
}

function Dock({ requests }: { requests: readonly Request[] }): ReactNode {
  const list = useRef<HTMLDivElement>(null)
  const [held, setHeld] = useState(NONE)
  const [, noteResize] = useState({})
  // A narrow window can fold away the requests that the user has seen. A new one opens the list again.
  const [putAside, setPutAside] = useState<readonly string[]>([])
  const folded = requests.every(({ id }) => putAside.includes(id))
  const places = arrange(requests, [...held.keys()])
  const cards = (): HTMLElement[] => [...(list.current?.querySelectorAll('article') ?? [])]

  function hold(event: PointerEvent): void {
    const boxes = [...(list.current?.children ?? [])].map((child) => child.getBoundingClientRect())
    const reached = places.filter((_, index) => (boxes[index]?.top ?? 0) <= event.clientY)
    const next = new Map(reached.map(({ id }, index) => [id, boxes[index]?.height ?? 0]))
    if ([...next].join() !== [...held].join()) setHeld(next)
  }

  function release(event: PointerEvent): void {
    // Once the gaps close, the old offset would show the middle of some card.
    if (places.some(({ request }) => !request)) event.currentTarget.scrollTop = 0
    setHeld(NONE)
  }

  function step(event: KeyboardEvent): void {
    const index = cards().indexOf(event.target as HTMLElement)
    const offset = { ArrowDown: 1, ArrowUp: -1 }[event.key]
    if (index < 0 || !offset) return
    event.preventDefault()
    cards()[index + offset]?.focus()
  }

  /** The focus goes on to the next card itself, never to a button that a repeated key would press. */
  function passFocus(from: HTMLElement): void {
    const index = cards().indexOf(from)
    const next = cards()[index + 1] ?? cards()[index - 1]
    next?.focus()
  }

  useEffect(() => {
    function focusFirst(event: globalThis.KeyboardEvent): void {
      if (event.key !== 'F6') return
      event.preventDefault()
      event.stopPropagation()
      flushSync(() => setPutAside([]))
      focusFirstRequest()
    }
    window.addEventListener('keydown', focusFirst, true)
    return () => window.removeEventListener('keydown', focusFirst, true)
  }, [])

  // A card that grows moves those below it, which find that out when they render.
  useEffect(() => {
    const observer = new ResizeObserver(() => noteResize({}))
    observer.observe(list.current as HTMLElement)
    return () => observer.disconnect()
  }, [])

  return (
    <aside className="dock" aria-label="Waiting for you" data-folded={folded || undefined} onKeyDown={step}>
      <div className="dock-head">
        <h2>Waiting for you</h2>
        <span className="dock-count numeric">{requests.length}</span>
        <span className="dock-keys">
          <kbd>F6</kbd> focus <kbd>D</kbd> deny <kbd>1</kbd> allow
        </span>
        <IconButton
          className="dock-fold"
          icon={folded ? ChevronDown : ChevronUp}
          label={folded ? 'Unfold the list' : 'Fold the list'}
          onClick={() => setPutAside(folded ? [] : requests.map(({ id }) => id))}
        />
      </div>
      <div className="dock-scroll" onPointerOver={hold} onPointerMove={hold} onPointerLeave={release}>
        <div className="dock-list" ref={list}>
          {places.map(({ id, request }) =>
            request ? (
              <RequestCard key={id} request={request} onKeyAnswer={passFocus} />
            ) : (
              <p key={id} className="dock-gap" style={{ height: held.get(id) }}>
                No longer waiting. The others move up when the pointer leaves this list.
              </p>
            ),
          )}
        </div>
      </div>
      <Bursts requests={requests} />
    </aside>
  )
}

export function RequestDock(): ReactNode {
  const requests = useApp((state) => state.requests)
  return requests.length > 0 && <Dock requests={requests} />
}
