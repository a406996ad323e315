import { Ban } from 'lucide-react'
import { type ReactNode, useRef, useState } from 'react'
import type { AllowlistEntry, EntryView, Refusal } from '../../preload/contract/control.ts'
import { Button } from '../components/button.tsx'
import { shortenHome } from '../components/format.ts'
import { Inert } from '../components/inert.tsx'
import { Card, CardPart, List, Row, Section } from '../components/layout.tsx'
import { More } from '../components/more.tsx'
import { RelativeTime } from '../components/time.tsx'
import { useArmed } from '../requests/arming.ts'
import { act } from '../store/commands.ts'
import { useApp } from '../store/state.ts'
import { toast } from '../store/toasts.ts'
import { warningOf } from './entry.tsx'
import { LISTS } from './lists.ts'

const SHOWN = 4

function describe(entry: AllowlistEntry): string {
  if (entry.list !== 'folders') return `the ${LISTS[entry.list].noun} ${entry.value}`
  return `${entry.access === 'write' ? 'writing' : 'reading'} in ${entry.value}`
}

function isListed(entry: AllowlistEntry, allowlist: readonly EntryView[]): boolean {
  return allowlist.some((view) => JSON.stringify(view.entry) === JSON.stringify(entry))
}

function RefusalRow({ refusal, place }: { refusal: Refusal; place: number }): ReactNode {
  const { client, summary, text, reason, at } = refusal
  const entries = useApp(({ allowlist }) => refusal.entries.filter((entry) => !isListed(entry, allowlist)))
  const home = useApp((state) => state.app.home)
  const button = useRef<HTMLButtonElement>(null)
  // A client can push a new refusal in at the top just as the user clicks.
  const armed = useArmed(button, String(place))
  const rule = shortenHome(entries.map(describe).join(' and '), home)

  async function addRule(): Promise<void> {
    if (await act('allowlist.add', { entries: [...entries] })) toast(`The allowlist now has ${rule}`)
  }

  return (
    <Row
      icon={Ban}
      title={
        <>
          <Inert text={client.name} limit={60} /> wanted to <Inert text={summary} limit={240} />
          {text && (
            <p>
              <Inert text={text} mono limit={240} />
            </p>
          )}
        </>
      }
      detail={
        <>
          <p>
            <RelativeTime at={at} /> · <Inert text={reason} limit={240} />
          </p>
          {entries.length > 0 && <Inert text={`A rule would allow ${rule}`} />}
        </>
      }
      actions={
        entries.length > 0 && (
          <Button ref={button} size="small" disabled={!armed} onClick={addRule}>
            Make it a rule
          </Button>
        )
      }
    >
      {entries.length > 0 && warningOf(refusal)}
    </Row>
  )
}

export function Refusals(): ReactNode {
  const refusals = useApp((state) => state.refusals)
  const [limit, setLimit] = useState(SHOWN)
  return (
    <Section title="Recent refusals">
      <Card>
        {refusals.length === 0 ? (
          <CardPart>
            <p className="muted">Nothing has been refused since Drawbridge started.</p>
          </CardPart>
        ) : (
          <List label="Recent refusals">
            {refusals.slice(0, limit).map((refusal, index) => (
              <RefusalRow key={refusal.id} refusal={refusal} place={index} />
            ))}
          </List>
        )}
        <More count={refusals.length - limit} onClick={() => setLimit(refusals.length)} />
      </Card>
    </Section>
  )
}
