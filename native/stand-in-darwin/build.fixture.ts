// The keeper and its addon as macOS has them, built for Linux: no subreaper, and the macOS process table over a
// stand-in for the kernel. They work only for the process that built them, which they make adopt orphans.
import { execFile } from 'node:child_process'
import { cpSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { C_FLAGS } from '../../scripts/build/native.ts'
import { sourcesOf } from '../sanitized.fixture.ts'

const here = import.meta.dirname

/** Fills `folder` like dist/native. The process table cannot be read while the file `tableRefused` exists. */
export async function buildAsForMac(folder) {
  const tableRefused = join(folder, 'table-refused')
  cpSync('dist/native', folder, { recursive: true })
  const compile = (name, flags) =>
    promisify(execFile)('cc', [
      ...C_FLAGS,
      ...flags,
      `-I${here}`,
      `-DTEST_PID=${process.pid}`,
      `-DTABLE_REFUSED="${tableRefused}"`,
      ...sourcesOf(name).map((file) => file.replace('process-table-linux', 'process-table-darwin')),
      join(here, 'kernel.test.c'),
      '-o',
      join(folder, name),
    ])
  const replaced = '-Wl,--wrap=system_adopt_orphans,--wrap=system_can_peek'
  await Promise.all([
    compile('keeper', ['-include', join(here, 'no-subreaper.h'), replaced]),
    compile('descriptors.node', ['-shared', '-fPIC', '-Wl,-Bsymbolic']),
  ])
  return { tableRefused }
}
