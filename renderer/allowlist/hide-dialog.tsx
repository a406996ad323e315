import { type ReactNode, useState } from 'react'
import { Confirmation } from '../components/dialog.tsx'
import { TextArea } from '../components/fields.tsx'
import { Path } from '../components/inert.tsx'
import { send, useQuery, useTask } from '../store/commands.ts'
import { warningOf } from './entry.tsx'
import { HideMatches } from './hide-matches.tsx'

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
  const lines = text
    .split('\n')
    .map((line) => line.trim())
    .filter(Boolean)
  const { value: preview, error } = useQuery('allowlist.previewHide', { path, patterns: lines })
  // Only a difference that is on the screen, for these very patterns, can be confirmed.
  const isCurrent = preview?.patterns.map(({ pattern }) => pattern).join('\n') === lines.join('\n')
  const confirmsReading = isCurrent && Boolean(preview?.revealed)
  return (
    <Confirmation
      title="Hide files"
      action={confirmsReading ? 'Save and confirm' : 'Save'}
      onConfirm={() => saving.run(() => send('allowlist.hide', { path, patterns: lines, confirmsReading }))}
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
        hint="As in .gitignore: a pattern without a slash matches a name at any depth, and a later !pattern makes an exception."
        placeholder={'.env\n*.pem\nsecrets/**'}
        value={text}
        error={saving.error}
        onChange={setText}
      />
      {preview && <HideMatches preview={preview} />}
      {warningOf({ warning: error })}
    </Confirmation>
  )
}
