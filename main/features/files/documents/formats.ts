// Tells a file's format by its first bytes. This is all that main itself looks at in a document.

const hexOf = (text: string): string => Buffer.from(text).toString('hex')
const brands = (...names: string[]): RegExp =>
  new RegExp(`^.{8}${hexOf('ftyp')}(${names.map(hexOf).join('|')})`)

/** By their first bytes, in hex. */
const PICTURES = {
  png: /^89504e470d0a1a0a/,
  jpeg: /^ffd8ff/,
  gif: /^474946383[79]61/,
  webp: /^52494646.{8}57454250/,
  heic: brands('heic', 'heix', 'heim', 'heis', 'hevc', 'mif1', 'msf1'),
  avif: brands('avif', 'avis'),
  tiff: /^(49492[ab]00|4d4d002[ab])/,
  bmp: /^424d.{8}00000000/,
  jxl: /^(ff0a|0000000c4a584c20)/,
  psd: /^384250530001/,
}

const CONTAINERS = {
  pdf: /^(efbbbf)?(0d|0a|20)*255044462d/,
  zip: /^504b(0304|0506)/,
  gzip: /^1f8b08/,
  tar: /^.{514}7573746172(00|202000)/,
  /** Microsoft's compound file, which holds Office's old formats and its encrypted new ones. */
  compound: /^d0cf11e0a1b11ae1/,
}

const UNREAD_ARCHIVES = {
  'a 7z archive': /^377abcaf271c/,
  'a RAR archive': /^526172211a07/,
  'an xz file': /^fd377a585a00/,
  'a bzip2 file': /^425a683[1-9]314159265359/,
  'a Zstandard file': /^28b52ffd/,
}

export type PictureFormat = keyof typeof PICTURES
export type Format = PictureFormat | keyof typeof CONTAINERS

const FORMATS = Object.entries({ ...PICTURES, ...CONTAINERS }) as [Format, RegExp][]
export const TELLING_BYTES = 265

/** The formats that models take. */
export const MODEL_FORMATS = ['png', 'jpeg', 'gif', 'webp'] as const

export function formatOf(start: Buffer): Format | undefined {
  const hex = start.toString('hex', 0, TELLING_BYTES)
  return FORMATS.find(([, pattern]) => pattern.test(hex))?.[0]
}

export function isPicture(format: Format | undefined): format is PictureFormat {
  return format !== undefined && format in PICTURES
}

export function isForModels(format: Format | undefined): format is (typeof MODEL_FORMATS)[number] {
  return MODEL_FORMATS.some((each) => each === format)
}

/** What a binary file is, as in "a RAR archive". */
export function binaryKindOf(start: Buffer): string {
  const hex = start.toString('hex', 0, 12)
  const kind = Object.entries(UNREAD_ARCHIVES).find(([, pattern]) => pattern.test(hex))?.[0]
  return kind ? `${kind}, a binary file` : 'a binary file'
}

/** Only the reader can tell for certain, because a notebook's keys may come in any order. */
export function mayBeNotebook(start: Buffer, name: string): boolean {
  const opening = /^\ufeff?\s*\{\s*"(nbformat|cells"[\s:[{]*"(cell_type|attachments))/
  return /\.ipynb$/i.test(name) || opening.test(start.toString('utf8', 0, 100))
}

/** The longer edge, for the two formats that state their size at a fixed place and cannot ask to be turned. */
export function statedEdgeOf(start: Buffer, format: Format): number | undefined {
  if (format === 'png')
    return start.length < 24 ? 0 : Math.max(start.readUInt32BE(16), start.readUInt32BE(20))
  if (format === 'gif') return start.length < 10 ? 0 : Math.max(start.readUInt16LE(6), start.readUInt16LE(8))
  return undefined
}
