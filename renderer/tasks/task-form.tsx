// The body of a task's request: a short list to untick, a time to shorten, and whether to keep the task.
import './tasks.css'
import { type ReactNode, useEffect, useState } from 'react'
import { type TaskForm as Form, spellMinutes, titleOfTask } from '../../preload/contract/tasks.ts'
import { Blocks } from '../components/blocks.tsx'
import { Select } from '../components/fields.tsx'
import { Inert } from '../components/inert.tsx'
import { Callout } from '../components/states.tsx'
import { Checkbox } from '../components/toggles.tsx'
import type { RequestFormProps } from '../shell/page.ts'

const SHORTER_MINUTES = [5, 15, 30, 60, 120, 240, 480]

export function TaskForm({ request, onChange }: RequestFormProps): ReactNode {
  const form = request.form as Form
  const [unticked, setUnticked] = useState<readonly number[]>([])
  const [minutes, setMinutes] = useState(form.minutes)
  const [keep, setKeep] = useState(form.keep?.isTicked ?? false)
  const hasLine = unticked.length < form.lines.length
  useEffect(
    () => onChange({ unticked, minutes, keep }, hasLine),
    [unticked, minutes, keep, hasLine, onChange],
  )
  const asked = form.minutes
  const title = titleOfTask(form)

  return (
    <>
      <figure className="task-for">
        <figcaption className="small muted">
          {'purpose' in form.for ? "Purpose, in the client's own words" : 'Program'}
        </figcaption>
        <blockquote>
          <Inert text={title} limit={title.length} />
        </blockquote>
      </figure>
      <fieldset className="task-lines" aria-label="What the task may do">
        {form.lines.map(({ text, warning, isRequired }, index) => (
          <div key={index}>
            <label className="checkbox">
              <input
                type="checkbox"
                checked={!unticked.includes(index)}
                disabled={isRequired}
                onChange={({ target }) =>
                  setUnticked(target.checked ? unticked.filter((one) => one !== index) : [...unticked, index])
                }
              />
              <Inert text={text} limit={text.length} />
            </label>
            {warning && (
              <p className="task-warning">
                <Inert text={warning} limit={warning.length} />
              </p>
            )}
          </div>
        ))}
      </fieldset>
      <Blocks blocks={form.preview} />
      {form.notes.map((note) => (
        <Callout key={note} tone="warning">
          <Inert text={note} limit={note.length} />
        </Callout>
      ))}
      <div className="task-terms">
        {asked === null ? (
          <span className="muted">Until the run ends</span>
        ) : (
          <Select
            label="Time"
            hideLabel
            value={String(minutes)}
            options={[...SHORTER_MINUTES.filter((one) => one < asked), asked].map((one) => ({
              value: String(one),
              label: `For ${spellMinutes(one)}`,
            }))}
            onChange={(value) => setMinutes(Number(value))}
          />
        )}
        {form.keep && <Checkbox label={form.keep.label} checked={keep} onChange={setKeep} />}
      </div>
    </>
  )
}
