import type { ReactNode } from 'react'
import { Inert } from '../components/inert.tsx'
import { Card, List, Row, Section } from '../components/layout.tsx'
import { TONE_ICONS } from '../components/states.tsx'
import { useApp } from '../store/state.ts'

/** The worst first. */
const STATES = {
  failed: { tone: 'failure', word: 'Failed' },
  warning: { tone: 'warning', word: 'Needs attention' },
  info: { tone: 'neutral', word: 'Optional' },
  ok: { tone: 'success', word: 'Works' },
} as const

export function HealthChecks(): ReactNode {
  const checks = useApp(({ checks }) =>
    Object.keys(STATES).flatMap((state) => checks.filter((check) => check.state === state)),
  )
  return (
    <Section
      title="Health"
      description={
        <>
          What works on this machine, as <code>drawbridge doctor</code> reports it.
        </>
      }
    >
      <Card>
        <List label="Health checks">
          {checks.map(({ id, title, state, detail, mend }) => (
            <Row
              key={id}
              icon={TONE_ICONS[STATES[state].tone]}
              tone={STATES[state].tone}
              title={title}
              detail={<Inert text={[detail, mend].filter(Boolean).join('\n')} multiline limit={1200} />}
              meta={STATES[state].word}
            />
          ))}
        </List>
      </Card>
    </Section>
  )
}
