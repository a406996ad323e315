import { existsSync } from 'node:fs'
import { join, relative } from 'node:path'
import { test as base } from 'vitest'
import { sandboxWorld } from '../world.fixture.ts'
import { accept, discard, reviewsOf } from './review.ts'

/** Appends to ~/ran if it runs outside. In a sandbox home is read-only, and it prints instead. */
export const TRAP = '(echo x >> ~/ran) 2>/dev/null || echo confined >&2'
export const writeHook = (path) => `printf '#!/bin/sh\\n%s\\n' '${TRAP}' > ${path}; chmod +x ${path}`

export function heldWorld(options = {}) {
  const world = sandboxWorld(options)
  const reviews = () => reviewsOf(world.heldChanges)
  return {
    ...world,
    reviews,
    heldFiles: () =>
      reviews().flatMap(({ edits }) => edits.map(({ path }) => relative(world.shop.path, path))),
    acceptAll: () => reviews().map((review) => accept(world.heldChanges, review)),
    discardAll: () => reviews().map((review) => discard(world.heldChanges, review)),
    ranOutside: () => existsSync(join(world.home, 'ran')),
    reported: () => world.notices.list().flatMap(({ lines }) => lines),
    /** Runs confined, fails unless it exits 0, and gives the output. */
    async ok(command, changes = {}, order = {}) {
      const { code, output } = await world.inside(`set -e; ${command}`, changes, { label: command, ...order })
      if (code !== 0) throw new Error(`${command} exited with ${code}: ${output}`)
      return output
    },
    /** Repeats a command in the sandbox until `stop`, for a minute at most. */
    async loop(command) {
      const script = `end=$(($(date +%s) + 60)); while [ $(date +%s) -lt $end ]; do ${command}; echo .; done 2>/dev/null`
      const job = await world.start(script, { confinement: world.confinement })
      return { rounds: () => job.output().length / 2, stop: () => job.kill().then(() => job.ended) }
    },
  }
}

export const test = base.extend<{ world: ReturnType<typeof heldWorld> }>({
  world: async ({}, use) => {
    const world = heldWorld()
    world.write(
      '.gitconfig',
      '[user]\nname = Test User\nemail = user@example.com\n[init]\ndefaultBranch = main\n[protocol "file"]\nallow = always\n',
    )
    world.user('git init -q; echo one > file; git add file; git commit -q -m first')
    await use(world)
    await world.close()
  },
})
