// Main's side of the Agents page. Only what arrives here speaks as the user.
import { isAbsolute } from 'node:path'
import { expandHome, folderOf } from '../../core/host/paths.ts'
import { realFolder } from '../../core/settings/folders.ts'
import { Failure } from '../../model/failure.ts'
import type { Attached } from './attached.ts'
import { missingProgram } from './catalog.ts'
import type { Run } from './run.ts'
import { stoppedBy } from './runs.ts'
import type { ToolParts } from './tools.ts'

const USER = { kind: 'user' } as const

export function serveAgentsPage({ core, store, runs, catalog }: ToolParts, attached: Attached): void {
  const { view, audit, settings, killSwitch, paths } = core

  function find(id: string): Run {
    const run = store.get(id)
    if (!run) throw new Failure('not_found', 'That run is gone.')
    return run
  }

  /** Stored before it is done, and refused if it cannot be. */
  function intend(summary: string, run?: Run, detail?: Record<string, unknown>): void {
    killSwitch.assertEnabled()
    audit.record({ kind: 'user', client: run?.client, summary, detail })
  }

  view.slice(
    'agents',
    () =>
      catalog.agents.map((agent) => {
        const { name, internet, ports, executable } = agent
        return { name, internet, ports, problem: executable ? null : missingProgram(agent) }
      }),
    [catalog.changed],
  )
  view.slice(
    'runs',
    () =>
      store.list().map(({ record, state, channel, alarm, revision }) => ({
        ...record,
        state,
        channel,
        alarm,
        revision,
      })),
    [store.changed],
  )

  view.handle('agents.refresh', () => catalog.refresh())
  view.handle('run.transcript', ({ id, after }) => {
    const { transcript } = find(id)
    return { entries: transcript.since(after), revision: transcript.revision }
  })
  view.handle('run.start', async (input) => {
    const { agent, folder, prompt, worktree, ...wanted } = input
    const typed = expandHome(folder.trim(), paths.home)
    const cwd = isAbsolute(typed) ? realFolder(typed) : null
    if (!cwd)
      throw new Failure('not_found', `${folder} is not a folder. Give a path that starts with / or ~/.`)
    if (!folderOf(cwd, settings.folders))
      throw new Failure('denied', `${folder} is outside the allowed folders. Add it to the allowlist first.`)
    intend(`Started the agent ${agent} in ${cwd}`, undefined, input)
    const order = {
      agent,
      cwd,
      starter: USER,
      folders: settings.folders,
      wanted,
      worktree,
      opening: { prompt },
    }
    return (await runs.start(order)).id
  })
  view.handle('run.send', async ({ id, text }) => {
    const run = find(id)
    intend(`Sent a message to ${id}`, run, { message: text })
    return { delivered: await run.send(USER, text), alarm: run.alarm }
  })
  view.handle('run.interrupt', async ({ id }) => {
    await find(id).interrupt()
    audit.note({ kind: 'user', client: find(id).client, summary: `Interrupted ${id}` })
  })
  view.handle('run.stop', async ({ id }) => {
    await runs.stop(find(id), stoppedBy(USER))
    audit.note({ kind: 'user', client: find(id).client, summary: `Stopped ${id}` })
  })
  view.handle('run.resume', ({ id }) => {
    intend(`Resumed ${id}`, find(id))
    return runs.resume(find(id))
  })
  view.handle('run.remove', async ({ id }) => {
    const run = find(id)
    if (run.record.setup.kind === 'attached') await attached.remove(run)
    else {
      await runs.stop(run, stoppedBy(USER))
      for (const each of [...runs.startedBy(id), run]) store.remove(each)
    }
    audit.note({ kind: 'user', client: run.client, summary: `Removed ${id}` })
  })
  view.handle('run.attach', async ({ port, password }) => {
    intend(`Attached the opencode server on port ${port}`)
    return (await attached.attach(port, password)).id
  })
  view.handle('run.reattach', ({ id, password }) => {
    const run = find(id)
    if (!attached.list().includes(run)) throw new Failure('invalid_input', 'That is not an attached server.')
    intend(`Reconnected ${id}`, run)
    return attached.connect(run, password)
  })
  view.handle('run.protect', async ({ id }) => {
    intend(`Asked for a protected restart of ${id}`, find(id))
    return (await attached.protect(find(id), runs, catalog)).id
  })
}
