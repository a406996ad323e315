// The badge that says whether the log can be believed, and the verdict behind it.
import { type LucideIcon, Shield, ShieldAlert, ShieldCheck, ShieldQuestion } from 'lucide-react'
import { type ReactNode, useEffect, useState } from 'react'
import type { Verdict } from '../../preload/contract/audit.ts'
import { Badge, type Tone } from '../components/badge.tsx'
import { Button } from '../components/button.tsx'
import { Dialog } from '../components/dialog.tsx'
import { Inert } from '../components/inert.tsx'
import { Callout } from '../components/states.tsx'
import { RelativeTime } from '../components/time.tsx'
import { send, useTask } from '../store/commands.ts'
import { useApp } from '../store/state.ts'
import styles from './audit.module.css'

type Look = [label: string, tone: Tone, icon: LucideIcon]

const LOOKS: Record<Verdict['state'], Look> = {
  intact: ['Verified', 'success', ShieldCheck],
  unkeyed: ['Unkeyed', 'warning', ShieldQuestion],
  'lost-key': ['Key lost', 'warning', ShieldQuestion],
  unverifiable: ['Cannot verify', 'warning', ShieldQuestion],
  altered: ['Altered', 'failure', ShieldAlert],
}

export function Integrity(): ReactNode {
  const verdict = useApp((state) => state.audit.verdict)
  const progress = useApp((state) => state.audit.progress.verify)
  const [isOpen, setOpen] = useState(false)
  const task = useTask()
  const verify = (again: boolean): void => void task.run(() => send('audit.verify', { again }))
  useEffect(() => verify(false), [])

  let look: Look = verdict && !task.error ? LOOKS[verdict.state] : ['Not verified', 'neutral', Shield]
  if (progress !== null) look = [`Verifying, ${Math.round(progress * 100)}%`, 'neutral', Shield]
  const [label, tone, icon] = look
  const isAltered = verdict?.state === 'altered'
  const isBusy = task.busy || progress !== null

  return (
    <>
      <button
        type="button"
        className={styles.integrity}
        aria-label={`Integrity: ${label}`}
        onClick={() => setOpen(true)}
      >
        <Badge tone={tone} icon={icon}>
          {label}
        </Badge>
      </button>
      {isOpen && (
        <Dialog
          title="Integrity of the log"
          onClose={() => setOpen(false)}
          actions={
            <>
              {isAltered && (
                <Button disabled={isBusy} onClick={() => task.run(() => send('audit.startAfresh'))}>
                  Start a new log
                </Button>
              )}
              <Button variant="primary" disabled={isBusy} onClick={() => verify(true)}>
                Verify again
              </Button>
            </>
          }
        >
          {progress !== null && (
            <progress className={styles.progress} aria-label="Verifying" value={progress} />
          )}
          {task.error && (
            <Callout tone="failure">
              <Inert text={task.error} multiline />
            </Callout>
          )}
          {verdict && (
            <>
              <Callout tone={LOOKS[verdict.state][1]}>
                <Inert text={verdict.summary} />
              </Callout>
              {verdict.notes.length > 0 && (
                <ul className={styles.notes}>
                  {verdict.notes.map((note) => (
                    <li key={note}>{note}</li>
                  ))}
                </ul>
              )}
              <p className="small muted">
                Checked <RelativeTime at={verdict.at} />.{' '}
                {isAltered
                  ? 'Starting a new log keeps this one in ~/.drawbridge under another name.'
                  : 'A program that can read your keychain could rewrite the log unnoticed.'}
              </p>
            </>
          )}
        </Dialog>
      )}
    </>
  )
}
