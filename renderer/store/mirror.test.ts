import { expect, test } from 'vitest'
import { mirrorState } from './mirror.ts'

function follow() {
  const snapshots = []
  const main = { snapshots, seen: null, change: null }
  mirrorState(
    {
      snapshot: () => {
        snapshots.push(Promise.withResolvers())
        return snapshots.at(-1).promise
      },
      listen: (listener) => {
        main.change = (sequence, changes) => listener({ sequence, changes })
      },
    },
    (mirror) => {
      main.seen = mirror
    },
  )
  return main
}

test('changes that overtake the snapshot are applied after it, unless it already has them', async () => {
  const main = follow()
  main.change(4, { a: 'stale' })
  main.change(5, { b: 'new' })
  main.snapshots[0].resolve({ sequence: 4, state: { a: 'kept', b: 'old' } })
  await expect.poll(() => main.seen?.state).toEqual({ a: 'kept', b: 'new' })
})

test('a gap in the numbers brings a new snapshot, and the change after the gap is not applied alone', async () => {
  const main = follow()
  main.snapshots[0].resolve({ sequence: 0, state: { a: 0, b: 0 } })
  await expect.poll(() => main.seen).not.toBeNull()
  main.change(2, { b: 2 })
  expect(main.seen.state).toEqual({ a: 0, b: 0 })
  main.snapshots[1].resolve({ sequence: 2, state: { a: 1, b: 2 } })
  await expect.poll(() => main.seen.state).toEqual({ a: 1, b: 2 })
})

test('a refused snapshot is reported', async () => {
  const main = follow()
  main.snapshots[0].reject(new Error('unknown sender'))
  await expect.poll(() => main.seen).toEqual({ state: null, error: 'unknown sender' })
})
