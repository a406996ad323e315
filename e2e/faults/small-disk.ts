// A file system of the test's own, which it can fill without harm to the machine.
import { execFileSync, spawnSync } from 'node:child_process'
import { mkdirSync, rmSync, statfsSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'

const ROOMY = '2g'
const FILLER_BYTES = 2 ** 18

/** Null if this user may not mount one. */
export function mountSmallDisk(folder: string) {
  mkdirSync(folder, { recursive: true })
  if (spawnSync('mount', ['-t', 'tmpfs', '-o', `size=${ROOMY},mode=700`, 'tmpfs', folder]).status !== 0)
    return null
  const filler = join(folder, 'filler')
  const resize = (size) => execFileSync('mount', ['-o', `remount,size=${size}`, folder])
  const unmount = () => {
    process.off('exit', unmount)
    spawnSync('umount', ['--lazy', folder])
  }
  // Playwright answers Ctrl-C by exiting.
  process.on('exit', unmount)
  return {
    /** Shrinks it to little more than it holds, and fills the rest. */
    fill() {
      const { blocks, bfree, bsize } = statfsSync(folder)
      const size = (blocks - bfree) * bsize + 64 * FILLER_BYTES
      resize(size)
      try {
        for (;;) writeFileSync(filler, Buffer.alloc(FILLER_BYTES), { flag: 'a' })
      } catch (error) {
        if (error.code !== 'ENOSPC') throw error
      }
    },
    free() {
      rmSync(filler)
      resize(ROOMY)
    },
    unmount,
  }
}
