// Builds C with ASan and UBSan, so that a memory error ends the program.
import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import { C_FLAGS, nativeTargets } from '../scripts/build/native.ts'

const SANITIZERS = ['-g', '-fsanitize=address,undefined', '-fno-sanitize-recover=all']

export const sourcesOf = (target) => nativeTargets().find(({ name }) => name === target).sources

export async function compileSanitized(sources, out, flags = []) {
  await promisify(execFile)('cc', [...C_FLAGS, ...SANITIZERS, ...flags, ...sources, '-o', out])
  return out
}
