// Reads what a sandbox wants signed. Only a commit or a tag passes, so that the user's key never signs a mail, a
// release file or a push certificate. Every header is known and stands once, so git reads the same as the card shows.
import { Failure } from '../../../model/failure.ts'
import type { Signable } from '../messages.ts'

const ID = '(?:[0-9a-f]{40}|[0-9a-f]{64})'
const PERSON = String.raw`([^<>\n]{1,500} <[^<>\n]{0,500}>) (\d{1,12}) [+-]\d{4}\n`
const COMMIT = new RegExp(
  String.raw`^tree (${ID})\n((?:parent ${ID}\n){0,100})author ${PERSON}committer ${PERSON}` +
    String.raw`(?:encoding [\w.:-]{1,40}\n)?(?:mergetag [^\n]*\n(?: [^\n]*\n){0,2000}){0,100}\n`,
)
const TAG = new RegExp(
  String.raw`^object (${ID})\ntype (?:commit|tag|tree|blob)\ntag ([^\s]{1,500})\ntagger ${PERSON}\n`,
)
const MOST_SHOWN_CHARACTERS = 10_000

export function parseSignable(bytes: Buffer): Signable {
  const text = bytes.includes(0) ? '' : bytes.toString()
  const messageAfter = (headers: string): string => {
    const message = text.slice(headers.length)
    const more = message.length - MOST_SHOWN_CHARACTERS
    return more > 0 ? `${message.slice(0, MOST_SHOWN_CHARACTERS)}\n… and ${more} more characters` : message
  }
  const commit = COMMIT.exec(text)
  if (commit) {
    const [headers, tree = '', parentLines = '', author = '', , signer = '', seconds] = commit
    const parents = [...parentLines.matchAll(/ (\w+)/g)].map(([, id = '']) => id)
    const signedAt = Number(seconds) * 1000
    return { kind: 'commit', tree, parents, author, signer, signedAt, message: messageAfter(headers) }
  }
  const tag = TAG.exec(text)
  if (!tag)
    throw new Failure(
      'invalid_input',
      "The user's key signs only well-formed commits and tags, and this is neither.",
    )
  const [headers, object = '', name = '', signer = '', seconds] = tag
  return {
    kind: 'tag',
    object,
    name,
    signer,
    signedAt: Number(seconds) * 1000,
    message: messageAfter(headers),
  }
}
