import type { Peer, Program } from '../../model/client.ts'
import { Failure, messageOf } from '../../model/failure.ts'
import type { Platform } from '../../model/platform.ts'
import type { Processes } from '../processes/processes.ts'
import { programBehind, type ReadProcess } from './program.ts'
import { readProcessDarwin } from './read-process-darwin.ts'
import { readProcessLinux } from './read-process-linux.ts'

/** Of any copy of the app, since a client keeps its relay across an update. */
const RELAY = '/dist/native/relay'

/** Throws `denied` unless the peer is a process of the user's that Drawbridge did not start. */
export function assertUsersOwn(peer: Peer, processes: Pick<Processes, 'ownerOf'>): void {
  if (peer.uid !== process.getuid?.())
    throw new Failure('denied', 'Only programs of the user who runs Drawbridge may connect.')
  // Otherwise an agent's command could connect under a paired client's name, and use its grants.
  if (processes.ownerOf(peer.pid) !== null) {
    throw new Failure('denied', 'A process that Drawbridge started cannot connect to it as a client.')
  }
}

/** The program behind a connection to one of the user's sockets. Throws `denied` for one that may not be a client. */
export async function identify(peer: Peer, processes: Processes, platform: Platform): Promise<Program> {
  assertUsersOwn(peer, processes)
  const read: ReadProcess =
    platform === 'darwin' ? (pid) => readProcessDarwin(pid, processes) : readProcessLinux
  try {
    return await programBehind(peer.pid, RELAY, read)
  } catch (error) {
    throw new Failure('denied', `Drawbridge cannot tell which program is connecting (${messageOf(error)}).`)
  }
}
