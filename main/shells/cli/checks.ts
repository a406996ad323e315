// The state of the app's files, as far as it shows from outside the app.
import { once } from 'node:events'
import { accessSync, constants, existsSync, statSync } from 'node:fs'
import { connect } from 'node:net'
import { Events } from '../../core/audit/database.ts'
import type { Paths } from '../../core/host/paths.ts'
import { errnoOf, Failure, messageOf } from '../../model/failure.ts'
import type { Check } from '../../model/health.ts'

export function checkAuditStore({ audit }: Paths): Check {
  const check = { id: 'audit', title: 'Audit log' }
  if (!existsSync(audit)) return { ...check, state: 'info', detail: 'There is none yet.' }
  try {
    // The app heeds the mode also when it is root.
    if (!(statSync(audit).mode & 0o200)) throw new Error('it is read-only')
    accessSync(audit, constants.W_OK)
    using events = Events.openToRead(audit)
    const detail = `Its last event is number ${events.last()?.id ?? 0}. \`drawbridge audit verify\` checks them all.`
    return { ...check, state: 'ok', detail }
  } catch (error) {
    const mend =
      'Make ~/.drawbridge/audit.db writable. If it is damaged, the app sets it aside and starts a new one.'
    return {
      ...check,
      state: 'failed',
      detail: `audit.db cannot be used: ${messageOf(error)}`,
      mend: error instanceof Failure ? undefined : mend,
    }
  }
}

export async function checkSocket({ socket: path, latch }: Paths): Promise<Check> {
  const check = { id: 'socket', title: 'Local clients' }
  const socket = connect(path)
  try {
    await once(socket, 'connect')
    const detail = existsSync(latch) ? 'They can connect, but Drawbridge is disabled.' : 'They can connect.'
    return { ...check, state: 'ok', detail }
  } catch (error) {
    if (errnoOf(error) === 'ENOENT' || errnoOf(error) === 'ECONNREFUSED')
      return { ...check, state: 'info', detail: 'Drawbridge is not running.', mend: 'Run `drawbridge`.' }
    return {
      ...check,
      state: 'failed',
      detail: `They cannot connect: ${messageOf(error)}`,
      mend: 'Remove the cause, then restart Drawbridge.',
    }
  } finally {
    socket.destroy()
  }
}
