// What a client sends to git-receive-pack before its pack, and the reply with which a server refuses it.
import { type ByteReader, GitProtocolError } from './byte-reader.ts'
import { formatIn, ID_BYTES, isZero, type ObjectFormat } from './objects.ts'
import { FLUSH, packet, readPacket, withoutNewline } from './packets.ts'

const MOST_UPDATES = 10_000
const MOST_OPTIONS = 100
const MOST_HEAD_BYTES = 4 << 20
const MOST_REF_BYTES = 1024
const MOST_REASON_LENGTH = 1000
const SIDE_BAND_DATA = Buffer.from([1])

const UPDATE = /^([0-9a-f]+) ([0-9a-f]+) (.*)$/s
/** The rules of git-check-ref-format. A server that tidied such a name would change another ref than the one read here. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: git forbids exactly these
const FORBIDDEN_IN_REF = /[\x00-\x20\x7f~^:?*[\\]|\.\.|@\{|\/[./]|\.lock(\/|$)|[./]$/

/** An id of zeros stands for a ref that does not exist. */
export interface RefUpdate {
  ref: string
  oldId: string
  newId: string
}

export interface PushHead {
  updates: RefUpdate[]
  capabilities: string[]
  format: ObjectFormat
  /** Commits whose parents the client lacks. A server may cut its history there. */
  shallow: Set<string>
  options: string[]
  hasCertificate: boolean
}

/** It is stricter than git, so that no server can find an update in these bytes that is not in the result. */
export async function readPushHead(reader: ByteReader): Promise<PushHead> {
  const shallow = new Set<string>()
  const packets = await readList(reader)
  const lines = packets.map(withoutNewline)
  const firstUpdate = lines.findIndex((line) => !/^shallow [0-9a-f]{40,64}$/.test(line))
  for (const line of lines.splice(0, firstUpdate < 0 ? lines.length : firstUpdate))
    shallow.add(line.slice('shallow '.length))

  const [first, offered = '', ...surplus] = lines.shift()?.split('\0') ?? []
  if (surplus.length > 0 || /[^ -~]/.test(offered))
    throw new GitProtocolError('its capabilities are malformed')
  const capabilities = offered.split(' ')
  const format = formatIn(capabilities)
  const hasCertificate = first === 'push-cert'
  const updateLines = hasCertificate
    ? updatesInCertificate(packets.slice(firstUpdate + 1))
    : [first ?? [], lines].flat()
  if (updateLines.length > MOST_UPDATES)
    throw new GitProtocolError(`it changes more than ${MOST_UPDATES.toLocaleString('en')} branches and tags`)
  const updates = updateLines.map((line) => parseUpdate(line, format))
  if (new Set(updates.map(({ ref }) => ref)).size < updates.length)
    throw new GitProtocolError('it changes one branch or tag twice')

  const options = capabilities.includes('push-options') ? (await readList(reader)).map(withoutNewline) : []
  if (options.length > MOST_OPTIONS) throw new GitProtocolError(`it has more than ${MOST_OPTIONS} options`)
  return { updates, capabilities, format, shallow, options, hasCertificate }
}

export function isFollowedByPack({ updates }: PushHead): boolean {
  return updates.some(({ newId }) => !isZero(newId))
}

async function readList(reader: ByteReader): Promise<string[]> {
  const lines: string[] = []
  for (let line = await readPacket(reader); line !== null; line = await readPacket(reader)) {
    if (reader.position > MOST_HEAD_BYTES)
      throw new GitProtocolError(`its list of changes is larger than ${MOST_HEAD_BYTES >> 20} MB`)
    lines.push(line.toString('latin1'))
  }
  return lines
}

/**
 * A server joins a certificate's packets before it splits them into lines. Every line that starts like an
 * update counts as one here, wherever in the certificate it stands.
 */
function updatesInCertificate(packets: readonly string[]): string[] {
  const text = packets.slice(0, -1).join('')
  if (packets.indexOf('push-cert-end\n') !== packets.length - 1 || text.includes('\0'))
    throw new GitProtocolError('its certificate is malformed')
  return text.split('\n').filter((line) => /^[0-9a-f]{40,64} /i.test(line))
}

function parseUpdate(line: string, format: ObjectFormat): RefUpdate {
  const [, oldId = '', newId = '', ref = ''] = UPDATE.exec(line) ?? []
  if ([oldId, newId].some(({ length }) => length !== ID_BYTES[format] * 2))
    throw new GitProtocolError('a line in its list of changes is malformed')
  if (!ref.startsWith('refs/') || ref.length > MOST_REF_BYTES || FORBIDDEN_IN_REF.test(ref))
    throw new GitProtocolError('it names a branch or tag in a way that git does not allow')
  return { ref, oldId, newId }
}

/** Git prints it as `! [remote rejected] main -> main (REASON)`, or as `remote error: REASON` without a head. */
export function refusalReply(head: PushHead | null, reason: string): Buffer {
  const line = Buffer.from(`${reason.replace(/\p{Cc}+/gu, ' ').slice(0, MOST_REASON_LENGTH)}\n`)
  if (!head?.capabilities.some((name) => name.startsWith('report-status')))
    return packet(Buffer.concat([Buffer.from('ERR '), line]))
  const rejections = head.updates.map(({ ref }) =>
    packet(Buffer.concat([Buffer.from(`ng ${ref} `, 'latin1'), line])),
  )
  const report = [packet('unpack ok\n'), ...rejections, FLUSH]
  if (!head.capabilities.includes('side-band-64k')) return Buffer.concat(report)
  return Buffer.concat([...report.map((part) => packet(Buffer.concat([SIDE_BAND_DATA, part]))), FLUSH])
}
