// A sign-in's request: what to check, then what the client gets.
import { type ReactNode, useState } from 'react'
import type { ConsentAnswer, ConsentForm as Form, Target } from '../../preload/contract/remote.ts'
import { Badge, type Tone } from '../components/badge.tsx'
import { Select } from '../components/fields.tsx'
import { plural, shortenHome } from '../components/format.ts'
import { Inert } from '../components/inert.tsx'
import { Facts } from '../components/layout.tsx'
import { Callout } from '../components/states.tsx'
import type { RequestFormProps } from '../shell/page.ts'
import { useApp } from '../store/state.ts'
import styles from './remote.module.css'

const TONES: Record<Target['standing'], Tone> = {
  known: 'success',
  allowlisted: 'success',
  local: 'info',
  unknown: 'warning',
}
const REACHES = [
  { value: 'offline', label: 'Confined, no network' },
  { value: 'confined', label: 'Confined' },
  { value: 'full', label: 'Full access' },
] as const
const DURATIONS = [1, 4, 8, 24].map((hours) => ({ value: String(hours), label: plural(hours, 'hour') }))

interface Chosen {
  reach: (typeof REACHES)[number]['value']
  /** Empty for no grant. */
  path: string
  hours: string
}

function answerOf({ reach, path, hours }: Chosen): ConsentAnswer {
  return {
    access: reach === 'full' ? 'full' : 'confined',
    network: reach !== 'offline',
    ...(path && { folder: { path, hours: Number(hours) } }),
  }
}

function TargetText({ target: { uri, host } }: { target: Target }): ReactNode {
  const start = uri.startsWith(host) ? 0 : uri.indexOf('//') + 2
  return (
    <span className={styles.target}>
      {uri.slice(0, start)}
      <strong>{host}</strong>
      {uri.slice(start + host.length)}
    </span>
  )
}

export function ConsentForm({ request, onChange }: RequestFormProps): ReactNode {
  const { code, name, document, target, warnings, from } = request.form as Form
  const home = useApp((state) => state.app.home)
  const folders = useApp((state) =>
    state.settings.allowlist.folders.filter(({ access }) => access === 'write'),
  )
  const hasNamesake = useApp((state) =>
    state.clients.some((client) => client.origin.kind === 'remote' && client.name === name),
  )
  const [chosen, setChosen] = useState<Chosen>({ reach: 'confined', path: '', hours: '4' })

  function choose(change: Partial<Chosen>): void {
    setChosen({ ...chosen, ...change })
    onChange(answerOf({ ...chosen, ...change }))
  }

  const facts = {
    Name: (
      <>
        <Inert text={name} /> <span className="muted">(its own claim)</span>
      </>
    ),
    'Described at': document && <Inert text={document} mono />,
    'Returns to': <TargetText target={target} />,
    'That target is': <Badge tone={TONES[target.standing]}>{target.verdict}</Badge>,
    'Asked from': from && <Inert text={from} mono />,
  }
  return (
    <div className="stack">
      <p className={styles.code}>
        <span className="visually-hidden">Code </span>
        {code}{' '}
      </p>
      <Facts rows={Object.entries(facts).filter(([, value]) => value)} />
      {warnings.length > 0 && (
        <Callout tone="warning">
          {warnings.map((warning) => (
            <p key={warning} className={styles.warning}>
              <Inert text={warning} />
            </p>
          ))}
        </Callout>
      )}
      {hasNamesake && (
        <Callout>
          A remote client of this name exists already. This adds another, and the earlier one keeps its access
          until you forget it on the Clients page.
        </Callout>
      )}
      <Select label="Access" value={chosen.reach} options={REACHES} onChange={(reach) => choose({ reach })} />
      {chosen.reach === 'full' && (
        <Callout tone="warning">
          Its commands can do whatever you can: read your keys, change any file, and alter Drawbridge itself.
        </Callout>
      )}
      {folders.length > 0 && (
        <Select
          label="Folder grant, for working away from the desk"
          value={chosen.path}
          options={[
            { value: '', label: 'None' },
            ...folders.map(({ path }) => ({ value: path, label: shortenHome(path, home) })),
          ]}
          onChange={(path) => choose({ path })}
        />
      )}
      {chosen.path && (
        <Select
          label="Duration"
          hint="For this long it writes and runs confined commands there without asking."
          value={chosen.hours}
          options={DURATIONS}
          onChange={(hours) => choose({ hours })}
        />
      )}
    </div>
  )
}
