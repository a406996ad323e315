import { Download } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { AuditFilter, ExportFormat } from '../../preload/contract/audit.ts'
import { Button } from '../components/button.tsx'
import { Dialog } from '../components/dialog.tsx'
import { plural } from '../components/format.ts'
import { Inert } from '../components/inert.tsx'
import { Callout } from '../components/states.tsx'
import { Checkbox, Segmented } from '../components/toggles.tsx'
import { act, send, useTask } from '../store/commands.ts'
import { useApp } from '../store/state.ts'
import { toast } from '../store/toasts.ts'
import styles from './audit.module.css'
import { isFiltered } from './selection.ts'

const FORMATS = [
  { value: 'jsonl', label: 'JSON Lines' },
  { value: 'csv', label: 'CSV' },
] as const

const HINTS: Record<ExportFormat, string> = {
  jsonl: 'One event a line, exactly as it was recorded.',
  csv: 'For a spreadsheet. A cell that would be read as a formula starts with an apostrophe.',
}

export function ExportButton({ filter }: { filter: AuditFilter }): ReactNode {
  const progress = useApp((state) => state.audit.progress.export)
  const [isOpen, setOpen] = useState(false)
  const [format, setFormat] = useState<ExportFormat>('jsonl')
  const [onlyMatching, setOnlyMatching] = useState(true)
  const task = useTask()

  async function save(): Promise<void> {
    const saved = await send('audit.export', { format, filter: onlyMatching ? filter : {} }).catch(
      (error: Error) => {
        // The dialog may have been closed while the export ran.
        if (!document.querySelector('dialog')) toast(error.message, { tone: 'failure' })
        throw error
      },
    )
    if (!saved) return
    const source = saved.rows === null ? 'the whole log' : plural(saved.rows, 'row')
    toast(`Exported ${plural(saved.events, 'event')}, from ${source}, to ${saved.path}`)
    setOpen(false)
  }

  return (
    <>
      <Button icon={Download} onClick={() => setOpen(true)}>
        {progress === null ? 'Export' : `Exporting, ${Math.round(progress * 100)}%`}
      </Button>
      {isOpen && (
        <Dialog
          title="Export the log"
          onClose={() => setOpen(false)}
          actions={
            progress === null ? (
              <Button variant="primary" disabled={task.busy} onClick={() => task.run(save)}>
                Save…
              </Button>
            ) : (
              <Button onClick={() => act('audit.cancelExport')}>Cancel the export</Button>
            )
          }
        >
          <div className="cluster">
            <Segmented
              label="Format"
              value={format}
              options={FORMATS}
              onChange={setFormat}
              disabled={task.busy}
            />
          </div>
          <p className="small muted">{HINTS[format]}</p>
          {isFiltered(filter) && (
            <Checkbox
              label="Only the events that match the filters"
              checked={onlyMatching}
              onChange={setOnlyMatching}
              disabled={task.busy}
            />
          )}
          {progress !== null && (
            <progress className={styles.progress} aria-label="Exporting" value={progress} />
          )}
          {task.error && (
            <Callout tone="failure">
              <Inert text={task.error} multiline />
            </Callout>
          )}
        </Dialog>
      )}
    </>
  )
}
