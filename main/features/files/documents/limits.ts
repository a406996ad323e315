const MB = 1024 * 1024

/** Of a document, which the reader holds in memory. */
export const MAX_DOCUMENT_BYTES = 256 * MB
/** Of one member of an archive or one part of an Office file, unpacked. */
export const MAX_MEMBER_BYTES = 128 * MB
/** Of all that one reading unpacks. */
export const MAX_UNPACKED_BYTES = 1024 * MB
export const MAX_MEMBERS = 100_000
/** Of one answer of the reader. A longer text comes in segments, each from a reading of its own. */
export const MAX_TEXT_CHARS = 8_000_000
/** Of all the segments of a text. A sheet of 100,000 rows and 20 columns has about 24 million. */
export const MAX_WHOLE_CHARS = 40_000_000
/** Phones' largest usual photos have 108 million. */
export const MAX_PIXELS = 120_000_000
/** Of a picture that a client gets. Models refuse or shrink larger ones. */
export const MAX_EDGE = 2000
/** In base64 this is just under the 4 MB that a message may have over HTTP. */
export const MAX_PICTURE_BYTES = 2.9 * MB

export interface ReaderLimits {
  timeMs: number
  memoryBytes: number
}

export const READER_LIMITS: ReaderLimits = { timeMs: 40_000, memoryBytes: 1536 * MB }
