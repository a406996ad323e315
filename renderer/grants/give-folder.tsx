import { type ReactNode, useState } from 'react'
import { NOT_COVERED } from '../../preload/contract/timeline.ts'
import { Button } from '../components/button.tsx'
import { Select } from '../components/fields.tsx'
import { plural, shortenHome } from '../components/format.ts'
import { Card, Section } from '../components/layout.tsx'
import { act } from '../store/commands.ts'
import { useApp } from '../store/state.ts'

const DURATIONS = [1, 4, 8, 24].map((hours) => ({ value: String(hours), label: plural(hours, 'hour') }))

export function GiveFolder(): ReactNode {
  const clients = useApp((state) => state.clients.filter(({ origin }) => origin.kind !== 'browser'))
  const folders = useApp((state) =>
    state.settings.allowlist.folders.filter(({ access }) => access === 'write'),
  )
  const home = useApp((state) => state.app.home)
  const disabled = useApp((state) => state.disabled !== null)
  const [chosen, choose] = useState({ clientId: '', path: '', hours: '4' })
  const client = clients.find(({ id }) => id === chosen.clientId) ?? clients[0]
  const folder = folders.find(({ path }) => path === chosen.path) ?? folders[0]

  return (
    <Section
      title="Grant a folder ahead of time"
      description={`The client writes and runs confined commands there without asking. Those commands can write nowhere else. ${NOT_COVERED}`}
    >
      <Card padded>
        {client && folder ? (
          <div className="form-line">
            <Select
              label="Client"
              hideLabel
              className="grow"
              value={client.id}
              options={clients.map(({ id, name }) => ({ value: id, label: name }))}
              onChange={(clientId) => choose({ ...chosen, clientId })}
            />
            <Select
              label="Folder"
              hideLabel
              className="grow"
              value={folder.path}
              options={folders.map(({ path }) => ({ value: path, label: shortenHome(path, home) }))}
              onChange={(path) => choose({ ...chosen, path })}
            />
            <Select
              label="Duration"
              hideLabel
              value={chosen.hours}
              options={DURATIONS}
              onChange={(hours) => choose({ ...chosen, hours })}
            />
            <Button
              variant="primary"
              disabled={disabled}
              onClick={() =>
                act('grant.giveFolder', {
                  clientId: client.id,
                  path: folder.path,
                  hours: Number(chosen.hours),
                })
              }
            >
              Give grant
            </Button>
          </div>
        ) : (
          <p className="muted">
            {client ? 'This needs a writable folder on the allowlist.' : 'This needs a paired client.'}
          </p>
        )}
      </Card>
    </Section>
  )
}
