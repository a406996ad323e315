import { expect, test } from 'vitest'
import { z } from 'zod'
import { allowlistSchema, settingsSchema } from '../../model/settings.ts'
import { findLoosenings } from './loosening.ts'

const schema = settingsSchema.extend({
  shareLogs: z.boolean().default(false),
  allowlist: allowlistSchema.extend({ printers: z.array(z.string()).default([]) }).prefault({}),
})
const between = (from, to) => findLoosenings(schema.parse(from), schema.parse(to), undefined, schema)

test.each([
  [{}, { shareLogs: true }, 'Changes shareLogs'],
  [{ shareLogs: true }, {}, 'Changes shareLogs'],
  [{}, { allowlist: { printers: ['hall'] } }, 'Changes allowlist.printers'],
])(
  'any change of a setting with no rule loosens, and can be taken back: %j to %j',
  (from, to, description) => {
    const found = between(from, to)
    expect(found).toMatchObject([{ description }])
    expect(schema.parse(JSON.parse(found[0].undo(JSON.stringify(to))))).toEqual(schema.parse(from))
  },
)

test('a setting with a rule loosens in one direction only', () => {
  const loose = { strictApprovals: false, allowlist: { commands: ['ls'] }, audit: { maxAgeDays: 1 } }
  expect(between({}, loose)).toHaveLength(3)
  expect(between(loose, {})).toEqual([])
})
