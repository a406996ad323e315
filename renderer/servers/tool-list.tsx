// A server's tools, each with its switch, for all clients or for one.
import { type ReactNode, useState } from 'react'
import type { HostedToolView } from '../../preload/contract/servers.ts'
import { Badge } from '../components/badge.tsx'
import { Button } from '../components/button.tsx'
import { Select } from '../components/fields.tsx'
import { plural } from '../components/format.ts'
import { Inert } from '../components/inert.tsx'
import { Switch } from '../components/toggles.tsx'
import { act } from '../store/commands.ts'
import { useApp } from '../store/state.ts'
import styles from './servers.module.css'

export function ToolList({ id, tools }: { id: string; tools: readonly HostedToolView[] }): ReactNode {
  const clients = useApp((state) => state.clients).filter(({ origin }) => origin.kind !== 'browser')
  // The choices for a run that has ended are kept for its resumption, and are not shown meanwhile.
  const off = useApp((state) => state.toolChoices.off).filter(
    ({ server, clientId }) =>
      server === id && (clientId === null || clients.some((each) => each.id === clientId)),
  )
  const [chosen, setChosen] = useState('')
  if (tools.length === 0) return <p className="small muted">It offers no tools now.</p>
  const clientId = clients.find((client) => client.id === chosen)?.id ?? null
  const offFor = (name: string): (string | null)[] =>
    off.filter(({ tool }) => tool === name).map((each) => each.clientId)
  const entries = tools.flatMap(({ ownName, readOnlyRule, isAllowed }) =>
    readOnlyRule && !isAllowed && !offFor(ownName).includes(null)
      ? [{ list: 'serverTools', value: readOnlyRule } as const]
      : [],
  )

  return (
    <>
      <div className="cluster">
        <Select
          label="Whose tools the switches turn off"
          hideLabel
          value={clientId ?? ''}
          options={[
            { value: '', label: 'For all clients' },
            ...clients.map((client) => ({ value: client.id, label: `For ${client.name}` })),
          ]}
          onChange={setChosen}
        />
        {entries.length > 0 && (
          <Button size="small" onClick={() => act('allowlist.add', { entries })}>
            Allow {plural(entries.length, 'read-only tool')}
          </Button>
        )}
      </div>
      {entries.length > 0 && (
        <p className="small muted">
          Read-only is the server’s own claim. Each tool then runs without asking, for every client, until its
          definition changes.
        </p>
      )}
      <ul className={`${styles.box} ${styles.tools}`} aria-label="Tools">
        {tools.map(({ name, ownName, description, isHeld, readOnlyRule, isAllowed }) => {
          const whom = offFor(ownName)
          const isOffForAll = whom.includes(null)
          return (
            <li key={name} className={styles.tool}>
              <Switch
                label={name}
                hideLabel
                checked={!isOffForAll && !whom.includes(clientId)}
                disabled={isOffForAll && clientId !== null}
                onChange={(on) => act('server.turnTool', { id, tool: ownName, clientId, on })}
              />
              <div>
                <div className="cluster">
                  <span className="mono">{name}</span>
                  {isHeld && <Badge tone="warning">Held for review</Badge>}
                  {readOnlyRule && <Badge>Read-only</Badge>}
                  {isAllowed && !isHeld && !isOffForAll && <Badge tone="success">Runs without asking</Badge>}
                  {whom.length > 0 && (
                    <Badge>Off for {isOffForAll ? 'all clients' : plural(whom.length, 'client')}</Badge>
                  )}
                </div>
                <div className="small muted">
                  <Inert text={description.replace(/\s+/g, ' ')} />
                </div>
              </div>
            </li>
          )
        })}
      </ul>
    </>
  )
}
