// How the reader is started. Its standard input is an order as one line of JSON, and then the file's bytes.

/** The argument that makes the packaged app's binary the reader. */
export const READER_COMMAND = 'read-document'

/** Not standard output, which libraries print to, and which Node makes unfit for one long write. */
export const ANSWER_DESCRIPTOR = 3

export interface Selection {
  /** A PDF's page, a slide, a sheet, or a notebook's first cell. It counts from 1. */
  page?: number | undefined
  picture?: boolean | undefined
  member?: string | undefined
  /** For a search: an archive gives the text of its members in the place of its listing. */
  everyMember?: boolean
  /** Which segment of a long text to give. It counts from 0. */
  segment?: number | undefined
}

export interface ReadOrder extends Selection {
  name: string
  size: number
  memoryBytes: number
}
