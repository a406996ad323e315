import { type ReactNode, useState } from 'react'
import { Confirmation } from '../components/dialog.tsx'
import { TextArea } from '../components/fields.tsx'
import { Path } from '../components/inert.tsx'
import { send, useTask } from '../store/commands.ts'

export function HideDialog({
  path,
  patterns,
  onClose,
}: {
  path: string
  patterns: readonly string[]
  onClose(): void
}): ReactNode {
  const [text, setText] = useState(patterns.join('\n'))
  const saving = useTask()
  const lines = text.split('\n').filter((line) => line.trim())
  return (
    <Confirmation
      title="Hide files"
      action="Save"
      onConfirm={() => saving.run(() => send('allowlist.hide', { path, patterns: lines }))}
      onClose={onClose}
    >
      <p>
        Files in <Path path={path} /> that match are hidden from the file tools and from confined commands.
      </p>
      <TextArea
        label="Patterns, one on each line"
        mono
        autoFocus
        rows={5}
        hint="As in .gitignore: a pattern without a slash matches a name at any depth."
        placeholder={'.env\n*.pem\nsecrets/**'}
        value={text}
        error={saving.error}
        onChange={setText}
      />
    </Confirmation>
  )
}
