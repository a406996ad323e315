// Starts one command on a keeper, and joins it to its streams.

import type { Descriptors } from '../../lib/descriptors.ts'
import { settlesWithin } from './deadline.ts'
import type { Command, Keeper } from './keeper.ts'
import { APP_OWNER, type Child, type SpawnOrder } from './processes.ts'
import { Streams } from './streams.ts'
import { SPAWN } from './wire.ts'

const KILL_PATIENCE_MS = 5000

export async function startChild(
  system: Descriptors,
  keeper: Keeper,
  order: Omit<SpawnOrder, 'confinement' | 'label'>,
  wrapper?: readonly string[],
): Promise<{ child: Child; command: Command }> {
  const streams = new Streams(system, order)
  const command = await keeper
    .spawn(
      {
        argv: order.argv,
        folder: order.cwd,
        env: order.env ?? {},
        descriptors: streams.theirs,
        value: (order.terminal ? SPAWN.terminal : 0) | (order.owner === APP_OWNER ? SPAWN.despiteLatch : 0),
      },
      wrapper,
    )
    .catch((error) => {
      streams.discard()
      throw error
    })
  const pipes = streams.connect()

  const { promise: ended, resolve: markEnded } = Promise.withResolvers<void>()
  const end = (): void => {
    streams.finish()
    markEnded()
  }
  const exited = command.exited.then(({ exit, isAlone }) => {
    if (isAlone) end()
    else streams.drain()
    return exit
  })
  void command.ended.then(end)

  const kill = async (): Promise<boolean> => {
    // The kill switch aborts calls just before it stops everything. Yielding lets it do the killing,
    // so that its count is whole.
    await null
    command.kill()
    return settlesWithin(KILL_PATIENCE_MS, ended)
  }
  return { command, child: { pipes, exited, ended, signal: command.signal, kill } }
}
