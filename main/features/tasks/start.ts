// The tool that asks for a task, and the window's commands for live and kept tasks.
import type { Needs } from '../../core/needs.ts'
import { canBeGranted } from '../../core/permissions/folder-grant.ts'
import { describeLine } from '../../core/permissions/permissions.ts'
import { realFolder } from '../../core/settings/folders.ts'
import { Failure } from '../../model/failure.ts'
import { titleOfTask } from '../../model/task.ts'
import { requestAccess } from './request-access.ts'

type Parts = Needs<
  | 'paths'
  | 'places'
  | 'tools'
  | 'view'
  | 'grants'
  | 'clients'
  | 'policies'
  | 'keptTasks'
  | 'gate'
  | 'settings'
  | 'taskFolders'
>

export function startTasks(core: Parts): void {
  const { view, grants, clients, policies, keptTasks, gate, settings, taskFolders } = core

  core.tools.set('tasks', [requestAccess(core)])
  view.handle('task.end', ({ id }, by) => void grants.revokeAll(by, ({ task }) => task?.id === id))

  view.slice(
    'keptTasks',
    () =>
      keptTasks.list().map(({ id, folder, clientId, task }) => ({
        id,
        folder,
        clientId,
        for: task.for,
        minutes: task.minutes,
        lines: task.lines.map((line) => describeLine(line, core.paths.home)),
      })),
    [keptTasks.changed],
  )
  view.handle('task.startKept', ({ id, clientId }, by) => {
    const kept = keptTasks.list().find((one) => one.id === id)
    if (!kept) throw new Failure('not_found', 'That task is no longer kept.')
    if ('program' in kept.task.for)
      throw new Failure('invalid_input', 'This task starts when you use drawbridge run in its folder.')
    const client = clients.list().find((one) => one.id === clientId)
    if (!client) throw new Failure('not_found', 'That client is not paired.')
    const ownsFolder = kept.ownsFolder && client.origin.kind !== 'run' && !canBeGranted(kept.folder, settings)
    if (
      realFolder(kept.folder) !== kept.folder ||
      !(ownsFolder || canBeGranted(kept.folder, policies.of(client)))
    )
      throw new Failure('conflict', `${kept.folder} is no longer a writable allowed folder for this client.`)
    gate.startTask(client, { asked: kept.task, allowed: kept.task, ownsFolder }, by)
  })
  view.plan('task.forget', ({ id }) => {
    const kept = keptTasks.list().find((one) => one.id === id)
    if (!kept) return null
    const summary = `Forget the task "${titleOfTask(kept.task)}" for ${kept.folder}`
    return { summary, run: () => keptTasks.forget(id) }
  })

  const hasEnded = (path: string): boolean =>
    !taskFolders.open().includes(path) && !canBeGranted(path, settings)
  view.slice('endedTaskFolders', () => taskFolders.remembered.filter(hasEnded), [
    taskFolders.changed,
    settings.changed,
  ])
  view.plan('task.trustFolder', ({ path }) =>
    taskFolders.remembered.includes(path)
      ? { summary: `Trust the programs in ${path} again`, run: () => taskFolders.forget(path) }
      : null,
  )
}
