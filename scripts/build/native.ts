// Compiles the C code. native/NAME/main.c makes the program dist/native/NAME, and native/NAME/addon.c
// the Node addon dist/native/NAME.node, each from its folder's sources and those in native/common.
// A program that has bash scripts is put into the folder dist/native/NAME, together with them.
import { execFile } from 'node:child_process'
import { copyFileSync, existsSync, globSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { promisify } from 'node:util'
import { relayAnswers } from './relay-answers.ts'

export interface NativeTarget {
  name: string
  sources: string[]
  isAddon: boolean
}

const ANSWERS = '.cache/generated/relay-answers.h'

export const C_FLAGS = [
  '-std=gnu11',
  '-D_GNU_SOURCE',
  '-Wall',
  '-Wextra',
  '-Inative/common',
  `-I${dirname(ANSWERS)}`,
  '-Inode_modules/node-api-headers/include',
]
const RELEASE_FLAGS = ['-O2', '-fstack-protector-strong', '-U_FORTIFY_SOURCE', '-D_FORTIFY_SOURCE=2']
// Symbols are bound at the start, and then read-only. Each forked warden would otherwise look its own up again.
const LINK_FLAGS = process.platform === 'linux' ? ['-Wl,-z,relro,-z,now'] : []

/** A source named *-linux.c or *-darwin.c is compiled for that system only, and *.test.c never. */
export function nativeTargets(platform: string = process.platform): NativeTarget[] {
  const forPlatform = (file: string): boolean =>
    (/-(linux|darwin)\.c$/.exec(file)?.[1] ?? platform) === platform
  return globSync(`native/*/{main,addon,addon-${platform}}.c`).map((entry) => {
    const isAddon = basename(entry) !== 'main.c'
    const sources = globSync([`${dirname(entry)}/*.c`, 'native/common/*.c'])
    return {
      name: basename(dirname(entry)) + (isAddon ? '.node' : ''),
      sources: sources.filter((file) => forPlatform(file) && !file.endsWith('.test.c')),
      isAddon,
    }
  })
}

/** An unchanged header keeps its time, so that nothing is compiled again. */
export async function generateHeaders(): Promise<void> {
  const text = await relayAnswers()
  mkdirSync(dirname(ANSWERS), { recursive: true })
  if (!existsSync(ANSWERS) || readFileSync(ANSWERS, 'utf8') !== text) writeFileSync(ANSWERS, text)
}

export async function buildNative(): Promise<void> {
  await generateHeaders()
  mkdirSync('dist/native', { recursive: true })
  const headers = [...globSync('native/*/*.h'), ANSWERS]
  const shared =
    process.platform === 'darwin' ? ['-bundle', '-undefined', 'dynamic_lookup'] : ['-shared', '-fPIC']
  await Promise.all(
    nativeTargets().map(async ({ name, sources, isAddon }) => {
      const scripts = globSync(`native/${name}/*.bash`)
      const out = join('dist/native', name, scripts.length > 0 ? name : '')
      mkdirSync(dirname(out), { recursive: true })
      for (const script of scripts) copyFileSync(script, join(dirname(out), basename(script)))
      const built = existsSync(out) ? statSync(out).mtimeMs : 0
      if ([...sources, ...headers].every((file) => statSync(file).mtimeMs < built)) return
      const args = [
        ...C_FLAGS,
        ...RELEASE_FLAGS,
        ...LINK_FLAGS,
        ...(isAddon ? shared : []),
        ...sources,
        '-o',
        out,
      ]
      const { stderr } = await promisify(execFile)(process.env.CC ?? 'cc', args)
      process.stderr.write(stderr)
    }),
  )
}
