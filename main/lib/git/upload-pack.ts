// Asks a server's git-upload-pack about its refs and commits. Version 0 of the protocol is the one that every server has.
import { ByteReader, GitProtocolError } from './byte-reader.ts'
import { formatIn, type GitObjects, type ObjectFormat } from './objects.ts'
import { readPack } from './pack.ts'
import { FLUSH, packet, readLine } from './packets.ts'

const MOST_REPLY_BYTES = 128 << 20
const MOST_REFS = 500_000
const PATIENCE_MS = 120_000
const DEFAULT_BRANCH = 'symref=HEAD:'

/** One conversation with git-upload-pack, by any transport. Do not ask the server for a newer protocol. */
export interface UploadPack {
  /** What the server says first. It is not read beyond its last packet. */
  advertisement: AsyncIterable<Buffer>
  /**
   * Sends a request and returns the reply. It is called at most once. Over SSH the reply is the same stream as
   * the advertisement.
   */
  ask(request: Buffer): Promise<AsyncIterable<Buffer>>
  close(): void
}

export interface Advertisement {
  /** The ids of the branches and tags, by their full names. */
  refs: ReadonlyMap<string, string>
  /** Those ids, and the commits that annotated tags name. */
  tips: ReadonlySet<string>
  /** Its full name, or null if the server does not say. */
  defaultBranch: string | null
  capabilities: readonly string[]
  format: ObjectFormat
}

export class GitServer {
  readonly #uploadPack: UploadPack
  readonly #signal: AbortSignal
  readonly #first: ByteReader

  constructor(uploadPack: UploadPack, signal: AbortSignal) {
    this.#uploadPack = uploadPack
    this.#signal = signal
    this.#first = this.#readerOf(uploadPack.advertisement)
  }

  async readAdvertisement(): Promise<Advertisement> {
    const reader = this.#first
    let line = await readLine(reader)
    if (line?.startsWith('# service=') && (await readLine(reader)) === null) line = await readLine(reader)
    if (line === 'version 1') line = await readLine(reader)
    const capabilities = line?.split('\0')[1]?.split(' ') ?? []
    const refs = new Map<string, string>()
    const tips = new Set<string>()
    for (; line !== null; line = await readLine(reader)) {
      if (line.startsWith('shallow ')) continue
      const [, id, name] = /^([0-9a-f]{40,64}) ([^\0]+)/.exec(line) ?? []
      if (!id || !name || refs.size > MOST_REFS) throw new GitProtocolError('its list of refs cannot be read')
      if (!/^refs\/(heads|tags)\//.test(name)) continue
      if (!name.endsWith('^{}')) refs.set(name, id)
      tips.add(id)
    }
    const defaultBranch = capabilities
      .find((name) => name.startsWith(DEFAULT_BRANCH))
      ?.slice(DEFAULT_BRANCH.length)
    return { refs, tips, defaultBranch: defaultBranch ?? null, capabilities, format: formatIn(capabilities) }
  }

  /** Which of these objects the server has. Nothing is downloaded. */
  async findKnown(advertisement: Advertisement, ids: readonly string[]): Promise<Set<string>> {
    const [anyTip] = advertisement.refs.values()
    const known = new Set<string>()
    if (!anyTip || !advertisement.capabilities.includes('multi_ack_detailed')) return known
    const wants = wantLines(advertisement, [anyTip], ['multi_ack_detailed'])
    const reader = await this.#ask([...wants, FLUSH, ...haveLines(ids), FLUSH])
    for (let line = await readLine(reader); line !== 'NAK'; line = await readLine(reader)) {
      // "ready" also follows an object that the server lacks.
      const [word, id = '', status] = line?.split(' ') ?? []
      if (word !== 'ACK') throw new GitProtocolError('it did not say which commits it has')
      if (status === 'common') known.add(id)
    }
    return known
  }

  /** The commits that lead to `wanted`, without those that lead to `had`. Files come too only if the server cannot filter. */
  async fetchCommits(
    advertisement: Advertisement,
    wanted: readonly string[],
    had: readonly string[],
  ): Promise<GitObjects> {
    const filter = advertisement.capabilities.includes('filter') ? [packet('filter tree:0\n')] : []
    const wants = wantLines(advertisement, wanted, ['ofs-delta', 'filter', 'no-progress'])
    const reader = await this.#ask([...wants, ...filter, FLUSH, ...haveLines(had), packet('done\n')])
    // A packet's length is hexadecimal, so only the pack starts with a P.
    while ((await reader.peek()).toString('latin1', 0, 1) !== 'P') {
      if (!/^(ACK|NAK)/.test((await readLine(reader)) ?? '')) throw new GitProtocolError('it sent no commits')
    }
    return readPack(reader, advertisement.format)
  }

  async #ask(request: readonly Buffer[]): Promise<ByteReader> {
    const reply = await this.#uploadPack.ask(Buffer.concat(request))
    return reply === this.#uploadPack.advertisement ? this.#first : this.#readerOf(reply)
  }

  #readerOf(source: AsyncIterable<Buffer>): ByteReader {
    return new ByteReader(source, {
      mostBytes: MOST_REPLY_BYTES,
      patienceMs: PATIENCE_MS,
      signal: this.#signal,
    })
  }
}

function wantLines(
  { capabilities, format }: Advertisement,
  ids: readonly string[],
  used: readonly string[],
): Buffer[] {
  const agreed = [...used, `object-format=${format}`].filter((name) => capabilities.includes(name))
  return ids.map((id, index) => packet(`${['want', id, ...(index === 0 ? agreed : [])].join(' ')}\n`))
}

function haveLines(ids: readonly string[]): Buffer[] {
  return ids.map((id) => packet(`have ${id}\n`))
}
