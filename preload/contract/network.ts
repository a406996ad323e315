import { z } from 'zod'
import { formatBytes } from '../../main/model/bytes.ts'
import { networkOf } from '../../main/model/client.ts'
import type { HostGroup } from '../../main/model/registries.ts'
import { command } from './command.ts'

export type { HostGroup }
export { formatBytes, networkOf }

/** The open connections of one command to one host and port. */
export interface LiveHost {
  id: string
  ownerName: string
  /** As in `example.com:443`. */
  target: string
  command: string | null
  connections: number
  openedAt: number
  sent: number
  received: number
}

export interface NetworkState {
  liveHosts: readonly LiveHost[]
  network: {
    /** Whether new pairings and runs have their connections decided by host. */
    byHost: boolean
    isOfferDismissed: boolean
    groups: readonly HostGroup[]
  }
}

export const networkCommands = {
  /** For the paired clients, and for new pairings and runs. */
  'network.switchToHosts': command('tightens', z.undefined()),
  'network.dismissOffer': command('reads', z.undefined()),
}
