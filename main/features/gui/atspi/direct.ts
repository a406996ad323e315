// A connection to an app that does not go through the bus.
//
// GTK 3 does a press inside the handler of its message. If the press opens a dialog and waits for the answer,
// the app reads nothing more from that connection until the dialog closes. So a step takes a connection of
// its own, and the bus stays free for reading the dialog.
import { once } from 'node:events'
import { connect } from 'node:net'
import { z } from 'zod'
import type { PeerOf } from '../../../core/clients/peer-of.ts'
import { Bus, orElse } from './bus.ts'
import { ROOT } from './windows.ts'

/** Null if the app offers none, as Qt and GTK 4 do not. */
export async function connectDirectly(bus: Bus, connection: string, peerOf: PeerOf): Promise<Bus | null> {
  const offered = await orElse(
    bus.call([connection, ROOT], 'Application.GetApplicationBusAddress', z.string()),
    '',
  )
  const path = /^unix:path=(\/[^,;]+)/.exec(offered)?.[1]
  if (!path) return null
  const pid = await bus.pidOf(connection)
  const socket = connect({ path })
  const isConnected = await once(socket, 'connect').then(
    () => true,
    () => false,
  )
  // The address is the app's claim, and could be another app's.
  if (isConnected && peerOf(socket)?.pid === pid) return new Bus(socket)
  socket.destroy()
  return null
}
