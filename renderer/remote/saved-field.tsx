import { type ComponentProps, type ReactNode, type SubmitEvent, useState } from 'react'
import { Button } from '../components/button.tsx'
import { TextField } from '../components/fields.tsx'
import { useTask } from '../store/commands.ts'

type Props = Pick<ComponentProps<typeof TextField>, 'label' | 'placeholder' | 'type'> & {
  /** What it shows while nothing is being typed. */
  saved?: string
  action: string
  onSave(text: string): Promise<unknown>
}

/** A text that is sent on request, never half typed. */
export function SavedField({ saved = '', action, onSave, ...field }: Props): ReactNode {
  const [draft, setDraft] = useState<string | null>(null)
  const saving = useTask()

  async function save(event: SubmitEvent): Promise<void> {
    event.preventDefault()
    if (draft !== null && (await saving.run(() => onSave(draft.trim())))) setDraft(null)
  }

  return (
    <form className="form-line" onSubmit={save}>
      <TextField
        {...field}
        hideLabel
        mono
        className="grow"
        value={draft ?? saved}
        error={saving.error?.replace(/^http\.\w+/, field.label)}
        onChange={setDraft}
      />
      <Button type="submit" disabled={draft === null || saving.busy}>
        {action}
      </Button>
    </form>
  )
}
