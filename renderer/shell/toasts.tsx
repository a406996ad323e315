import { X } from 'lucide-react'
import type { ReactNode } from 'react'
import { Button, IconButton } from '../components/button.tsx'
import { Inert } from '../components/inert.tsx'
import { Callout } from '../components/states.tsx'
import { dismissToast, useToasts } from '../store/toasts.ts'

export function Toasts(): ReactNode {
  const toasts = useToasts((store) => store.toasts)
  return (
    <div className="toasts" aria-live="polite">
      {toasts.map(({ id, text, tone, action }) => (
        <Callout
          key={id}
          tone={tone}
          actions={
            <>
              {action && (
                <Button
                  size="small"
                  onClick={() => {
                    dismissToast(id)
                    action.run()
                  }}
                >
                  {action.label}
                </Button>
              )}
              <IconButton icon={X} label="Dismiss" onClick={() => dismissToast(id)} />
            </>
          }
        >
          <Inert text={text} multiline />
        </Callout>
      ))}
    </div>
  )
}
