import { expect, test, vi } from 'vitest'
import { startWorld } from './servers.fixture.ts'

test("the user is told when a server's stop is not verified", { timeout: 30_000 }, async () => {
  const world = startWorld()
  await world.trusted()
  const unverified = 'The process table could not be read.'
  const stopOwner = world.processes.stopOwner.bind(world.processes)
  vi.spyOn(world.processes, 'stopOwner').mockImplementation(async (owner) => ({
    ...(await stopOwner(owner)),
    unverified,
  }))
  await world.send('server.stop', { id: world.server().id })
  await expect
    .poll(() => world.notices.list())
    .toMatchObject([{ title: expect.stringMatching(/kid.*may still be running/), lines: [unverified] }])
})
