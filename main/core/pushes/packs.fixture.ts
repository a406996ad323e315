// Writes pushes by hand, so that they can hold what git itself would not send.
import { createHash } from 'node:crypto'
import { deflateSync } from 'node:zlib'
import { FLUSH, packet } from '../../lib/git/packets.ts'

export const ZERO = '0'.repeat(40)
export const TYPE = { commit: 1, blob: 3, offsetDelta: 6, idDelta: 7 }
const EMPTY_TREE = '4b825dc642cb6eb9a060e54bf8d69288fbee4904'
const PERSON = 'Test User <user@example.com> 1700000000 +0000'

export function commitOf(parents, { afterAuthor = '', message = 'Made by hand' } = {}) {
  const links = parents.map((id) => `parent ${id}\n`).join('')
  const content = `tree ${EMPTY_TREE}\n${links}author ${PERSON}\n${afterAuthor}committer ${PERSON}\n\n${message}\n`
  const id = createHash('sha1').update(`commit ${content.length}\0${content}`).digest('hex')
  return { id, content, entry: entryOf(TYPE.commit, content) }
}

/** @param base What stands between a delta's head and its data. */
export function entryOf(type, content, { size = content.length, base = Buffer.alloc(0) } = {}) {
  const head = [(type << 4) | (size % 16)]
  for (let rest = Math.floor(size / 16); rest > 0; rest = Math.floor(rest / 128)) {
    head[head.length - 1] |= 0x80
    head.push(rest % 128)
  }
  return Buffer.concat([Buffer.from(head), base, deflateSync(content)])
}

export function packOf(entries, count = entries.length) {
  const head = Buffer.from('PACK\0\0\0\x02\0\0\0\0', 'latin1')
  head.writeUInt32BE(count, 8)
  const body = Buffer.concat([head, ...entries])
  return Buffer.concat([body, createHash('sha1').update(body).digest()])
}

/** Each update is `OLD NEW REF`. */
export function headOf(updates, { shallow = [], capabilities = 'report-status' } = {}) {
  const lines = updates.map((line, index) => (index === 0 ? `${line}\0${capabilities}` : line))
  return Buffer.concat([...[...shallow.map((id) => `shallow ${id}`), ...lines].map(packet), FLUSH])
}
