import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { z } from 'zod'
import { logged } from '../../lib/diagnostics.ts'
import { settingsSchema } from '../../model/settings.ts'

export const SCHEMA_FILE = 'settings.schema.json'

export function settingsJsonSchema(): string {
  const schema = z.toJSONSchema(settingsSchema, { io: 'input', target: 'draft-7' })
  return `${JSON.stringify({ title: 'Drawbridge settings', allowComments: true, allowTrailingCommas: true, ...schema }, null, 2)}\n`
}

/** Puts it beside settings.json, where editors find it by `$schema`. Nothing else depends on it. */
export function publishJsonSchema(dataFolder: string): void {
  writeFile(join(dataFolder, SCHEMA_FILE), settingsJsonSchema()).catch(logged('Writing the settings schema'))
}
