import type { ReactNode } from 'react'
import { Button } from './button.tsx'

/** The last line of a card that leaves `count` rows out. */
export function More({ count, onClick }: { count: number; onClick(): void }): ReactNode {
  return (
    count > 0 && (
      <div className="more">
        <Button variant="ghost" size="small" onClick={onClick}>
          Show {count} more
        </Button>
      </div>
    )
  )
}
