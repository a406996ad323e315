// Main's side of the Agents page. Only what arrives here speaks as the user.

import { isAbsolute } from 'node:path'
import { expandHome, folderOf } from '../../core/host/paths.ts'
import { realFolder } from '../../core/settings/folders.ts'
import type { Change } from '../../core/window/view.ts'
import { Failure } from '../../model/failure.ts'
import type { Attached } from './attached.ts'
import { missingProgram } from './catalog.ts'
import type { Run } from './run.ts'
import { stoppedBy } from './runs.ts'
import { scopeFor } from './scope.ts'
import type { ToolParts } from './tools.ts'

const USER = { kind: 'user' } as const

export function serveAgentsPage({ core, store, runs, catalog }: ToolParts, attached: Attached): void {
  const { view, settings, paths } = core

  function find(id: string): Run {
    const run = store.get(id)
    if (!run) throw new Failure('not_found', 'That run is gone.')
    return run
  }

  function changeTo<T>(id: string, verb: string, act: (run: Run) => T | Promise<T>): Change<T> {
    const run = find(id)
    return { summary: `${verb} ${id}`, client: run.client, run: () => act(run) }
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
  view.handle('agents.canReadToken', ({ agent: name }) => {
    const agent = catalog.agents.find((each) => each.name === name)
    // The answer is the same for every allowed folder, so one that holds no agent's files stands in for them.
    return !!agent && catalog.canReadToken(agent, paths.cache, scopeFor({}, agent, runs.ceilingOf(undefined)))
  })
  view.handle('run.transcript', ({ id, after }) => {
    const { transcript } = find(id)
    return { entries: transcript.since(after), revision: transcript.revision }
  })
  view.plan('run.start', (input) => {
    const { agent, folder, prompt, worktree, ...wanted } = input
    const typed = expandHome(folder.trim(), paths.home)
    const cwd = isAbsolute(typed) ? realFolder(typed) : null
    if (!cwd)
      throw new Failure('not_found', `${folder} is not a folder. Give a path that starts with / or ~/.`)
    if (!folderOf(cwd, settings.folders))
      throw new Failure('denied', `${folder} is outside the allowed folders. Add it to the allowlist first.`)
    const order = {
      agent,
      cwd,
      starter: USER,
      folders: settings.folders,
      wanted,
      worktree,
      opening: { prompt },
    }
    return {
      summary: `Started the agent ${agent} in ${cwd}`,
      detail: input,
      run: async () => (await runs.start(order)).id,
    }
  })
  view.plan('run.send', ({ id, text }) => ({
    ...changeTo(id, 'Sent a message to', async (run) => ({
      delivered: await run.send(USER, text),
      alarm: run.alarm,
    })),
    detail: { message: text },
  }))
  view.plan('run.interrupt', ({ id }) => changeTo(id, 'Interrupted', (run) => run.interrupt()))
  view.plan('run.stop', ({ id }) =>
    changeTo(id, 'Stopped', async (run) => void (await runs.stop(run, stoppedBy(USER)))),
  )
  view.plan('run.resume', ({ id }) => changeTo(id, 'Resumed', (run) => runs.resume(run)))
  view.plan('run.remove', ({ id }) =>
    changeTo(id, 'Removed', async (run) => {
      if (run.record.setup.kind === 'attached') return attached.remove(run)
      await runs.stop(run, stoppedBy(USER))
      for (const each of [...runs.startedBy(id), run]) store.remove(each)
    }),
  )
  view.plan('run.attach', ({ port, password }) => ({
    summary: `Attached the opencode server on port ${port}`,
    run: async () => (await attached.attach(port, password)).id,
  }))
  view.plan('run.reattach', ({ id, password }) => {
    if (!attached.list().includes(find(id)))
      throw new Failure('invalid_input', 'That is not an attached server.')
    return changeTo(id, 'Reconnected', (run) => attached.connect(run, password))
  })
  view.plan('run.protect', ({ id }) =>
    changeTo(
      id,
      'Asked for a protected restart of',
      async (run) => (await attached.protect(run, runs, catalog)).id,
    ),
  )
}
