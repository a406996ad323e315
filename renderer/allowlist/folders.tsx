import { EyeOff, Folder, FolderOpen, FolderPen } from 'lucide-react'
import { type ReactNode, type SubmitEvent, useState } from 'react'
import type { EntryView } from '../../preload/contract/control.ts'
import { plainText } from '../../preload/visible-text.ts'
import { Button, IconButton } from '../components/button.tsx'
import { Select, TextField } from '../components/fields.tsx'
import { Inert, Path } from '../components/inert.tsx'
import { Card, List, Row, Section } from '../components/layout.tsx'
import { Empty } from '../components/states.tsx'
import { Segmented } from '../components/toggles.tsx'
import { act, send, useTask } from '../store/commands.ts'
import { useApp } from '../store/state.ts'
import { LastUse, RemoveButton, warningOf } from './entry.tsx'
import { HideDialog } from './hide-dialog.tsx'

const ACCESS = [
  { value: 'read', label: 'Read' },
  { value: 'write', label: 'Write' },
] as const
type Access = (typeof ACCESS)[number]['value']

function FolderRow({ view, access }: { view: EntryView; access: Access }): ReactNode {
  const [hiding, setHiding] = useState(false)
  const { value } = view.entry
  return (
    <>
      <Row
        icon={access === 'write' ? FolderPen : Folder}
        tone={access === 'write' ? 'info' : 'neutral'}
        title={<Path path={value} />}
        detail={
          <>
            <LastUse at={view.lastUsedAt} />
            {view.hide.length > 0 && <Inert text={` · hides ${view.hide.join(', ')}`} />}
          </>
        }
        actions={
          <>
            <Segmented
              label={`Access to ${plainText(value)}`}
              value={access}
              options={ACCESS}
              onChange={(next) =>
                act('allowlist.add', { entries: [{ list: 'folders', value, access: next }] })
              }
            />
            <IconButton
              icon={EyeOff}
              label={`Hide files in ${plainText(value)}`}
              onClick={() => setHiding(true)}
            />
            <RemoveButton view={view} />
          </>
        }
      >
        {warningOf(view)}
      </Row>
      {hiding && <HideDialog path={value} patterns={view.hide} onClose={() => setHiding(false)} />}
    </>
  )
}

function AddFolder(): ReactNode {
  const [path, setPath] = useState('')
  const [access, setAccess] = useState<Access>('write')
  const adding = useTask()
  const add = (value: string): Promise<void> =>
    send('allowlist.add', { entries: [{ list: 'folders', value, access }] })

  async function addTyped(event: SubmitEvent): Promise<void> {
    event.preventDefault()
    if (await adding.run(() => add(path.trim()))) setPath('')
  }

  async function addChosen(): Promise<void> {
    const chosen = await send('desktop.chooseFolder')
    if (chosen) await add(chosen)
  }

  return (
    <form className="card-part form-line" onSubmit={addTyped}>
      <TextField
        label="New folder"
        hideLabel
        mono
        className="grow"
        placeholder="e.g. ~/code/project"
        value={path}
        error={adding.error}
        onChange={(text) => {
          setPath(text)
          adding.clear()
        }}
      />
      <Select label="Its access" hideLabel value={access} options={ACCESS} onChange={setAccess} />
      <Button type="submit" aria-label="Add folder" disabled={!path.trim()}>
        Add
      </Button>
      <Button icon={FolderOpen} onClick={() => adding.run(addChosen)}>
        Choose…
      </Button>
    </form>
  )
}

export function Folders(): ReactNode {
  const views = useApp((state) => state.allowlist.filter(({ entry }) => entry.list === 'folders'))
  return (
    <Section
      title="Folders"
      description="Where clients may work. Removing a folder stops the processes that hold it."
    >
      <Card>
        {views.length === 0 ? (
          <Empty icon={Folder} title="No folder yet">
            Until you add one, a client has to ask for every file.
          </Empty>
        ) : (
          <List label="Folders">
            {views.map(
              (view) =>
                'access' in view.entry && (
                  <FolderRow key={view.entry.value} view={view} access={view.entry.access} />
                ),
            )}
          </List>
        )}
        <AddFolder />
      </Card>
    </Section>
  )
}
