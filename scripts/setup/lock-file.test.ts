import { expect, test } from 'vitest'
import lock from '../../package-lock.json' with { type: 'json' }

// npm leaves an optional package empty, or out, when the registry in use lacks it. `npm ci` then
// fails for everybody whose registry has that package.
test('the lock file gives a version of every optional package, for every platform', () => {
  const entries = Object.entries(lock.packages)
  const locked = new Set(
    entries.filter(([, entry]) => entry.version).map(([path]) => path.split('node_modules/').at(-1)),
  )
  const optional = entries.flatMap(([, entry]) => Object.keys(entry.optionalDependencies ?? {}))
  expect(optional.length).toBeGreaterThan(0)
  expect(optional.filter((name) => !locked.has(name))).toEqual([])
})
