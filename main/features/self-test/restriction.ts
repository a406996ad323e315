// Keeps confined processes from running while the self-test knows of a broken guard.
import type { Backend } from '../../core/confinement/backend.ts'
import type { RunningSandbox } from '../../core/processes/sandbox.ts'
import type { SelfTestResults } from './results.ts'

/** The same back end, except that a broken guard ends its sandboxes and lets it build no other. */
export function restrictBackend(backend: Backend, results: SelfTestResults): Backend {
  // A back end is not told when a sandbox ends, so it must not keep one in memory.
  let sandboxes: WeakRef<RunningSandbox>[] = []
  results.changed.on(() => {
    if (results.refusal()) for (const sandbox of sandboxes.splice(0)) void sandbox.deref()?.end()
  })

  function assertAvailable(): void {
    const refusal = results.refusal()
    if (refusal) throw refusal
  }

  return {
    ...backend,
    async prepareSandbox(...call) {
      assertAvailable()
      const prepared = await backend.prepareSandbox(...call)
      return {
        ...prepared,
        async finish(running) {
          await prepared.finish(running)
          // The result may have come while this sandbox was being built.
          assertAvailable()
          sandboxes = [...sandboxes.filter((sandbox) => sandbox.deref()), new WeakRef(running)]
        },
      }
    },
  }
}
