import { ChevronDown, ChevronUp, ReceiptText } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { ReceiptView } from '../../preload/contract/servers.ts'
import { Button, IconButton } from '../components/button.tsx'
import { Code } from '../components/code.tsx'
import { plural } from '../components/format.ts'
import { Inert, Path } from '../components/inert.tsx'
import { Row } from '../components/layout.tsx'
import { RelativeTime } from '../components/time.tsx'
import { act } from '../store/commands.ts'

export function ReceiptRow({ receipt }: { receipt: ReceiptView }): ReactNode {
  const { id, name, workspace, digest, at, files } = receipt
  const [open, setOpen] = useState(false)
  const lines = [`${digest}  the declaration`, ...files.map(({ path, sha256 }) => `${sha256}  ${path}`)]
  return (
    <Row
      icon={ReceiptText}
      title={<Inert text={name} limit={100} />}
      detail={
        <>
          {workspace ? <Path path={workspace} /> : 'settings.json'}, {plural(files.length, 'file')} pinned
        </>
      }
      meta={<RelativeTime at={at} />}
      actions={
        <>
          <Button size="small" onClick={() => act('receipt.revoke', { id })}>
            Revoke
          </Button>
          <IconButton
            icon={open ? ChevronUp : ChevronDown}
            label={open ? 'Hide digests' : 'Show digests'}
            aria-expanded={open}
            onClick={() => setOpen(!open)}
          />
        </>
      }
    >
      {open && <Code label="SHA-256" text={lines.join('\n')} />}
    </Row>
  )
}
