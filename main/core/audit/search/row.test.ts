import { expect, test } from 'vitest'
import { recordOf } from './row.ts'

test('a call that a crash cut short shows what it had noted, and one that ended shows its result', () => {
  const event = (id, kind, detail) => ({
    id,
    kind,
    at: id,
    outcome: null,
    call_id: id > 1 ? 1 : null,
    detail: JSON.stringify(detail),
  })
  const begun = [event(1, 'call', { plan: { kind: 'app' } }), event(2, 'system', { typed: 'Åsa' })]
  expect(recordOf(begun)).toMatchObject({ outcome: null, detail: { done_so_far: [{ typed: 'Åsa' }] } })
  const ended = recordOf([...begun, event(3, 'result', { typed: ['Åsa'] })])
  expect([ended.detail, ended.result.detail]).toEqual([{ plan: { kind: 'app' } }, { typed: ['Åsa'] }])
})
