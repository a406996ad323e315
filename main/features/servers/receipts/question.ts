// What the user reads before they trust a server.
import { basename, relative } from 'node:path'
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff'
import { abbreviateHome } from '../../../core/host/paths.ts'
import type { Block } from '../../../model/request.ts'
import { type StdioLaunch, secretsOf } from '../declarations/launch.ts'
import { variablesIn } from '../declarations/variables.ts'
import type { Content, Inspection, Pin } from './inspection.ts'
import { describeValues, readableTerms } from './variable-values.ts'

const MOST_NOTES = 10
const MOST_EDITS = 1000

type Row = readonly [label: string, value: string]

export function describeServer(inspection: Inspection, before: Content | null, home: string): Block[] {
  const { entry, launch, identity, content, unpinned, reach } = inspection
  const short = (path: string): string => abbreviateHome(path, home)
  const listed = (label: string, names: readonly string[]): Row[] =>
    names.length > 0 ? [[label, names.join(', ')]] : []
  const folders = reach.confinement?.folders.filter(({ path }) => !reach.reads.includes(path)) ?? []

  const rows: Row[] =
    launch.transport === 'http'
      ? [['Transport', launch.isSse ? 'SSE' : 'Streamable HTTP']]
      : [
          ['Transport', 'stdio'],
          ['Executable', content.pins[0]?.real ?? launch.command],
          ['Working folder', launch.cwd === entry.workspace ? 'the workspace' : short(launch.cwd)],
          ...listed('Env file', launch.envFile ? [launch.envFile] : []),
          reach.confinement
            ? [
                'Confined to',
                [...folders.map(({ path, access }) => `${short(path)} (${access})`), networkOf(launch)].join(
                  ', ',
                ),
              ]
            : ['Confined', 'no: it can do whatever you can'],
        ]
  rows.push(
    ...listed('Secrets', [...secretsOf(launch).keys()]),
    ...listed('Uses your variables', [...new Set(variablesIn(JSON.stringify(entry.declaration)))]),
  )
  if (entry.workspace) {
    rows.push(
      ['Workspace', entry.workspace],
      ['Git remote', identity?.remote ?? 'none'],
      ...listed('Commit', identity?.commit ? [identity.commit] : []),
    )
  }
  rows.push(
    ['Declared in', entry.workspace ? relative(entry.workspace, entry.file) : basename(entry.file)],
    ['Declaration digest', content.declarationDigest],
  )

  const blocks: Block[] = [
    ...(before ? describeChanges(before, inspection, short) : []),
    launch.transport === 'http'
      ? { kind: 'code', label: 'Address', text: launch.url }
      : { kind: 'code', label: 'Command', text: commandLine([launch.command, ...launch.args]) },
    ...describeValues(inspection),
    { kind: 'facts', rows },
  ]
  if (reach.reads.length > 0) blocks.push(listOf('Also reads, in order to run', reach.reads.map(short)))
  if (content.pins.length > 0) {
    const lines = content.pins.map((pin) => `${pin.sha256.slice(0, 8)} ${nameOf(pin, short)}`)
    blocks.push(listOf('Pinned files', lines))
  }
  const more = unpinned.length > MOST_NOTES ? ` And ${unpinned.length - MOST_NOTES} more.` : ''
  return [
    ...blocks,
    {
      kind: 'warning',
      text: `Cannot be pinned: ${unpinned
        .slice(0, MOST_NOTES)
        .join(' ')
        .replace(/^./, (first) => first.toLowerCase())}${more}`,
    },
  ]
}

/** Quoted as a shell would need it, so that each argument's ends can be seen. */
export function commandLine(words: readonly string[]): string {
  const quote = (word: string): string => {
    if (/^[\w@%+=:,./-]+$/.test(word)) return word
    return /["$`\\!]/.test(word) || !word.includes("'") ? `'${word.replaceAll("'", "'\\''")}'` : `"${word}"`
  }
  return words.map(quote).join(' ')
}

/** The pins that differ, each as it was and as it is. */
export function changedPins(before: Content, now: Content): { was?: Pin; is?: Pin }[] {
  const keyOf = ({ path, script }: Pin): string => JSON.stringify([path, script])
  const [was, is] = [before, now].map(({ pins }) => new Map(pins.map((pin) => [keyOf(pin), pin])))
  return [...new Set([...before.pins, ...now.pins].map(keyOf))]
    .map((key) => ({ was: was?.get(key), is: is?.get(key) }))
    .filter((pair) => pair.was?.sha256 !== pair.is?.sha256 || pair.was?.real !== pair.is?.real)
}

function listOf(label: string, lines: readonly string[]): Block {
  return { kind: 'list', label, items: lines.map((text) => ({ text })) }
}

function describeChanges(before: Content, inspection: Inspection, short: (path: string) => string): Block[] {
  const now = inspection.content
  const changes = changedPins(before, now)
  const lines = changes.map(({ was, is }) => {
    if (was && is)
      return `Changed: ${nameOf(is, short)} (${was.sha256.slice(0, 8)} to ${is.sha256.slice(0, 8)})`
    return `${is ? 'New' : 'Gone'}: ${nameOf((is ?? was) as Pin, short)}`
  })
  const [termsBefore = '', termsNow = ''] = [before, now].map(({ terms }) => readableTerms(terms, inspection))
  return [
    ...(termsBefore === termsNow ? [] : [diffBlock('The declaration', termsBefore, termsNow)]),
    ...(lines.length > 0 ? [listOf('Files that changed', lines)] : []),
    ...changes.flatMap(({ was, is }) =>
      is?.text !== undefined && was?.text !== undefined && is.text !== was.text
        ? [diffBlock(nameOf(is, short), was.text, is.text)]
        : [],
    ),
  ]
}

export function diffBlock(label: string, before: string, after: string): Block {
  const [was = '', is = ''] = [before, after].map((text) => text.replace(/(?<=[^\n])$/, '\n'))
  const options = { maxEditLength: MOST_EDITS, headerOptions: FILE_HEADERS_ONLY }
  const text = createTwoFilesPatch('trusted', 'now', was, is, undefined, undefined, options)
  return text ? { kind: 'diff', label, text } : { kind: 'code', label: `${label}, rewritten`, text: after }
}

function nameOf({ path, real, script }: Pin, short: (path: string) => string): string {
  if (script) return `${short(path)}, script "${script}"`
  return path === real ? short(path) : `${short(path)} → ${short(real)}`
}

function networkOf({ network, hosts }: StdioLaunch): string {
  if (hosts) return `with connections only to ${hosts.join(', ')}`
  return network ? 'with the network and localhost, which no rule for hosts limits' : 'without the network'
}
