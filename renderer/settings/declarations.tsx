// The two keys of settings.json that hold named JSON entries: servers and agents.
import { Pencil, Plus, Trash2 } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { plainText } from '../../preload/visible-text.ts'
import { Button, IconButton } from '../components/button.tsx'
import { Confirmation } from '../components/dialog.tsx'
import { TextArea, TextField } from '../components/fields.tsx'
import { Inert } from '../components/inert.tsx'
import { Card, CardPart, List, Row, Section } from '../components/layout.tsx'
import { act, send, useTask } from '../store/commands.ts'
import { useApp } from '../store/state.ts'

interface DeclarationsProps {
  setting: 'mcpServers' | 'agents'
  title: string
  noun: string
  description: string
  /** What a new entry starts as. */
  template: unknown
}

/** Leaves out `env` and `headers`, which may hold secrets. */
function summarize(entry: unknown): string {
  const { command, args, url } = Object(entry) as Record<string, unknown>
  return [command, args, url]
    .flat()
    .filter((word) => typeof word === 'string')
    .join(' ')
}

function Editor({
  setting,
  noun,
  template,
  existing,
  onClose,
}: DeclarationsProps & { existing: string | null; onClose(): void }): ReactNode {
  const entries = useApp((state) => state.settings[setting])
  const [name, setName] = useState(existing ?? '')
  const [json, setJson] = useState(JSON.stringify(existing === null ? template : entries[existing], null, 2))
  const saving = useTask()

  async function save(): Promise<void> {
    const key = existing ?? name.trim()
    if (!key) throw new Error(`Give the ${noun} a name.`)
    if (existing === null && Object.hasOwn(entries, key)) throw new Error(`The name ${key} is taken.`)
    await send('settings.set', { path: [setting, key], value: JSON.parse(json) })
  }

  return (
    <Confirmation
      title={`${existing === null ? 'Add' : 'Edit'} ${noun}`}
      action="Save"
      onConfirm={() => saving.run(save)}
      onClose={onClose}
    >
      <TextField label="Name" autoFocus disabled={existing !== null} value={name} onChange={setName} />
      <TextArea label="Entry, as JSON" mono rows={8} value={json} error={saving.error} onChange={setJson} />
    </Confirmation>
  )
}

export function Declarations(props: DeclarationsProps): ReactNode {
  const { setting, title, noun, description } = props
  const entries = Object.entries(useApp((state) => state.settings[setting]))
  const [editing, setEditing] = useState<{ name: string | null } | null>(null)
  const [removing, setRemoving] = useState<string | null>(null)
  return (
    <Section
      title={title}
      description={description}
      actions={
        <Button size="small" icon={Plus} onClick={() => setEditing({ name: null })}>
          Add {noun}
        </Button>
      }
    >
      <Card>
        {entries.length === 0 ? (
          <CardPart>
            <p className="muted">None in settings.json.</p>
          </CardPart>
        ) : (
          <List label={title}>
            {entries.map(([name, entry]) => (
              <Row
                key={name}
                title={<Inert text={name} />}
                detail={<Inert text={summarize(entry)} mono truncate />}
                actions={
                  <>
                    <IconButton
                      icon={Pencil}
                      label={`Edit ${plainText(name)}`}
                      onClick={() => setEditing({ name })}
                    />
                    <IconButton
                      icon={Trash2}
                      label={`Remove ${plainText(name)}`}
                      onClick={() => setRemoving(name)}
                    />
                  </>
                }
              />
            ))}
          </List>
        )}
      </Card>
      {editing && <Editor {...props} existing={editing.name} onClose={() => setEditing(null)} />}
      {removing !== null && (
        <Confirmation
          title={`Remove ${plainText(removing)}?`}
          action={`Remove ${noun}`}
          onConfirm={() => act('settings.set', { path: [setting, removing] })}
          onClose={() => setRemoving(null)}
        >
          Its entry is deleted from settings.json.
        </Confirmation>
      )}
    </Section>
  )
}
