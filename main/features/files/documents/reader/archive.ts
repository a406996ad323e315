// An archive's listing, one of its members, or the text of them all. Nothing is unpacked to the disk.
import { countOf, sizeInWords } from '../../../../core/files/limits.ts'
import { nameInListing } from '../../../../core/files/lookalikes.ts'
import { type Answer, type AnswerOf, gapInSearch } from '../answer.ts'
import { formatOf, isPicture } from '../formats.ts'
import { MAX_MEMBER_BYTES, MAX_MEMBERS, MAX_TEXT_CHARS, MAX_UNPACKED_BYTES } from '../limits.ts'
import type { Selection } from '../order.ts'
import { Refusal, refusalFor } from './refusal.ts'

export interface Member {
  name: string
  size: number
  /** Said in the listing in the place of the size, as in "link to a.txt". Such a member has no content. */
  instead?: string | undefined
  isEncrypted?: boolean
  /** Call it before going on to the next member. */
  read(): Promise<Buffer>
}

export interface Archive {
  /** As in "a zip archive". */
  about: string
  members(): AsyncIterable<Member> | Iterable<Member>
}

type ReadMember = (bytes: Buffer, name: string, selection: Selection) => Promise<Answer>

/** macOS stores each file's attributes as a member of their own. */
const FINDER_DATA = /^__MACOSX\/(.*\/)?\._/

/** A process reads one file, so this counts for that file and all that is nested in it. */
let unpackedBytes = 0

export function countUnpacked(bytes: number): void {
  unpackedBytes += bytes
  if (unpackedBytes > MAX_UNPACKED_BYTES) throw unpacksTooFar(MAX_UNPACKED_BYTES)
}

export function unpacksTooFar(limit = MAX_MEMBER_BYTES): Refusal {
  return new Refusal('too_large', `unpacks to more than ${sizeInWords(limit)}. Open it from the shell.`)
}

export function tooManyMembers(): Refusal {
  return new Refusal(
    'too_large',
    `has more than ${MAX_MEMBERS.toLocaleString('en')} members. Open it from the shell.`,
  )
}

export function readArchive(archive: Archive, selection: Selection, read: ReadMember): Promise<Answer> {
  const { member, everyMember, ...rest } = selection
  if (member !== undefined)
    return readOne(archive, member, (bytes, name, inner) => read(bytes, name, { ...rest, member: inner }))
  return everyMember ? readAll(archive, read) : list(archive)
}

async function list(archive: Archive): Promise<Answer> {
  const lines: string[] = []
  for await (const { name, size, instead, isEncrypted } of archive.members()) {
    const detail = instead ?? `${sizeInWords(size)}${isEncrypted ? ', encrypted' : ''}`
    if (lines.push(`${nameInListing(name)} (${detail})\n`) > MAX_MEMBERS) throw tooManyMembers()
  }
  return {
    kind: 'text',
    about: `${archive.about} of ${countOf(lines.length, 'member')}`,
    text: lines.join(''),
    hint: 'Set member to read one.',
    isListing: true,
  }
}

/** `tar` often stores "./a", and macOS stores an accent apart from its letter. */
const plain = (name: string): string => name.replace(/^\.\/|\/$/g, '').normalize()

async function readOne(
  archive: Archive,
  wanted: string,
  read: (bytes: Buffer, name: string, inner?: string) => Promise<Answer>,
): Promise<Answer> {
  for await (const member of archive.members()) {
    const asFolder = `${plain(member.name)}/`
    if (!member.instead && plain(wanted).startsWith(asFolder))
      return read(await member.read(), member.name, plain(wanted).slice(asFolder.length))
    if (plain(member.name) !== plain(wanted)) continue
    if (member.instead) throw new Refusal('invalid_input', `is a ${member.instead}, and has no content.`)
    const answer = await read(await member.read(), member.name)
    return answer.kind === 'text' && answer.isListing
      ? { ...answer, hint: 'To read one, add a slash and its name to member.' }
      : answer
  }
  throw new Refusal('not_found', 'does not exist. Leave member out to list the archive.')
}

async function readAll(archive: Archive, read: ReadMember): Promise<Answer> {
  const members: AnswerOf<'members'>['members'] = []
  let room = MAX_TEXT_CHARS
  for await (const member of archive.members()) {
    const { name } = member
    if (member.instead || FINDER_DATA.test(name)) continue
    if (room < 0 || members.length === MAX_MEMBERS)
      return {
        kind: 'members',
        members,
        gap: `It has too much text, so the members from ${name} on were left out.`,
      }
    const answer = await member
      .read()
      .then((bytes) => (isPicture(formatOf(bytes)) ? null : read(bytes, name, {})))
      .catch(refusalFor)
    if (answer?.kind === 'refusal') members.push({ name, text: '', gap: `It ${answer.reason}` })
    if (answer?.kind !== 'text') continue
    members.push(
      answer.isListing
        ? { name, text: '', gap: 'It is an archive too.' }
        : { name, text: answer.text, gap: gapInSearch(answer) },
    )
    room -= answer.text.length
  }
  return { kind: 'members', members }
}
