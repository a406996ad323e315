import { type ReactNode, type SubmitEvent, useState } from 'react'
import type { TextList } from '../../preload/contract/control.ts'
import { Badge } from '../components/badge.tsx'
import { Button } from '../components/button.tsx'
import { TextField } from '../components/fields.tsx'
import { Inert } from '../components/inert.tsx'
import { Card, List, Row, Section } from '../components/layout.tsx'
import { send, useTask } from '../store/commands.ts'
import { useApp } from '../store/state.ts'
import { LastUse, RemoveButton, warningOf } from './entry.tsx'
import { LISTS } from './lists.ts'

export function TextListSection({ list, children }: { list: TextList; children?: ReactNode }): ReactNode {
  const { title, noun, description, example, lenient } = LISTS[list]
  const views = useApp((state) => state.allowlist.filter(({ entry }) => entry.list === list))
  const strict = useApp((state) => state.settings.strictApprovals)
  const [value, setValue] = useState('')
  const adding = useTask()

  async function add(event: SubmitEvent): Promise<void> {
    event.preventDefault()
    if (await adding.run(() => send('allowlist.add', { entries: [{ list, value }] }))) setValue('')
  }

  return (
    <Section
      title={title}
      description={description}
      actions={lenient && strict && <Badge>Unused while Strict</Badge>}
    >
      <Card>
        {views.length > 0 && (
          <List label={title}>
            {views.map((view) => (
              <Row
                key={view.entry.value}
                title={<Inert text={view.entry.value} mono />}
                // These two lists decide no call, so they have no last use.
                meta={list !== 'env' && list !== 'redirectUris' && <LastUse at={view.lastUsedAt} />}
                actions={<RemoveButton view={view} />}
              >
                {warningOf(view)}
              </Row>
            ))}
          </List>
        )}
        <form className="card-part form-line" onSubmit={add}>
          <TextField
            label={`New ${noun}`}
            hideLabel
            mono
            className="grow"
            placeholder={`e.g. ${example}`}
            value={value}
            error={adding.error}
            onChange={(text) => {
              setValue(text)
              adding.clear()
            }}
          />
          <Button type="submit" aria-label={`Add ${noun}`} disabled={!value.trim()}>
            Add
          </Button>
        </form>
        {children}
      </Card>
    </Section>
  )
}
