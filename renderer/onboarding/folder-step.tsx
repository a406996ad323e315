import { FolderOpen } from 'lucide-react'
import { type ReactNode, type SubmitEvent, useState } from 'react'
import { warningOf } from '../allowlist/entry.tsx'
import { Button } from '../components/button.tsx'
import { TextField } from '../components/fields.tsx'
import { Path } from '../components/inert.tsx'
import { send, useTask } from '../store/commands.ts'
import { navigate } from '../store/route.ts'
import { useApp } from '../store/state.ts'

export function ChosenFolders({ paths: [first = '', ...others] }: { paths: readonly string[] }): ReactNode {
  const warning = useApp(
    ({ allowlist }) => allowlist.find(({ entry }) => entry.value === first)?.warning ?? null,
  )
  return (
    <div className="stack">
      <div className="cluster">
        <Path path={first} />
        {others.length > 0 && <span className="muted">and {others.length} more</span>}
        <Button size="small" variant="ghost" onClick={() => navigate('allowlist')}>
          Change
        </Button>
      </div>
      {warningOf({ warning })}
    </div>
  )
}

export function FolderForm(): ReactNode {
  const [path, setPath] = useState('')
  const adding = useTask()
  const add = (value: string): Promise<void> =>
    send('allowlist.add', { entries: [{ list: 'folders', value, access: 'write' }] })

  async function choose(): Promise<void> {
    const chosen = await send('desktop.chooseFolder')
    if (chosen) await add(chosen)
  }

  function submit(event: SubmitEvent): void {
    event.preventDefault()
    void adding.run(() => add(path.trim()))
  }

  return (
    <form className="form-line" onSubmit={submit}>
      <Button variant="primary" icon={FolderOpen} onClick={() => adding.run(choose)}>
        Choose a folder…
      </Button>
      <TextField
        label="Path of a project"
        hideLabel
        mono
        className="grow"
        placeholder="or type it: ~/code/project"
        value={path}
        error={adding.error}
        onChange={(text) => {
          setPath(text)
          adding.clear()
        }}
      />
      <Button type="submit" disabled={!path.trim()}>
        Use it
      </Button>
    </form>
  )
}
