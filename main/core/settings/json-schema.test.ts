import { expect, test } from 'vitest'
import { settingsJsonSchema } from './json-schema.ts'

test('the shipped JSON Schema is that of the settings (`npm run test:unit -- -u` rewrites it)', async () => {
  await expect(settingsJsonSchema()).toMatchFileSnapshot('../../../docs/settings.schema.json')
})
