import { Cog } from 'lucide-react'
import { type ReactNode, useMemo, useRef, useState } from 'react'
import type { TaskView } from '../../preload/contract/activity.ts'
import { useScrolledToEnd } from '../components/scrolled-to-end.ts'
import { ErrorState } from '../components/states.tsx'
import { act, send } from '../store/commands.ts'
import styles from './activity.module.css'
import { useFollowing } from './following.ts'
import { extend, type Log, readable } from './log-text.ts'
import { TaskRow } from './task-row.tsx'

export function JobRow({ job, openUnasked }: { job: TaskView; openUnasked: boolean }): ReactNode {
  const [open = openUnasked, setOpen] = useState<boolean>()
  return (
    <TaskRow
      task={job}
      icon={Cog}
      open={open}
      onOpen={setOpen}
      onStop={() => act('job.stop', { id: job.id })}
    >
      <JobOutput id={job.id} running={job.endedAt === null} />
    </TaskRow>
  )
}

function JobOutput({ id, running }: { id: string; running: boolean }): ReactNode {
  const [log, setLog] = useState<Log | null>(null)
  const cursor = useRef<number>(undefined)
  const error = useFollowing(async (isWanted) => {
    const piece = await send('job.follow', { id, cursor: cursor.current })
    if (isWanted()) {
      cursor.current = piece.cursor
      setLog((before) => extend(before ?? { raw: '', cut: false }, piece))
    }
    return piece
  })
  const text = useMemo(() => log && readable(log), [log])

  const scrolling = useScrolledToEnd(text)

  if (error) return <ErrorState message={error} />
  return (
    <div
      {...scrolling}
      className={`${styles.log} mono`}
      role="log"
      aria-label="Output"
      aria-live="off"
      // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and the keyboard must reach that
      tabIndex={0}
    >
      {log?.cut && <p className="muted">Earlier output is not shown.</p>}
      {text === '' && <p className="muted">{running ? 'No output yet.' : 'It printed nothing.'}</p>}
      <pre>{text}</pre>
    </div>
  )
}
