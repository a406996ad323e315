import { readdir, readlink } from 'node:fs/promises'

const PTY_MASTER = /^\/dev\/(pts\/)?ptmx$/

/** Whether a Linux process has the master side of a pseudo-terminal open, as a terminal emulator of any name has. */
export async function holdsTerminal(pid: number): Promise<boolean> {
  const folder = `/proc/${pid}/fd`
  // The process can end, and a descriptor can close, at any moment.
  const descriptors = await readdir(folder).catch(() => [])
  const files = await Promise.all(descriptors.map((name) => readlink(`${folder}/${name}`).catch(() => '')))
  return files.some((file) => PTY_MASTER.test(file))
}
