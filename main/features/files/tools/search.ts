import { join } from 'node:path'
import { z } from 'zod'
import { ClientFileView, isConcealed, pathInput } from '../../../core/files/client-file-view.ts'
import { countOf, MAX_REPLY_CHARS, sizeInWords } from '../../../core/files/limits.ts'
import { defineTool, replyWithNote, type Tool } from '../../../core/gate/tool.ts'
import { isInside } from '../../../core/host/paths.ts'
import type { FilesAction, Touch } from '../../../core/permissions/files.ts'
import { readAt } from '../../../lib/disk/bytes.ts'
import { openFile, statOfExisting } from '../../../lib/disk/pinned.ts'
import { Failure } from '../../../model/failure.ts'
import { formatOf, isPicture, TELLING_BYTES } from '../documents/formats.ts'
import { ALWAYS_IGNORED } from './ignoring.ts'
import { globInput } from './list.ts'
import { type Parts, READS } from './parts.ts'
import { type Ending, ripgrep } from './ripgrep.ts'
import {
  type Candidate,
  DOCUMENT_GLOBS,
  gatherText,
  type Hit,
  isUnfinished,
  placeOf,
  searchText,
  skippedNote,
} from './search-documents.ts'

const MAX_MATCHES = 200
const MAX_PATTERN_CHARS = 4000
const MAX_LINE_BYTES = 300
/** ripgrep holds a whole line in memory, so a file with one endless line would take as much. */
const MAX_FILE_BYTES = 512 * 1024 * 1024

const input = z.strictObject({
  pattern: z
    .string()
    .refine(
      (pattern) => pattern.length <= MAX_PATTERN_CHARS && !/[\0\n]/.test(pattern),
      `must be one line of at most ${MAX_PATTERN_CHARS} characters`,
    ),
  path: pathInput.optional(),
  glob: globInput.optional(),
  literal: z.boolean().optional(),
  ignore_case: z.boolean().optional(),
  context: z.int().min(0).max(20).optional(),
  include_ignored: z.boolean().optional(),
})

interface SearchPlan extends FilesAction {
  touches: [Touch]
  query: Omit<z.infer<typeof input>, 'path'>
}

function matchingArgs({ pattern, literal, ignore_case, context }: SearchPlan['query']): string[] {
  return [
    ...['--no-config', '--crlf', '--line-number', '--no-heading', '--color=never'],
    ...(literal ? ['--fixed-strings'] : []),
    ...(ignore_case ? ['--ignore-case'] : []),
    `--context=${context ?? 0}`,
    `--regexp=${pattern}`,
  ]
}

function argsOf(query: SearchPlan['query']): string[] {
  const { glob, include_ignored } = query
  // As a type, a glob narrows the search. As --glob, it would bring ignored files back in.
  const narrowing =
    glob && /^[^!/:][^/:]*$/.test(glob) ? [`--type-add=wanted:${glob}`, '--type=wanted'] : [`--glob=${glob}`]
  return [
    ...['--no-messages', '--no-require-git', '--hidden', '--no-mmap', '--null', '--with-filename'],
    ...[`--max-columns=${MAX_LINE_BYTES}`, '--max-columns-preview', `--max-filesize=${MAX_FILE_BYTES}`],
    `--max-count=${MAX_MATCHES + 1}`,
    ...(glob ? narrowing : []),
    ...(include_ignored ? ['--no-ignore'] : ALWAYS_IGNORED.map((name) => `--glob=!${name}`)),
    // The rest of a name after a newline would pass for a whole path, and be judged as another file.
    '--glob=!*\n*',
    ...matchingArgs(query),
  ]
}

function lineOf(hit: Hit): string {
  const text = hit.within ? `[${hit.within}] ${hit.text}` : hit.text
  return [placeOf(hit), hit.line, text].join(hit.isMatch ? ':' : '-')
}

function inOrder(a: Hit, b: Hit): number {
  const [one, other] = [`${a.path}\0${a.member}`, `${b.path}\0${b.member}`]
  return one === other ? a.line - b.line : one < other ? -1 : 1
}

