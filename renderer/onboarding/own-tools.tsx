// The label on a client that has a shell or file tools of its own, and the ways out.
import { Bot, ShieldAlert, ShieldCheck } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { ClientView } from '../../preload/contract/control.ts'
import { openNewRun } from '../agents/route.ts'
import { Badge } from '../components/badge.tsx'
import { Button } from '../components/button.tsx'
import { CopyField } from '../components/copy.tsx'
import { Dialog } from '../components/dialog.tsx'
import { useApp } from '../store/state.ts'
import styles from './onboarding.module.css'
import { OWN_TOOLS, type OwnTools } from './own-tools-advice.ts'
import { RunCommand } from './run-command.tsx'

function ConfinedRun({ name, run }: OwnTools): ReactNode {
  const isInstalled = useApp((state) => state.agents.some((agent) => agent.name === run?.agent))
  return (
    <>
      <h3>Or let Drawbridge start it</h3>
      {run ? (
        <p>
          As an agent run, {name} keeps its tools, but works confined to one folder, and the kill switch stops
          it.
          {!isInstalled && run.adapter && (
            <>
              {' '}
              This needs <code>{run.adapter}</code> on your PATH.
            </>
          )}
        </p>
      ) : (
        <p>
          An editor cannot be started as an agent run. Claude Code, Codex, opencode and other ACP agents can:
          they work confined to one folder, and the kill switch stops them.
        </p>
      )}
      <div>
        <Button icon={Bot} onClick={() => openNewRun(run?.agent)}>
          Start a confined agent run…
        </Button>
      </div>
    </>
  )
}

export function OwnToolsLabel({ tools }: { tools: OwnTools }): ReactNode {
  const [isOpen, setOpen] = useState(false)
  return (
    <>
      <button type="button" className={styles.label} aria-haspopup="dialog" onClick={() => setOpen(true)}>
        <ShieldAlert aria-hidden />
        Own tools not covered
      </button>
      {isOpen && (
        <Dialog title={`${tools.name} has tools of its own`} onClose={() => setOpen(false)} wide>
          <p>
            Its own shell and file tools do not pass through Drawbridge. You are not asked about them here,
            they are not in the audit log, and the kill switch does not stop them.
          </p>
          {tools.run && (
            <>
              <h3>Cover them</h3>
              <p>
                Start it like this in your project’s folder. It runs in your terminal as always, but inside
                the sandbox.
              </p>
              <RunCommand program={tools.run.agent} />
            </>
          )}
          <h3>{tools.run ? 'Or turn them off' : 'Turn them off'}</h3>
          <p>{tools.how}</p>
          {tools.snippet && <CopyField label="setting" text={tools.snippet} />}
          <ConfinedRun {...tools} />
        </Dialog>
      )}
    </>
  )
}

/** On a paired client's card. */
export function ClientOwnTools({ client }: { client: ClientView }): ReactNode {
  if (client.origin.kind === 'run') {
    return (
      <div className="cluster">
        <Badge tone="success" icon={ShieldCheck}>
          Own tools covered
        </Badge>
        <span className="small muted">They run in the sandbox, and the kill switch stops them.</span>
      </div>
    )
  }
  const tools = Object.values(OWN_TOOLS).find(({ claims }) => claims.test(client.name))
  if (!tools || client.origin.kind === 'browser') return null
  return (
    <div className="cluster">
      <OwnToolsLabel tools={tools} />
      <span className="small muted">Its own shell bypasses Drawbridge. Click to see what you can do.</span>
    </div>
  )
}
