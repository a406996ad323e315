import { Power } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Disabled } from '../../preload/contract/control.ts'
import { plural } from '../components/format.ts'
import { Inert } from '../components/inert.tsx'
import { Callout } from '../components/states.tsx'
import { RelativeTime } from '../components/time.tsx'

function Findings({ report }: { report: NonNullable<Disabled['report']> }): ReactNode {
  const { stopped, grants, requests, survivors, unconfined, unverified, leftOpen } = report
  return (
    <>
      <p>
        Ended {plural(stopped, 'process', 'processes')}, {plural(grants, 'grant')} and{' '}
        {plural(requests, 'request')}.{' '}
        {survivors.length === 0 &&
          !unverified &&
          `Checked afterwards: no process survived${leftOpen ? ', apart from desktop apps' : ''}.`}
      </p>
      {leftOpen && (
        <p>
          <strong>Left open, since you may have unsaved work there: </strong>
          <Inert text={leftOpen.join(', ')} limit={1000} />. Clients have no control, but what they set going
          there continues.
        </p>
      )}
      {unverified && (
        <p>
          <strong>The stop is not verified, so processes may still be running. </strong>
          <Inert text={unverified} limit={400} />
        </p>
      )}
      {survivors.length > 0 && (
        <p>
          <strong>Still running, so end {survivors.length === 1 ? 'it' : 'them'} yourself: </strong>
          <Inert
            text={survivors.map(({ name, pid }) => `${name} (PID ${pid})`).join(', ')}
            limit={4000}
            mono
          />
        </p>
      )}
      {unconfined.length > 0 && (
        <>
          <p>
            These ran unconfined. What they set going, such as containers or system services, may continue:
          </p>
          <ul className="stop-report-list">
            {[...new Set(unconfined)].map((label) => (
              <li key={label}>
                <Inert text={label} limit={200} mono />
              </li>
            ))}
          </ul>
        </>
      )}
    </>
  )
}

/** What the kill switch stopped and verified. */
export function StopReport({ disabled }: { disabled: Disabled }): ReactNode {
  const { by, at, report, isFromBeforeStart } = disabled
  const withoutReport = isFromBeforeStart
    ? 'If Drawbridge was running then, the audit log says what was stopped.'
    : 'Stopping processes and checking…'
  return (
    <Callout
      tone="failure"
      icon={Power}
      title={
        <>
          Disabled <RelativeTime at={at} /> by <Inert text={by} />
        </>
      }
    >
      {report ? <Findings report={report} /> : <p>Calls are refused. {withoutReport}</p>}
    </Callout>
  )
}
