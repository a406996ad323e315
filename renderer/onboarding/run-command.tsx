import type { ReactNode } from 'react'
import { spellCommand } from '../../preload/spell-command.ts'
import { CopyField } from '../components/copy.tsx'
import { useApp } from '../store/state.ts'

/** The command that starts `program` in the sandbox. It names Drawbridge by its path, which need not be on PATH. */
export function RunCommand({ program }: { program: string }): ReactNode {
  const cli = useApp((state) => state.app.cli)
  return <CopyField label="command" text={spellCommand([cli, 'run', '--', program])} />
}
