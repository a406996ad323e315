import { execFileSync } from 'node:child_process'
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { realProcesses } from '../processes/processes.fixture.ts'

/** A scratch home with the allowed folder ~/code/shop. `inside` runs confined, and `user` as the user does. */
export function sandboxWorld(options = {}) {
  const world = realProcesses(options)
  const { home } = world.paths
  const shop = world.folder('code/shop')
  const confinement = { folders: [shop], network: 'open' }
  return {
    ...world,
    home,
    shop,
    confinement,
    inside: (command, changes = {}, order = {}) =>
      world.run(command, { confinement: { ...confinement, ...changes }, ...order }),
    user: (command, cwd = shop.path) =>
      execFileSync('sh', ['-ec', command], {
        cwd,
        env: { HOME: home, PATH: process.env.PATH },
        stdio: 'pipe',
      }).toString(),
    write(name, text, mode = 0o644) {
      mkdirSync(dirname(join(home, name)), { recursive: true })
      writeFileSync(join(home, name), text, { mode })
    },
    read: (name) => readFileSync(join(home, name), 'utf8'),
  }
}
