import type { ReactNode } from 'react'
import { Button } from '../components/button.tsx'
import { Code } from '../components/code.tsx'
import { CopyButton } from '../components/copy.tsx'
import { Card, CardPart, Row, Section } from '../components/layout.tsx'
import { TONE_ICONS } from '../components/states.tsx'
import { RelativeTime } from '../components/time.tsx'
import { act } from '../store/commands.ts'
import { useApp } from '../store/state.ts'

export function SelfTest(): ReactNode {
  const { isRunning, last } = useApp((state) => state.selfTest)
  const isDisabled = useApp((state) => state.disabled !== null)
  const tone = last ? (last.hasPassed ? 'success' : 'failure') : 'neutral'
  return (
    <Section
      title="Self-test"
      description="Tries ordinary work and the guards on files and processes in the real sandbox, after every install or update."
    >
      <Card>
        <Row
          icon={TONE_ICONS[tone]}
          tone={tone}
          title={last ? (last.hasPassed ? 'Passed' : 'Failed') : 'No result yet'}
          detail={last?.summary}
          meta={isRunning ? 'Running…' : last && <RelativeTime at={last.at} />}
          actions={
            <>
              {last && <CopyButton label="the report" text={last.report} />}
              <Button size="small" disabled={isRunning || isDisabled} onClick={() => act('selfTest.run')}>
                {last ? 'Run again' : 'Run now'}
              </Button>
            </>
          }
        />
        {last && (
          <CardPart>
            <details open={!last.hasPassed}>
              <summary>The report, which holds nothing private</summary>
              <Code text={last.report} maxHeight={480} />
            </details>
          </CardPart>
        )}
      </Card>
    </Section>
  )
}
