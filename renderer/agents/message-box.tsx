import type { ReactNode } from 'react'
import type { RunView } from '../../preload/contract/agents.ts'
import { Button } from '../components/button.tsx'
import { TextArea } from '../components/fields.tsx'
import { CardPart } from '../components/layout.tsx'
import { act, send, useTask } from '../store/commands.ts'
import { useDraft } from '../store/drafts.ts'

export function MessageBox({ run: { id, state } }: { run: RunView }): ReactNode {
  const [text, setText] = useDraft(`message ${id}`)
  const sending = useTask()
  const canSend = text.trim() !== '' && !sending.busy

  async function submit(): Promise<void> {
    if (!canSend || !(await sending.run(() => send('run.send', { id, text })))) return
    // What was typed meanwhile stays.
    setText((now) => (now.startsWith(text) ? now.slice(text.length) : now))
  }

  return (
    <CardPart>
      <TextArea
        label="Message"
        hideLabel
        rows={2}
        placeholder="Write to this agent, as yourself"
        value={text}
        error={sending.error}
        onChange={setText}
        onKeyDown={(event) => {
          if (event.key !== 'Enter' || event.shiftKey || event.nativeEvent.isComposing) return
          event.preventDefault()
          void submit()
        }}
      />
      <div className="cluster">
        <span className="grow small muted">
          {state === 'idle'
            ? 'Enter sends. Shift+Enter starts a new line.'
            : 'A message waits until the agent is idle.'}
        </span>
        {(state === 'working' || state === 'asking') && (
          <Button size="small" onClick={() => void act('run.interrupt', { id })}>
            Interrupt
          </Button>
        )}
        <Button size="small" variant="primary" disabled={!canSend} onClick={() => void submit()}>
          Send
        </Button>
      </div>
    </CardPart>
  )
}
