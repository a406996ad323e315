// A terminal's live view. Main sends whole frames and never the program's own bytes, so a program can
// neither flood this window nor send it links, titles or queries.
import '@xterm/xterm/css/xterm.css'
import { Terminal } from '@xterm/xterm'
import { type ReactNode, useEffect, useEffectEvent, useRef } from 'react'
import { ErrorState } from '../components/states.tsx'
import { act, send } from '../store/commands.ts'
import styles from './activity.module.css'
import { useFollowing } from './following.ts'

const FONT = { fontFamily: '"JetBrains Mono", monospace', fontSize: 12 }
const THEME = { background: '#101217', foreground: '#e3e6ec', selectionBackground: '#4662dd80' }
const RESET = '\x1bc'

// xterm measures a character once, when it opens.
await document.fonts.load(`${FONT.fontSize}px ${FONT.fontFamily}`)

interface Props {
  id: string
  source: 'terminal' | 'terminalRun'
  typing?: boolean
  /** The user wants the focus out of the terminal, where Tab is a key like any other. */
  onLeave?(): void
}

export default function TerminalScreen({ id, source, typing = false, onLeave }: Props): ReactNode {
  const box = useRef<HTMLDivElement>(null)
  const view = useRef<Terminal>(null)
  const revision = useRef<number>(undefined)

  const onKey = useEffectEvent((event: KeyboardEvent): boolean => {
    if (!typing) return false
    if (event.key !== 'Escape' || !event.shiftKey) return true
    onLeave?.()
    return false
  })

  useEffect(() => {
    if (!box.current) return
    const terminal = new Terminal({ ...FONT, theme: THEME, minimumContrastRatio: 4.5, disableStdin: true })
    terminal.open(box.current)
    terminal.attachCustomKeyEventHandler((event) => onKey(event))
    terminal.onData((text) => void act('terminal.type', { id, text }))
    view.current = terminal
    return () => terminal.dispose()
  }, [id])

  useEffect(() => {
    if (!view.current) return
    view.current.options.disableStdin = !typing
    if (typing) view.current.focus()
  }, [typing])

  const error = useFollowing(async (isWanted) => {
    const frame = await send(`${source}.follow`, { id, revision: revision.current })
    const terminal = view.current
    if (!terminal || !isWanted()) return frame
    await untilLetGo(terminal)
    revision.current = frame.revision
    terminal.resize(frame.cols, frame.rows)
    await new Promise<void>((drawn) => terminal.write(RESET + frame.drawing, drawn))
    return frame
  })

  if (error) return <ErrorState message={error} />
  return (
    <div className={styles.screen} data-typing={typing} style={{ background: THEME.background }}>
      <div ref={box} />
    </div>
  )
}

/** A new frame would undo the user's scrolling and selection, so it waits while they are reading. */
function untilLetGo(terminal: Terminal): Promise<void> {
  const { element } = terminal
  const isHeld = (): boolean => {
    const { viewportY, baseY } = terminal.buffer.active
    return element?.matches(':hover') === true && (viewportY < baseY || terminal.hasSelection())
  }
  if (!isHeld()) return Promise.resolve()
  return new Promise((resolve) => {
    const check = (): void => {
      if (isHeld()) return
      for (const listener of listeners) listener.dispose()
      element?.removeEventListener('mouseleave', check)
      resolve()
    }
    const listeners = [terminal.onScroll(check), terminal.onSelectionChange(check)]
    element?.addEventListener('mouseleave', check)
  })
}
