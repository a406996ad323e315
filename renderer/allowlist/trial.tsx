// Puts a made-up call to the real gate, which runs and records nothing.
import { CircleCheck, CircleHelp, CircleX } from 'lucide-react'
import { type ReactNode, type SubmitEvent, useState } from 'react'
import { Button } from '../components/button.tsx'
import { Select, TextField } from '../components/fields.tsx'
import { Inert } from '../components/inert.tsx'
import { Card, Section } from '../components/layout.tsx'
import { Callout } from '../components/states.tsx'
import { useQuery, useTask } from '../store/commands.ts'
import { useApp } from '../store/state.ts'
import { type Call, KINDS, type Kind, type KindName } from './trial-kinds.ts'

const VERDICTS = {
  allow: { tone: 'success', icon: CircleCheck, title: 'It would run' },
  ask: { tone: 'warning', icon: CircleHelp, title: 'It would ask you' },
  deny: { tone: 'neutral', icon: CircleX, title: 'It would be refused' },
} as const

function Verdict({ call }: { call: Call }): ReactNode {
  const policy = useApp(({ settings, grants, clients, disabled }) => [settings, grants, clients, disabled])
  const { value, error } = useQuery('allowlist.try', call, policy)
  if (error) {
    return (
      <Callout {...VERDICTS.deny} title="The call would fail">
        <Inert text={error} multiline />
      </Callout>
    )
  }
  return (
    value && (
      <Callout {...VERDICTS[value.verdict]}>
        <Inert text={value.rule} />
      </Callout>
    )
  )
}

export function TrialSection(): ReactNode {
  const clients = useApp((state) => state.clients.filter(({ origin }) => origin.kind !== 'browser'))
  const [form, setForm] = useState({ clientId: '', kind: 'command' as KindName, text: '', extra: '' })
  const [call, setCall] = useState<Call | null>(null)
  const trying = useTask()
  const kind: Kind = KINDS[form.kind]
  const clientId = clients.find(({ id }) => id === form.clientId)?.id

  function change(changes: Partial<typeof form>): void {
    setForm({ ...form, ...changes })
    setCall(null)
    trying.clear()
  }

  function submit(event: SubmitEvent): void {
    event.preventDefault()
    void trying.run(async () => setCall({ ...kind.call(form.text.trim(), form.extra.trim()), clientId }))
  }

  return (
    <Section
      title="What would happen if…"
      description="Asks the real gate. Nothing runs, and nothing is recorded."
    >
      <Card>
        <form className="card-part stack" onSubmit={submit}>
          <div className="cluster">
            <Select
              label="Client"
              hideLabel
              value={clientId ?? ''}
              options={[
                { value: '', label: 'A new client' },
                ...clients.map(({ id, name }) => ({ value: id, label: name })),
              ]}
              onChange={(id) => change({ clientId: id })}
            />
            asked to
            <Select
              label="Kind of call"
              hideLabel
              value={form.kind}
              options={Object.entries(KINDS).map(([value, { label }]) => ({
                value: value as KindName,
                label,
              }))}
              onChange={(name) => change({ kind: name, extra: '' })}
            />
          </div>
          <div className="form-line">
            <TextField
              label={`${kind.field} to try`}
              hideLabel
              mono
              className="grow"
              placeholder={`e.g. ${kind.example}`}
              value={form.text}
              onChange={(text) => change({ text })}
            />
            {kind.extra && (
              <TextField
                label={kind.extra}
                hideLabel
                mono
                placeholder={`${kind.extra} (optional)`}
                value={form.extra}
                error={trying.error}
                onChange={(extra) => change({ extra })}
              />
            )}
            <Button type="submit" disabled={!form.text.trim()}>
              Try it
            </Button>
          </div>
          {call && (
            <div role="status">
              <Verdict call={call} />
            </div>
          )}
        </form>
      </Card>
    </Section>
  )
}
