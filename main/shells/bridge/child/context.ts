import type { Signal } from '../../../lib/signal.ts'
import type { Connections } from './connections.ts'
import type { MainLink } from './main-link.ts'

/** What every listener in the child works with. */
export interface Context {
  main: MainLink
  connections: Connections
  version: string
  toolsChanged: Signal
  /** The lists of resources and prompts. */
  contentChanged: Signal
}