export function searchTool(parts: Parts): Tool {
  const { places } = parts
  return defineTool({
    name: 'fs_search',
    description:
      'Search file contents with a ripgrep regex. Gives path:line:text, also for PDF and Office files, and for an archive given as path. Ignored and other binary files are left out.',
    input,
    annotations: READS,
    plan: ({ path = '.', ...query }, context): SearchPlan => ({
      kind: 'files',
      touches: [new ClientFileView(places, context).touchAny(path, 'read')],
      query,
    }),
    summary: (plan, context) => `search ${new ClientFileView(places, context).forUser(plan.touches[0].path)}`,
    preview: ({ query }) => [{ kind: 'code', label: 'Pattern', text: query.pattern }],
    async run({ touches: [root], query }, context) {
      const fileView = new ClientFileView(places, context)
      const name = fileView.forClient(root.path)
      using file = statOfExisting(root.path).isDirectory() ? null : openFile(root.path)
      if (file && file.size > MAX_FILE_BYTES) {
        throw new Failure(
          'too_large',
          `${name} has more than ${sizeInWords(MAX_FILE_BYTES)}. Search it from the shell.`,
        )
      }
      if (!file && root.nature === 'credentials') {
        throw new Failure(
          'denied',
          `${name} holds credentials, and is not searched as a whole. Ask for the one file that you need.`,
        )
      }

      const hits: Hit[] = []
      let count = 0
      let isBinary = false
      let room = MAX_REPLY_CHARS
      const take = (hit: Hit): boolean => {
        room -= lineOf(hit).length + 1
        if (room < 0 || (hit.isMatch && count === MAX_MATCHES)) return false
        hits.push(hit)
        count += Number(hit.isMatch)
        return true
      }
      const isShown = (found: string): boolean =>
        !isConcealed(fileView.natureOf(join(root.path, found), 'read'), root)
      const onLine = (printed: string): boolean => {
        const [, found, line, mark, text = ''] = /^([^\0]+)\0(\d+)([:-])(.*?)\r?$/s.exec(printed) ?? []
        if (file && !found) isBinary ||= printed.includes('binary file matches')
        if (!found || (!file && !isShown(found))) return true
        return take({ path: file ? name : join(found), line: Number(line), text, isMatch: mark === ':' })
      }
      const where = file
        ? { args: [...argsOf(query), '-'], cwd: '/', stdin: file.descriptor, approved: null }
        : {
            args: [...argsOf(query), '.'],
            cwd: name,
            stdin: 'ignore' as const,
            documentGlobs: DOCUMENT_GLOBS,
            approved: fileView.isOpen(root) ? null : root.path,
          }
      const format = file ? formatOf(await readAt(file.descriptor, 0, TELLING_BYTES)) : undefined
      const isDocument = format !== undefined && !isPicture(format)
      let ending: Ending = { cause: 'done', complaint: '', documents: [] }
      if (!isDocument) ending = await ripgrep(parts, { ...where, onLine }, context)

      const candidates: Candidate[] = isDocument
        ? [{ real: root.path, path: name }]
        : ending.documents
            .filter((found) => isInside(join(root.path, found), root.path) && isShown(found))
            .sort()
            .map((found) => ({ real: join(root.path, found), path: join(found) }))
      const gathered = await gatherText(
        parts,
        candidates,
        { isNamed: isDocument, hasMatches: count > 0 },
        context,
      )
      const textMatches = count
      if (gathered.sources.length > 0) {
        const search = { args: matchingArgs(query), contextLines: query.context ?? 0, take }
        ending = await searchText(parts, gathered.sources, search, context)
      }
      const { cause, complaint } = ending
      if (complaint && count === 0 && /regex|glob|not allowed/.test(complaint)) {
        const words = complaint.replace(/^rg: |\n+Consider enabling.*/gs, '').trim()
        throw new Failure('invalid_input', `${words}\nMend it, or set literal to search for plain text.`)
      }

      hits.sort(inOrder)
      const notes = [
        isBinary && `${name} is a binary file, and it matches.`,
        count === 0 &&
          !isBinary &&
          cause === 'done' &&
          `No matches in ${name}.${file || query.include_ignored ? '' : ' Set include_ignored to search ignored files too.'}`,
        cause === 'enough' &&
          `[Stopped after ${countOf(count, 'match', 'matches')}. Narrow the search with pattern, path or glob.]`,
        cause === 'time' && '[The search ran out of time. Narrow it with path or glob.]',
        count > textMatches && "[A document's line is the offset for fs_read, without page.]",
        isUnfinished(gathered) &&
          `[There is more to search.${textMatches > 0 ? ' With a glob such as *.pdf, one call reads more documents.' : ''}]`,
        skippedNote(gathered),
      ]
      const rows = (wanted: boolean): Omit<Hit, 'isMatch'>[] =>
        hits.filter(({ isMatch }) => isMatch === wanted).map(({ isMatch: _, ...row }) => row)
      return replyWithNote(hits.map(lineOf), notes, {
        matches: rows(true),
        ...(query.context && { context: rows(false) }),
        truncated: cause !== 'done' || isUnfinished(gathered),
      })
    },
  })
}
