import { createContext, type ReactNode, use } from 'react'
import { Button } from '../components/button.tsx'

/** Whether an undo is under way, or the list does not show its outcome yet. */
export const IsUndoing = createContext(false)

export function UndoButton({ onUndo, children }: { onUndo(): void; children: string }): ReactNode {
  return (
    // The next row moves up under the pointer, where the second click of a double click would undo it too.
    <Button
      size="small"
      variant="ghost"
      disabled={use(IsUndoing)}
      onClick={({ detail }) => detail <= 1 && onUndo()}
    >
      {children}
    </Button>
  )
}
