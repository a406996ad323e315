import { type ReactNode, useId, useState } from 'react'
import { FormDialog } from '../components/dialog.tsx'
import { Select, TextArea, TextField } from '../components/fields.tsx'
import { Inert } from '../components/inert.tsx'
import { Callout } from '../components/states.tsx'
import { Checkbox } from '../components/toggles.tsx'
import { send, useQuery, useTask } from '../store/commands.ts'
import { useApp } from '../store/state.ts'
import styles from './agents.module.css'

const DEADLINES = [
  { value: '15', label: '15 minutes' },
  ...[1, 4, 8, 24].map((hours) => ({
    value: `${hours * 60}`,
    label: hours > 1 ? `${hours} hours` : '1 hour',
  })),
]
const WORKERS = [0, 1, 2, 4, 8].map((most) => ({ value: `${most}`, label: most ? `Up to ${most}` : 'None' }))

export function NewRunDialog({
  preselected,
  onClose,
}: {
  preselected: string
  onClose(id?: string): void
}): ReactNode {
  const agents = useApp((state) => state.agents)
  const allowed = useApp((state) => state.settings.allowlist.folders)
  const gitRules = useApp((state) => state.settings.allowlist.git)
  const foldersId = useId()
  const [name, setName] = useState(preselected)
  const agent = agents.find((each) => each.name === name) ?? agents[0]
  const [folder, setFolder] = useState(
    (allowed.find(({ access }) => access === 'write') ?? allowed[0])?.path ?? '',
  )
  const [prompt, setPrompt] = useState('')
  const [minutes, setMinutes] = useState('60')
  const [workers, setWorkers] = useState('4')
  const [worktree, setWorktree] = useState(false)
  const [readOnly, setReadOnly] = useState(false)
  // Until the user sets them, these follow the chosen agent.
  const [chosenInternet, setInternet] = useState<boolean>()
  const [typedPorts, setPorts] = useState<string>()
  const starting = useTask()
  const canReadToken = useQuery('agents.canReadToken', { agent: agent?.name ?? '' }, agents)
  if (!agent) return null

  const internet = chosenInternet ?? agent.internet
  const portsText = typedPorts ?? agent.ports.join(', ')
  const ports = portsText
    .split(/[\s,]+/)
    .filter(Boolean)
    .map(Number)
  const arePorts = ports.every((port) => Number.isInteger(port) && port >= 1 && port <= 65535)
  const scope = { worktree, readOnly, internet, ports, minutes: Number(minutes), workers: Number(workers) }
  const start = async (): Promise<void> =>
    onClose(await send('run.start', { agent: agent.name, folder, prompt, ...scope }))

  return (
    <FormDialog
      title="New run"
      onClose={() => onClose()}
      action="Start"
      error={starting.error}
      isReady={!starting.busy && prompt.trim() !== '' && folder.trim() !== '' && arePorts}
      onSubmit={() => starting.run(start)}
    >
      <div className={styles.pair}>
        <Select
          label="Agent"
          value={agent.name}
          options={agents.map((each) => ({ value: each.name, label: each.name }))}
          error={agent.problem}
          onChange={setName}
        />
        <TextField
          label="Folder"
          mono
          list={foldersId}
          hint={allowed.length === 0 && 'Add one on the Allowlist page first.'}
          value={folder}
          onChange={setFolder}
        />
        <datalist id={foldersId}>
          {allowed.map(({ path }) => (
            <option key={path} value={path} />
          ))}
        </datalist>
      </div>
      {canReadToken.value && (
        <Callout tone="warning">This agent uses your sign-in and can read its token.</Callout>
      )}
      {gitRules.length > 0 && (
        <p className="muted">
          Your rules for git hold for the run too: <Inert text={gitRules.join(', ')} />.
        </p>
      )}
      <TextArea label="Task" autoFocus rows={4} value={prompt} onChange={setPrompt} />
      <div className={styles.options}>
        <Checkbox label="Own git worktree" checked={worktree} onChange={setWorktree} />
        <Checkbox label="Read-only" checked={readOnly} onChange={setReadOnly} />
        <Checkbox label="Internet" checked={internet} onChange={setInternet} />
      </div>
      <div className={styles.pair}>
        <Select label="Deadline" value={minutes} options={DEADLINES} onChange={setMinutes} />
        <Select label="Workers" value={workers} options={WORKERS} onChange={setWorkers} />
      </div>
      <TextField
        label="Local ports"
        mono
        hint="The only ports of this machine that the run can reach, such as a local model's."
        error={arePorts ? null : 'Give numbers from 1 to 65535, with commas between them.'}
        value={portsText}
        onChange={setPorts}
      />
    </FormDialog>
  )
}
