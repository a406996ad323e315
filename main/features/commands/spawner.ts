// Starts commands so that each can tell what became of its connections.
import type { RunningCommands } from '../../core/connections/running-commands.ts'
import type { Child, Processes, SpawnOrder } from '../../core/processes/processes.ts'

export interface CommandChild extends Child {
  /** Which of its connections failed or still wait, and what to do about that. */
  networkNote?(): string | null
}

export interface Spawner {
  spawn(order: SpawnOrder): Promise<CommandChild>
}

export function followingConnections(processes: Processes, commands: RunningCommands): Spawner {
  return {
    async spawn(order) {
      if (!order.confinement) return processes.spawn(order)
      const { note, end } = commands.follow({ owner: order.owner, command: order.label })
      try {
        const child = await processes.spawn(order)
        void child.ended.then(end, end)
        return { ...child, networkNote: note }
      } catch (error) {
        end()
        throw error
      }
    },
  }
}
