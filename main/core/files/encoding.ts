// Bytes to text and back, such that bytes which were not edited come back the same.
import { isUtf8 } from 'node:buffer'
import { Failure } from '../../model/failure.ts'

export interface Form {
  /** Latin-1 stands for every encoding that is not Unicode: it gives each byte a character of its own. */
  encoding: 'utf-8' | 'utf-16le' | 'utf-16be' | 'latin1'
  bom: boolean
}

export interface Text extends Form {
  text: string
}

export const PLAIN: Form = { encoding: 'utf-8', bom: false }

export function bomBytes({ encoding, bom }: Form): number {
  if (!bom) return 0
  return encoding === 'utf-8' ? 3 : 2
}

/** Null for a binary file. */
export function formOf(bytes: Buffer): Form | null {
  const start = bytes.toString('hex', 0, 4)
  if (bytes.length % 2 === 0 && start !== 'fffe0000') {
    if (start.startsWith('fffe')) return { encoding: 'utf-16le', bom: true }
    if (start.startsWith('feff')) return { encoding: 'utf-16be', bom: true }
  }
  if (bytes.subarray(0, 8192).includes(0)) return null
  return isUtf8(bytes)
    ? { encoding: 'utf-8', bom: start.startsWith('efbbbf') }
    : { encoding: 'latin1', bom: false }
}

/** `bytes` has no BOM, and ends between characters. */
export function decodeAs(bytes: Buffer, { encoding }: Form): string {
  return encoding === 'utf-16be' ? Buffer.from(bytes).swap16().toString('utf-16le') : bytes.toString(encoding)
}

export function decode(bytes: Buffer): Text | null {
  const form = formOf(bytes)
  return form && { ...form, text: decodeAs(bytes.subarray(bomBytes(form)), form) }
}

export function decodeToChange(bytes: Buffer, name: string): Text {
  const file = decode(bytes)
  if (file) return file
  throw new Failure(
    'invalid_input',
    `${name} is binary, or UTF-16 without a BOM, and cannot be changed as text.`,
  )
}

/** The first character that the encoding cannot hold. */
export function firstUnencodable(text: string, { encoding }: Form): string | undefined {
  return encoding === 'latin1' ? /[\u0100-\u{10ffff}]/u.exec(text)?.[0] : undefined
}

export function encode(text: string, form: Form): Buffer {
  const character = firstUnencodable(text, form)
  if (character) {
    throw new Failure(
      'invalid_input',
      `The file is not UTF-8 and cannot hold "${character}". Use an escape, or convert the file first.`,
    )
  }
  const whole = form.bom ? `\ufeff${text}` : text
  return form.encoding === 'utf-16be'
    ? Buffer.from(whole, 'utf-16le').swap16()
    : Buffer.from(whole, form.encoding)
}

/** Like `slice(0, length)`, but never between the halves of a character. */
export function clip(text: string, length: number): string {
  return text.slice(0, (text.codePointAt(length - 1) ?? 0) > 0xffff ? length - 1 : length)
}
