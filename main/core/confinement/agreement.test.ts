// The file tools, search, the sandbox and checkpoints must give one answer, on trees that nobody chose.
import { mkdirSync, symlinkSync } from 'node:fs'
import { dirname, join } from 'node:path'
import * as fc from 'fast-check'
import { expect, onTestFinished, test } from 'vitest'
import { fileTools } from '../../features/files/files.fixture.ts'
import { GAP } from '../../features/review/attribution.ts'
import { Timeline } from '../../features/review/timeline.ts'
import { ignoredByGit } from '../hide/hide-patterns.fixture.ts'

const FOLDERS = ['a', 'keys', 'Taxes (2025)', '(admin)', '[id]', 'é', '.cache', '-x']
const NAMES = [
  '.env',
  '.env.example',
  'token (1).json',
  'k.pem',
  '#notes#',
  '!b',
  'a*b',
  "it's",
  'ü.txt',
  'c\\d',
]
const PATTERNS = [
  ...['.env*', '!.env.example', 'token (1).json', 'Taxes (2025)/', '**/(admin)/*', '*.pem', '!a/**/*.pem'],
  ...[
    '\\#notes#',
    '#notes#',
    '\\!b',
    'a\\*b',
    '\\[id]',
    '[id]',
    '/keys',
    'keys/',
    '!keys/',
    'é/**',
    '??.txt',
  ],
]
const path = fc
  .tuple(fc.array(fc.constantFrom(...FOLDERS), { maxLength: 7 }), fc.constantFrom(...NAMES))
  .map(([folders, name]) => join(...folders, name))
const trees = fc.record({
  names: fc.uniqueArray(path, { minLength: 24, maxLength: 30 }),
  patterns: fc.shuffledSubarray(PATTERNS, { minLength: 3, maxLength: 7 }),
})
const quoted = (name) => `'./${name.replaceAll("'", `'\\''`)}'`

async function those(names, holds) {
  const found = []
  for (const name of names) if (await holds(name)) found.push(name)
  return found
}

test.runIf(process.platform === 'linux').for(await fc.sample(trees, { seed: 20_261, numRuns: 8 }))(
  'all agree on what is hidden and protected under $patterns',
  async ({ names, patterns }) => {
    const files = fileTools(Object.fromEntries(names.map((name) => [name, 'content\n'])))
    const { world, shop } = files
    const folders = [{ path: shop, access: 'write', hide: patterns }]
    files.folders = folders
    const hidden = ignoredByGit(world.paths.home, shop, patterns, names)
    const visible = names.filter((name) => !hidden.includes(name))

    // Every file has a link to it, and three of those are run by way of a second link, in any folder.
    const links = names.map((_, index) => `links/${index}`)
    mkdirSync(files.path('links'))
    for (const [index, name] of names.entries()) symlinkSync(`../${name}`, files.path(links[index]))
    const places = [...new Set(visible.map((name) => dirname(name)))].slice(-3)
    const run = visible.slice(0, places.length)
    for (const [index, place] of places.entries())
      symlinkSync(files.path(links[names.indexOf(run[index])]), files.path(join(place, '.envrc')))
    const readable = [...visible, ...links.filter((_, index) => visible.includes(names[index]))]
    const writable = visible.filter((name) => !run.includes(name))

    const works = (tool, more) => async (path) => (await files.call(tool, { path, ...more })).code === 'ok'
    const inside = async (attempt, all) => {
      const script = all.map((name, index) => `(${attempt} ${quoted(name)}) >/dev/null 2>&1 && echo ${index}`)
      const { output } = await world.run(script.join('\n'), { confinement: { folders, network: 'off' } })
      return all.filter((_, index) => output.split('\n').includes(String(index)))
    }
    const { entries } = await files.must('fs_list', { depth: 9, include_ignored: true })
    const { matches } = await files.must('fs_search', { pattern: 'content', include_ignored: true })
    const timeline = new Timeline(world.paths)
    onTestFinished(() => timeline.close())
    const privacy = { platform: 'linux', paths: [], folders }
    const situation = { folder: shop, queue: null, privacy, authors: [GAP], now: Date.now() }
    timeline.catchUp(situation)
    for (const name of names) files.save(name, 'changed by the user\n')
    timeline.catchUp(situation)
    const changes = timeline.review({ folder: shop }).rows

    expect({
      listed: names.filter((name) => entries.some((entry) => entry.name === name)),
      searched: names.filter((name) => matches.some((match) => match.path === name)),
      checkpointed: names.filter((name) => changes.some((change) => change.path === name)),
      readByTool: await those([...names, ...links], works('fs_read')),
      readByCommand: await inside('cat', [...names, ...links]),
      writtenByTool: await those(names, works('fs_write', { content: 'agent' })),
      writtenByCommand: await inside('echo agent >>', names),
    }).toEqual({
      listed: visible,
      searched: visible,
      checkpointed: visible,
      readByTool: readable,
      readByCommand: readable,
      writtenByTool: writable,
      writtenByCommand: writable,
    })
  },
)
