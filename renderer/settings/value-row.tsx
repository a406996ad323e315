import { type ReactNode, type SubmitEvent, useState } from 'react'
import { Button } from '../components/button.tsx'
import { TextField } from '../components/fields.tsx'
import { Inert } from '../components/inert.tsx'
import { Row } from '../components/layout.tsx'
import { send, useTask } from '../store/commands.ts'

interface ValueRowProps {
  title: string
  detail?: string
  placeholder?: string
  path: string[]
  value: number | string | null
}

/** One number or text of settings.json. It is saved on request, never half typed, and left empty it takes its default. */
export function ValueRow({ title, detail, placeholder, path, value }: ValueRowProps): ReactNode {
  const [draft, setDraft] = useState<string | null>(null)
  const saving = useTask()
  const numeric = typeof value === 'number'

  function edit(text: string | null): void {
    setDraft(text)
    saving.clear()
  }

  async function save(event: SubmitEvent): Promise<void> {
    event.preventDefault()
    if (draft === null) return
    const text = draft.trim()
    // What is no number goes as typed, and main's schema says what is wrong with it.
    const next = numeric && Number.isFinite(Number(text)) ? Number(text) : text
    if (await saving.run(() => send('settings.set', text ? { path, value: next } : { path }))) setDraft(null)
  }

  return (
    <Row
      title={title}
      detail={detail}
      actions={
        <form className="cluster" onSubmit={save}>
          {draft !== null && (
            <Button type="submit" variant="primary">
              Save
            </Button>
          )}
          <TextField
            label={title}
            hideLabel
            mono
            style={{ width: numeric ? 88 : 240 }}
            inputMode={numeric ? 'numeric' : 'url'}
            placeholder={placeholder}
            aria-invalid={saving.error !== null}
            value={draft ?? String(value ?? '')}
            onChange={edit}
            onKeyDown={(event) => event.key === 'Escape' && edit(null)}
          />
        </form>
      }
    >
      {saving.error && (
        <p className="field-error" role="alert">
          <Inert text={saving.error.replace(path.join('.'), title)} multiline />
        </p>
      )}
    </Row>
  )
}
