// The work on text whose duration a client's input decides. It is pure, so it can run in a worker.
import { diffOf } from '../../../core/files/diff.ts'
import { decode, decodeToChange, encode, firstUnencodable, PLAIN } from '../../../core/files/encoding.ts'
import { IgnoreRules } from '../../../core/files/ignore-rules.ts'
import { applyEdit, type Edit } from './edit.ts'
import { applyHunks, type Hunk } from './hunks.ts'

export interface IgnoreFile {
  /** Ends in a slash. */
  folder: string
  rules: string
}

export const jobs = {
  diff: diffOf,

  edit(bytes: Buffer, edit: Edit, name: string): { bytes: Buffer; count: number; line: number } {
    const file = decodeToChange(bytes, name)
    const { text, count, line } = applyEdit(file.text, edit, name)
    return { bytes: encode(text, file), count, line }
  },

  patch(bytes: Buffer, hunks: readonly Hunk[], name: string): Buffer {
    const file = decodeToChange(bytes, name)
    return encode(applyHunks(file.text, hunks, name), file)
  },

  /** New content in the encoding and line ends of the old, with a word for each thing that was kept. */
  restyle(bytes: Buffer, content: string): { bytes: Buffer; kept: string[] } {
    const old = decode(bytes)
    const form = old && !firstUnencodable(content, old) ? old : PLAIN
    const isCrlf = old?.text.includes('\r\n') && !/(?<!\r)\n/.test(old.text)
    const text = isCrlf && !content.includes('\r') ? content.replaceAll('\n', '\r\n') : content
    const kept = [
      form.encoding !== 'utf-8' && `${form.encoding} encoding`,
      form.bom && 'BOM',
      text !== content && 'CRLF line ends',
    ]
    return {
      bytes: encode(form.bom ? text.replace(/^\ufeff/, '') : text, form),
      kept: kept.filter((word) => word !== false),
    }
  },

  /** Which paths the rules match. A folder's path ends in a slash, and a later file overrules an earlier one. */
  match(files: readonly IgnoreFile[], paths: readonly string[]): boolean[] {
    const matchers = files.map(({ folder, rules }) => ({
      folder,
      matcher: new IgnoreRules(rules),
    }))
    return paths.map((path) =>
      matchers.reduce((isMatched, { folder, matcher }) => {
        if (!path.startsWith(folder) || path === folder) return isMatched
        return matcher.judge(path.slice(folder.length)) ?? isMatched
      }, false),
    )
  },
}

export type Jobs = typeof jobs

export function runJob(name: keyof Jobs, args: unknown[]): unknown {
  return Reflect.apply(jobs[name], undefined, args)
}

/** A Buffer reaches another thread as a plain Uint8Array. This restores it, alone or as a field. */
export function withBuffers(value: unknown): unknown {
  if (value instanceof Uint8Array) return Buffer.from(value.buffer, value.byteOffset, value.length)
  if (value instanceof Object && 'bytes' in value) return { ...value, bytes: withBuffers(value.bytes) }
  return value
}
