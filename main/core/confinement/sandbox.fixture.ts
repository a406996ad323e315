import { test as base } from 'vitest'
import { sandboxWorld } from './world.fixture.ts'

export const test = base.extend<{ world: ReturnType<typeof sandboxWorld> }>({
  world: async ({}, use) => {
    const world = sandboxWorld()
    await use(world)
    await world.close()
  },
})
