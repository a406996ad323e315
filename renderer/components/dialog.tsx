import './dialog.css'
import { X } from 'lucide-react'
import { type ReactNode, useEffect, useId, useRef, useState } from 'react'
import { createPortal } from 'react-dom'
import { Button, IconButton } from './button.tsx'
import { Inert } from './inert.tsx'
import { Callout } from './states.tsx'

export interface DialogProps {
  title: ReactNode
  onClose(): void
  /** Buttons, the main one last. */
  actions?: ReactNode
  wide?: boolean
  children: ReactNode
}

/**
 * Open for as long as it is rendered. It covers the page and nothing else: `showModal` would also
 * put the kill switch and the requests out of reach.
 */
export function Dialog({ title, onClose, actions, wide, children }: DialogProps): ReactNode {
  const titleId = useId()
  const dialog = useRef<HTMLDialogElement>(null)
  const [opener] = useState(document.activeElement as HTMLElement | null)

  useEffect(() => {
    const page = document.getElementById('page') as HTMLElement
    page.inert = true
    if (!dialog.current?.contains(document.activeElement)) dialog.current?.focus()
    return () => {
      page.inert = document.querySelector('dialog') !== null
      opener?.focus()
    }
  }, [opener])

  return createPortal(
    <div className="dialog-scrim">
      <dialog
        open
        ref={dialog}
        tabIndex={-1}
        className="dialog"
        data-wide={wide || undefined}
        aria-labelledby={titleId}
        onKeyDown={(event) => {
          if (event.key !== 'Escape') return
          event.stopPropagation()
          onClose()
        }}
      >
        <div className="dialog-head">
          <h2 id={titleId}>{title}</h2>
          <IconButton icon={X} label="Close" onClick={onClose} />
        </div>
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and the keyboard must reach that */}
        <div className="dialog-body stack" tabIndex={0}>
          {children}
        </div>
        {actions && <div className="dialog-actions">{actions}</div>}
      </dialog>
    </div>,
    document.querySelector('main') as HTMLElement,
  )
}

/** Asks before a step that is hard to take back. It stays open if `onConfirm` gives false. */
export function Confirmation({
  action,
  onConfirm,
  children,
  ...dialog
}: Pick<DialogProps, 'title' | 'onClose' | 'children'> & {
  action: string
  onConfirm(): Promise<boolean>
}): ReactNode {
  return (
    <Dialog
      {...dialog}
      actions={
        <>
          <Button onClick={dialog.onClose}>Cancel</Button>
          <Button variant="primary" onClick={async () => (await onConfirm()) && dialog.onClose()}>
            {action}
          </Button>
        </>
      }
    >
      {children}
    </Dialog>
  )
}

/** In a small window, a form's end is out of sight while its button is not. */
export function reveal(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: 'nearest' })
}

/** Enter submits it, as the main button does. */
export function FormDialog({
  action,
  isReady,
  error,
  onSubmit,
  otherAction,
  children,
  ...dialog
}: Omit<DialogProps, 'actions'> & {
  action: string
  isReady: boolean
  error: string | null
  onSubmit(): unknown
  /** A button between Cancel and the main one. */
  otherAction?: ReactNode
}): ReactNode {
  const formId = useId()
  return (
    <Dialog
      {...dialog}
      actions={
        <>
          <Button onClick={dialog.onClose}>Cancel</Button>
          {otherAction}
          <Button variant="primary" type="submit" form={formId} disabled={!isReady}>
            {action}
          </Button>
        </>
      }
    >
      <form
        id={formId}
        className="stack"
        onSubmit={(event) => {
          event.preventDefault()
          onSubmit()
        }}
      >
        {children}
        {error && (
          <div role="alert" ref={reveal}>
            <Callout tone="failure">
              <Inert text={error} multiline />
            </Callout>
          </div>
        )}
      </form>
    </Dialog>
  )
}
