import { execFileSync } from 'node:child_process'
import {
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
import { newId } from '../../lib/ids.ts'
import { Checkpoints } from './checkpoints.ts'
import { LIMITS } from './limits.ts'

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
  const home = realpathSync(mkdtempSync(join(tmpdir(), 'checkpoints-')))
  const paths = findPaths(home, join(import.meta.dirname, '../../..'))
  const root = join(home, 'shop')
  for (const folder of [root, paths.data]) mkdirSync(folder)
  const write = (name, content) => {
    mkdirSync(dirname(join(root, name)), { recursive: true })
    writeFileSync(join(root, name), content)
  }
  for (const [name, content] of Object.entries(files)) write(name, content)
  const { own, credentials } = fixedPaths(paths)
  const situation = {
    privacy: { platform: paths.platform, paths: [...own, ...credentials], folders: [] },
    inUse: [],
    get time() {
      return { earliest: Date.now(), latest: Date.now() }
    },
  }
  const open = () => new Checkpoints(paths, { ...LIMITS, ...limits })
  const checkpoints = open()
  onTestFinished(() => {
    checkpoints.close()
    execFileSync('chmod', ['-R', 'u+rwx', home])
    rmSync(home, { recursive: true })
  })
  const env = { HOME: home, PATH: '/usr/bin:/bin' }
  const review = (id) => checkpoints.review(id, situation)
  return {
    home,
    root,
    paths,
    situation,
    checkpoints,
    open,
    write,
    review,
    sh: (script) =>
      execFileSync('/bin/sh', ['-ec', script], { cwd: root, env, encoding: 'utf8', stdio: 'pipe' }),
    take(more = {}) {
      const about = {
        id: newId('checkpoint'),
        folder: root,
        at: Date.now(),
        cause: 'grant',
        client: 'Test',
        isLate: false,
        ...more,
      }
      checkpoints.take(about, situation)
      return about.id
    },
    changes: (id) => review(id).changes.map(({ status, path }) => `${status} ${path}`),
    leftOut: (id) => review(id).leftOut.map(({ status, why, path }) => `${status ?? 'same'} ${why} ${path}`),
    restore: (id, more = {}) => checkpoints.restore({ id, ...more }, situation),
  }
}
