import { Folder } from 'lucide-react'
import type { ReactNode } from 'react'
import { Button } from '../components/button.tsx'
import { shortenHome } from '../components/format.ts'
import { Inert } from '../components/inert.tsx'
import { Card, List, Row, Section } from '../components/layout.tsx'
import { act } from '../store/commands.ts'
import { useApp } from '../store/state.ts'

const TITLE = 'Folders of ended tasks'

export function EndedFolders(): ReactNode {
  const folders = useApp((state) => state.endedTaskFolders)
  const home = useApp((state) => state.app.home)
  if (folders.length === 0) return null
  return (
    <Section
      title={TITLE}
      description="These tasks' access has ended. What their clients wrote is still there, so Drawbridge runs no credential command from these folders and keeps them off its own PATH. Review a folder under Changes before you trust it again."
    >
      <Card>
        <List label={TITLE}>
          {folders.map((path) => (
            <Row
              key={path}
              icon={Folder}
              title={<Inert text={shortenHome(path, home)} limit={300} />}
              actions={
                <Button size="small" variant="ghost" onClick={() => act('task.trustFolder', { path })}>
                  Trust again
                </Button>
              }
            />
          ))}
        </List>
      </Card>
    </Section>
  )
}
