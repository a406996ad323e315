// Each sandbox gets a socket that no other sandbox can reach, so a connection says whose it is. Main only accepts
// connections, and reads nothing from them.
import { once } from 'node:events'
import { closeSync, mkdtempSync, openSync, rmSync, symlinkSync } from 'node:fs'
import { createServer, type Socket } from 'node:net'
import { join } from 'node:path'
import type { Attachment } from '../../core/confinement/attachments.ts'
import type { Paths } from '../../core/host/paths.ts'
import { logged } from '../../lib/diagnostics.ts'

const FOLDER_INSIDE = '/run/sandbox/broker'
const HELPER_INSIDE = '/run/sandbox/git-helper'

export function helperOf(paths: Paths): string {
  return join(paths.native, 'git-helper')
}

export function shellQuoted(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`
}

/** @param parent Holds every sandbox's folder, by its real path. */
export async function openChannel(
  paths: Paths,
  parent: string,
  accept: (socket: Socket) => void,
): Promise<Attachment> {
  const folder = mkdtempSync(`${parent}/`)
  const canMount = paths.platform === 'linux'
  const [inside, helper] = canMount ? [FOLDER_INSIDE, HELPER_INSIDE] : [folder, helperOf(paths)]
  for (const role of ['ssh', 'ssh-keygen', 'gpg']) symlinkSync(helper, join(folder, role))

  // A socket's path may have only about 100 bytes, so on Linux it goes by way of the open folder.
  const opened = openSync(folder, 'r')
  const server = createServer({ pauseOnConnect: true }, accept)
  const close = (): void => {
    server.close()
    closeSync(opened)
    rmSync(folder, { recursive: true, force: true })
  }
  server.listen(join(canMount ? `/proc/self/fd/${opened}` : folder, 'socket')).unref()
  // Commands still run without the socket, and git's helper then says that it cannot reach the broker.
  await once(server, 'listening').catch(logged("Opening the broker's socket"))
  server.on('error', logged("Accepting on the broker's socket"))

  const settings = [`gpg.program=${inside}/gpg`, `gpg.ssh.program=${inside}/ssh-keygen`]
  return {
    mounts: [
      { source: folder, target: inside, access: 'read' },
      ...(canMount ? [{ source: helperOf(paths), target: helper, access: 'read' } as const] : []),
    ],
    // Go and npm set GIT_SSH_COMMAND themselves unless it is set, and it would overrule `core.sshCommand`.
    env: {
      GIT_SSH_COMMAND: shellQuoted(`${inside}/ssh`),
      GIT_CONFIG_PARAMETERS: settings.map(shellQuoted).join(' '),
    },
    close,
  }
}
