// Starts cloudflared with nothing secret in its argv or environment.
import { randomUUID } from 'node:crypto'
import { closeSync, openSync, unlinkSync, writeSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { APP_OWNER, type Child, type Processes } from '../../../core/processes/processes.ts'

export interface TunnelOrder {
  port: number
  /** Null for a quick tunnel. */
  token: string | null
}

/** A file that has no name by the time that it holds anything. */
function namelessFile(content: string): number {
  const path = join(tmpdir(), randomUUID())
  const descriptor = openSync(path, 'wx+', 0o600)
  unlinkSync(path)
  // Writing at a position leaves the offset at 0, which matters where /dev/fd duplicates a descriptor.
  writeSync(descriptor, content, 0)
  return descriptor
}

/** Its log is descriptor 2. As one of the app's helpers, it is never a program that an agent has left on PATH. */
export async function startCloudflared(
  processes: Pick<Processes, 'spawn'>,
  { port, token }: TunnelOrder,
): Promise<Child> {
  const argv = ['cloudflared', 'tunnel', '--no-autoupdate', '--config', '/dev/fd/3']
  const files: number[] = []
  try {
    files.push(namelessFile(`url: http://127.0.0.1:${port}\nmetrics: 127.0.0.1:0\n`))
    if (token !== null) {
      files.push(namelessFile(token))
      argv.push('run', '--token-file', '/dev/fd/4')
    }
    return await processes.spawn({
      owner: APP_OWNER,
      confinement: null,
      argv,
      cwd: '/',
      stdio: ['ignore', 'ignore', 'pipe', ...files],
      label: 'the tunnel',
    })
  } finally {
    for (const file of files) closeSync(file)
  }
}
