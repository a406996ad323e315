import { type LucideIcon, Power, Shield, ShieldAlert, ShieldCheck } from 'lucide-react'
import type { ReactNode } from 'react'
import type { State } from '../../preload/contract/contract.ts'
import type { Tone } from '../components/badge.tsx'
import { plural } from '../components/format.ts'
import { Card } from '../components/layout.tsx'
import { focusFirstRequest } from '../requests/dock.tsx'
import { navigate } from '../store/route.ts'
import { useApp } from '../store/state.ts'
import styles from './state-card.module.css'

function standingOf({ disabled, settings, clients }: State): {
  icon: LucideIcon
  tone: Tone
  title: string
  text: string
} {
  if (disabled) {
    return {
      icon: Power,
      tone: 'failure',
      title: 'Everything is off',
      text: 'No client can do anything through Drawbridge, also after a restart, until you turn it back on.',
    }
  }
  if (settings.strictApprovals) {
    return {
      icon: ShieldCheck,
      tone: 'success',
      title: 'Clients ask before they act',
      text: 'They read your allowed folders freely. A write or a command waits for you, unless a grant or a rule covers it.',
    }
  }
  const full = clients.filter((client) => client.access === 'full').length
  if (full > 0) {
    return {
      icon: ShieldAlert,
      tone: 'warning',
      title: `${plural(full, 'client')} can do whatever you can`,
      text: 'Strict is off, so a client with full access runs any command without asking.',
    }
  }
  return {
    icon: Shield,
    tone: 'info',
    title: 'Clients work freely in allowed folders',
    text: 'Strict is off: writes and confined commands there do not ask, and neither do connections to public hosts or your servers’ tools.',
  }
}

function Figure({
  value,
  of,
  label,
  onClick,
}: {
  value: number
  of?: number
  label: string
  onClick(): void
}): ReactNode {
  return (
    <button type="button" className={styles.figure} onClick={onClick}>
      <span className="small muted">{label}</span>
      <span className="numeric">
        <strong>{value}</strong>
        {of ? <span className="muted"> of {of}</span> : null}
      </span>
    </button>
  )
}

/** What clients may do right now, in a sentence and four figures. */
export function StateCard(): ReactNode {
  const { icon: Icon, tone, title, text } = useApp(standingOf)
  const counts = useApp(({ clients, requests, grants, settings }) => ({
    paired: clients.length,
    connected: clients.filter((client) => client.connected).length,
    waiting: requests.length,
    grants: grants.length,
    folders: settings.allowlist.folders.length,
  }))
  return (
    <Card className={styles.card}>
      <div className={styles.standing} data-tone={tone}>
        <span className={styles.emblem}>
          <Icon aria-hidden />
        </span>
        <div className="grow">
          <h2>{title}</h2>
          <p className="muted">{text}</p>
        </div>
      </div>
      <div className={styles.figures}>
        <Figure
          label="Connected"
          value={counts.connected}
          of={counts.paired}
          onClick={() => navigate('clients')}
        />
        <Figure label="Waiting" value={counts.waiting} onClick={focusFirstRequest} />
        <Figure label="Grants" value={counts.grants} onClick={() => navigate('grants')} />
        <Figure label="Folders" value={counts.folders} onClick={() => navigate('allowlist')} />
      </div>
    </Card>
  )
}
