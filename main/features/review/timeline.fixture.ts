import { execFileSync } from 'node:child_process'
import {
  closeSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { onTestFinished } from 'vitest'
import { fixedPaths } from '../../core/confinement/places.ts'
import { findPaths } from '../../core/host/paths.ts'
import { authorsAmong } from './attribution.ts'
import { LIMITS } from './limits.ts'
import { loadListingAddon } from './scan/listing.ts'
import { Timeline } from './timeline.ts'

const GIT_CONFIG = `[user]
name = T
email = t@example.com
[init]
defaultBranch = main
[core]
fsync = none
`
export const COMMIT = 'git init -q . && git add -A && git commit -qm first'

/** Every path below a folder, with its mode and its bytes or target. */
export function picture(folder, prefix = '') {
  return readdirSync(folder)
    .sort()
    .flatMap((name) => {
      const path = join(folder, name)
      const stats = lstatSync(path)
      const line = `${prefix}${name} ${stats.mode.toString(8)}`
      if (stats.isDirectory()) return [line, ...picture(path, `${prefix}${name}/`)]
      return `${line} ${stats.isSymbolicLink() ? readlinkSync(path) : readFileSync(path, 'hex')}`
    })
}

/** A scratch home with a project in it. */
export function setUp(files = {}, limits = {}) {
  const home = realpathSync(mkdtempSync(join(tmpdir(), 'timeline-')))
  const paths = findPaths(home, join(import.meta.dirname, '../../..'))
  const root = join(home, 'shop')
  for (const folder of [root, paths.data]) mkdirSync(folder)
  const write = (name, content) => {
    mkdirSync(dirname(join(root, name)), { recursive: true })
    writeFileSync(join(root, name), content)
  }
  for (const [name, content] of Object.entries(files)) write(name, content)
  const { own, credentials } = fixedPaths(paths)
  const privacy = { platform: paths.platform, paths: [...own, ...credentials], folders: [] }
  const queue = loadListingAddon(paths.native).openQueue?.() ?? null
  const situation = (writers = []) => {
    const { folder } = world
    return { folder, queue, privacy, authors: authorsAmong(writers, folder), now: Date.now() }
  }
  const open = () => new Timeline(paths, { ...LIMITS, ...limits })
  onTestFinished(() => {
    world.timeline.close()
    if (queue !== null) closeSync(queue)
    execFileSync('chmod', ['-R', 'u+rwx', home])
    rmSync(home, { recursive: true })
  })
  const env = { HOME: home, PATH: '/usr/bin:/bin', GIT_CONFIG_NOSYSTEM: '1' }
  writeFileSync(join(home, '.gitconfig'), GIT_CONFIG)
  const sh = (script) =>
    execFileSync('/bin/sh', ['-ec', script], { cwd: root, env, encoding: 'utf8', stdio: 'pipe' })

  const world = {
    ...{ home, root, paths, privacy, write, sh, situation },
    folder: root,
    timeline: open(),
    restart() {
      world.timeline.close()
      world.timeline = open()
    },
    /** Runs a script or a function as a client's step. Whatever is done outside of one is the user's. */
    step(work, writer = {}) {
      world.timeline.catchUp(situation())
      if (typeof work === 'string') sh(work)
      else work()
      const title = typeof work === 'string' ? work : 'a step'
      const client = { owner: 'a', name: 'Test', kind: 'command', title, paths: null, ...writer }
      return world.timeline.catchUp(situation([client])).steps[0]
    },
    review(scope = {}) {
      world.timeline.catchUp(situation())
      return world.timeline.review({ folder: world.folder, ...scope })
    },
    rows: (scope = {}) =>
      world.review(scope).rows.map(({ group, status, path }) => `${group.split(' ')[0]} ${status} ${path}`),
    leftOut: () => world.review().leftOut.map(({ status, why, path }) => `${status} ${why} ${path}`),
    /** By default it takes the rows that the page ticks. */
    order({ scope = {}, only = undefined, ...more } = {}) {
      const review = world.review(scope)
      const isTicked = only ?? (({ group }) => group.startsWith('client') || 'step' in scope)
      const rows = review.rows.filter(isTicked).map(({ key, path, seen }) => ({ key, path, seen }))
      return { scope: review.scope, rows, ...more }
    },
    carryOut(order) {
      world.timeline.catchUp(situation())
      return world.timeline.undo(situation(), order, 'Undo')
    },
    undo: (options = {}) => world.carryOut(world.order(options)),
    read: (name) => readFileSync(join(root, name), 'utf8'),
  }
  return world
}
