// Holds the layers of docs/architecture.md. Biome matches an import by its spelling and not by the file
// that it leads to, so it cannot tell one subject from another. Tests may import from any layer.
import { globSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'

/** A subject of the core may import those before it. */
const CORE =
  'host health away hide permissions keychain audit window diagnostics requests settings processes pushes network confinement limits sandboxes clients gate connections files programs screens client-configs'

/** Lowest first. A path may import what starts with an earlier entry, and a `*` stands for separate subjects. */
const ORDER = [
  'main/model/',
  'main/lib/',
  ...CORE.split(' ').map((subject) => `main/core/${subject}/`),
  'main/core/needs.ts',
  'main/core/build.ts',
  'main/features/*',
  'main/shells/*',
  'main/app.ts',
  'main/index.ts',
]

const TEST_CODE = /\.(test|fixture)\.ts$/

function subjectOf(path: string): { name: string; rank: number } {
  const rank = ORDER.findIndex((entry) => path.startsWith(entry.replace('*', '')))
  const entry = ORDER[rank] ?? '*'
  return { name: entry.endsWith('*') ? path.split('/', 3).join('/') : entry.replace(/\/$/, ''), rank }
}

/** Why the import is wrong, or null. */
function faultOf(file: string, target: string): string | null {
  if (TEST_CODE.test(target)) return 'Only tests may import tests and fixtures.'
  if (file.startsWith('preload/'))
    return /^(preload|main\/model)\//.test(target) ? null : 'The contract imports main/model alone.'
  if (target.startsWith('preload/'))
    return /^main\/(model|lib)\//.test(file) ? 'Only the core and what is above it know the contract.' : null
  if (target === 'package.json') return null
  if (!target.startsWith('main/')) return 'Main imports only main, preload and package.json.'
  const [from, to] = [subjectOf(file), subjectOf(target)]
  const unlisted = [from, to].find(({ rank }) => rank < 0)
  if (unlisted) return `Give ${unlisted.name} its place in scripts/layers.ts.`
  if (from.name === to.name || to.rank < from.rank) return null
  return `${from.name} may not import ${to.name}. Move what they share down a layer, or hand it over in main/app.ts.`
}

const files = globSync('{main,preload}/**/*.ts').filter((file) => !TEST_CODE.test(file))
for (const file of files) {
  for (const [, path = ''] of readFileSync(file, 'utf8').matchAll(
    /\b(?:from|import|declare module)[\s(]+'(\.[^']*)'/g,
  )) {
    const fault = faultOf(file, join(dirname(file), path))
    if (!fault) continue
    console.error(`${file} imports ${path}: ${fault}`)
    process.exitCode = 1
  }
}
