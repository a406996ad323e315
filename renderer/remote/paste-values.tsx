// The third step: what to enter in each hosted client.
import { ClipboardPaste } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { CopyField } from '../components/copy.tsx'
import { Facts, Row } from '../components/layout.tsx'
import { Segmented } from '../components/toggles.tsx'
import { useApp } from '../store/state.ts'
import styles from './remote.module.css'

const GUIDES = {
  ChatGPT:
    'On ChatGPT’s Plugins page, choose + and then Add custom MCP server. If you have no such page, turn on Developer mode under Settings → Apps → Advanced settings, and choose Create app.',
  'claude.ai':
    'Under Customize → Connectors, choose + and then Add custom connector. On a Team or Enterprise plan, an owner must add it.',
  Other: 'Add a remote MCP server of the kind Streamable HTTP.',
}
type Guide = keyof typeof GUIDES
const OPTIONS = (Object.keys(GUIDES) as Guide[]).map((value) => ({ value, label: value }))

export function PasteValues(): ReactNode {
  const url = useApp((state) => state.remotePublicUrl)
  const [guide, setGuide] = useState<Guide>('ChatGPT')
  return (
    <Row
      icon={ClipboardPaste}
      title="3. Add it to the client"
      detail={!url && 'The values to paste appear here once there is a public address.'}
      actions={url && <Segmented label="Hosted client" value={guide} options={OPTIONS} onChange={setGuide} />}
    >
      {url && (
        <div className="stack">
          <ol className={styles.steps}>
            <li>{GUIDES[guide]}</li>
            <li>Enter the values below, then connect.</li>
            <li>
              Your browser shows a short code. Check that the request here shows the same, and authorize it.
            </li>
          </ol>
          <Facts
            rows={[
              ['Name', 'Drawbridge'],
              ['MCP server URL', <CopyField key="url" label="MCP server URL" text={url} />],
              ['Authentication', 'OAuth'],
              ['Client ID and secret', 'Leave them empty'],
            ]}
          />
        </div>
      )}
    </Row>
  )
}
