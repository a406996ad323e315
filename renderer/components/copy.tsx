import './code.css'
import { Check, Copy } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { act } from '../store/commands.ts'
import { IconButton } from './button.tsx'
import { Inert } from './inert.tsx'

const CONFIRMED_MS = 1500

interface CopyProps {
  /** Follows "Copy" in the button's name. */
  label: string
  text: string
}

export function CopyButton({ label, text }: CopyProps): ReactNode {
  const [copied, setCopied] = useState(false)

  async function copy(): Promise<void> {
    setCopied(await act('desktop.copy', { text }))
    setTimeout(() => setCopied(false), CONFIRMED_MS)
  }

  return (
    <IconButton icon={copied ? Check : Copy} label={copied ? 'Copied' : `Copy ${label}`} onClick={copy} />
  )
}

export function CopyField({ label, text }: CopyProps): ReactNode {
  return (
    <div className="copy-field">
      <div className="grow">
        <Inert text={text} mono multiline limit={4000} />
      </div>
      <CopyButton label={label} text={text} />
    </div>
  )
}
