// The log as JSON Lines or CSV, streamed, oldest event first.

import { Readable, type Writable } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import { stringify } from 'csv-stringify/sync'
import type { ExportFormat } from '../../../preload/contract/audit.ts'
import { doNothing } from '../../lib/diagnostics.ts'
import { COLUMNS, detailOf, type StoredEvent } from './event.ts'

const EXPORT_VERSION = 1
const CHUNK_CHARACTERS = 65_536
const CSV_COLUMNS = ['version', ...COLUMNS]
/** What a terminal would obey or reorder. JSON already escapes the controls below U+0020. */
const UNSAFE_IN_JSON = /[\u007f-\u009f\u2028\u2029\p{Bidi_Control}]/gu
const UNSAFE_IN_CSV = /[^\P{Cc}\n\t]|\p{Bidi_Control}/gu

function escapeCharacter(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`
}

function exported(event: StoredEvent): Record<string, unknown> {
  return { version: EXPORT_VERSION, ...event, at: new Date(event.at).toJSON() ?? event.at }
}

/** A spreadsheet runs a cell that starts like a formula, even a quoted one, and some skip leading blanks. */
function inert(text: string): string {
  const visible = text.replace(UNSAFE_IN_CSV, escapeCharacter)
  // The four escapes are the full-width forms of the four signs.
  return /^(?:\t|\s*[=+\-@\uff1d\uff0b\uff0d\uff20])/.test(visible) ? `'${visible}` : visible
}

const LINES: Record<ExportFormat, (event: StoredEvent) => string> = {
  jsonl: (event) =>
    `${JSON.stringify({ ...exported(event), detail: detailOf(event) }).replace(UNSAFE_IN_JSON, escapeCharacter)}\n`,
  // Every text is quoted, for spreadsheets that also split at semicolons.
  csv: (event) =>
    stringify([exported(event)], {
      columns: CSV_COLUMNS,
      quoted_string: true,
      record_delimiter: 'windows',
      cast: { string: inert },
    }),
}

/** Gives the number of events written. */
export async function exportEvents(
  events: Iterable<StoredEvent>,
  format: ExportFormat,
  output: Writable,
  onProgress: (lastId: number) => void = doNothing,
): Promise<number> {
  let count = 0
  function* chunks(): Generator<string> {
    let chunk = format === 'csv' ? `${CSV_COLUMNS.join(',')}\r\n` : ''
    for (const event of events) {
      count++
      chunk += LINES[format](event)
      if (chunk.length < CHUNK_CHARACTERS) continue
      yield chunk
      chunk = ''
      onProgress(event.id)
    }
    yield chunk
  }
  await pipeline(Readable.from(chunks(), { objectMode: false }), output)
  return count
}
