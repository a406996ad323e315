// Compiles and links all the C code for macOS with zig, on any system. Nothing is run, so this shows
// only that the code agrees with Apple's headers. Set ZIG if zig is not on PATH.
import { spawnSync } from 'node:child_process'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { C_FLAGS, generateHeaders, nativeTargets } from './build/native.ts'

await generateHeaders()
const out = mkdtempSync(join(tmpdir(), 'check-macos-'))
process.on('exit', () => rmSync(out, { recursive: true }))

for (const target of ['aarch64-macos', 'x86_64-macos']) {
  for (const { name, sources, isAddon } of nativeTargets('darwin')) {
    const shared = isAddon ? ['-shared', '-undefined', 'dynamic_lookup'] : []
    const args = [
      'cc',
      '-target',
      target,
      ...C_FLAGS,
      '-Werror',
      ...shared,
      ...sources,
      '-o',
      join(out, name),
    ]
    const { status, error } = spawnSync(process.env.ZIG ?? 'zig', args, { stdio: 'inherit' })
    if (error) {
      console.error(`zig cannot be run (${error.message}). Install it, as from conda-forge, or set ZIG.`)
      process.exit(1)
    }
    console.log(`${status === 0 ? 'ok' : 'FAILED'} ${name} for ${target}`)
    if (status !== 0) process.exitCode = 1
  }
}
