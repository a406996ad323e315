// What a server offers, what it has printed, and what it can reach.
import { type ReactNode, useState } from 'react'
import type { ServerDetails, ServerView } from '../../preload/contract/servers.ts'
import { Button } from '../components/button.tsx'
import { Inert, Path } from '../components/inert.tsx'
import { Facts } from '../components/layout.tsx'
import { useScrolledToEnd } from '../components/scrolled-to-end.ts'
import { ErrorState, Loading } from '../components/states.tsx'
import { RelativeTime } from '../components/time.tsx'
import { Segmented } from '../components/toggles.tsx'
import { act, useQuery } from '../store/commands.ts'
import { useApp } from '../store/state.ts'
import styles from './servers.module.css'
import { ToolList } from './tool-list.tsx'

const TABS = [
  { value: 'tools', label: 'Tools' },
  { value: 'log', label: 'Output' },
  { value: 'access', label: 'Access' },
] as const

export function Details({ server }: { server: ServerView }): ReactNode {
  const [tab, setTab] = useState<(typeof TABS)[number]['value']>('cause' in server.state ? 'log' : 'tools')
  const rules = useApp((state) => state.settings.allowlist.serverTools.join())
  const { value, error, reload } = useQuery(
    'server.details',
    { id: server.id },
    `${server.revision} ${rules}`,
  )
  if (error) return <ErrorState message={error} onRetry={reload} />
  if (!value) return <Loading />
  return (
    <div className="stack">
      <div>
        <Segmented label="Details" value={tab} options={TABS} onChange={setTab} />
      </div>
      {tab === 'tools' && <ToolList id={server.id} tools={value.tools} />}
      {tab === 'log' && <Output text={value.log} />}
      {tab === 'access' && <Access server={server} details={value} />}
    </div>
  )
}

function Output({ text }: { text: string }): ReactNode {
  const scrolling = useScrolledToEnd(text)
  if (!text) return <p className="small muted">It has written nothing to stderr.</p>
  return (
    <div
      {...scrolling}
      className={styles.box}
      role="log"
      aria-label="Output"
      aria-live="off"
      // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and the keyboard must reach that
      tabIndex={0}
    >
      <Inert text={text} mono multiline limit={text.length} />
    </div>
  )
}

function Access({ server, details }: { server: ServerView; details: ServerDetails }): ReactNode {
  const { id, file, workspace, isUnconfined, secrets } = server
  const receipt = useApp((state) => state.receipts.find((each) => each.id === id))
  const folders = details.folders?.map(({ path, access }) => (
    <div key={path}>
      <Path path={path} /> ({access})
    </div>
  ))
  const rows: [string, ReactNode][] = [
    ['Declared in', <Path key="file" path={file} />],
    [
      'Receipt',
      receipt ? (
        <>
          Given <RelativeTime at={receipt.at} />
          {['asking', 'denied'].includes(server.state.kind) && ', for an earlier version'}
        </>
      ) : workspace ? (
        'None'
      ) : (
        'Not needed, unless one of its files in a writable folder changes'
      ),
    ],
  ]
  if (isUnconfined) rows.push(['Folders', 'All of yours: it is not confined'])
  else if (folders) rows.push(['Folders', folders.length > 0 ? folders : 'None'])
  if (details.reads.length > 0)
    rows.push([
      'Also reads',
      details.reads.map((path) => (
        <div key={path}>
          <Path path={path} />
        </div>
      )),
    ])
  if (details.unpinned.length > 0)
    rows.push(['Cannot be pinned', <Inert key="unpinned" text={details.unpinned.join('\n')} multiline />])
  for (const { name } of secrets.filter(({ isSet }) => isSet)) {
    rows.push([
      'Secret',
      <div key={name} className="cluster">
        <span className="mono">{name}</span>
        <Button size="small" onClick={() => act('server.forgetSecret', { id, name })}>
          Forget
        </Button>
      </div>,
    ])
  }
  return <Facts rows={rows} />
}
