import { Failure } from '../failure.ts'
import type { BuildSandbox } from './sandbox.ts'

export function createSandboxes(_core: unknown, _processes: unknown): BuildSandbox {
  return () => Promise.reject(new Failure('unavailable', 'This system has no sandbox. Use `unconfined`.'))
}
