// A workspace's git remote and commit, read from files. Running git would run what its config names.
import { join, resolve } from 'node:path'
import { readSmallFile } from '../../../core/confinement/git-layout.ts'
import { statOf } from '../../../core/programs/files.ts'
import { foldersUpFrom } from '../../../core/programs/packages.ts'

export interface Identity {
  remote: string | null
  commit: string | null
}

export function identityOf(workspace: string): Identity {
  const root = foldersUpFrom(workspace).find((folder) => statOf(join(folder, '.git')))
  if (!root) return { remote: null, commit: null }
  const pointer = /^gitdir: (.+)/.exec(readSmallFile(join(root, '.git')))?.[1]
  const own = resolve(root, pointer?.trim() ?? '.git')
  const shared = resolve(own, readSmallFile(join(own, 'commondir')).trim())
  return { remote: remoteIn(readSmallFile(join(shared, 'config'))), commit: commitOf(own, shared) }
}

/** origin, or else the first, without the credentials that a URL may hold. */
function remoteIn(config: string): string | null {
  const remotes = config.split(/^[ \t]*\[/m).flatMap((section) => {
    const name = /^remote[ \t]+"(.*)"\]/i.exec(section)?.[1]
    const url = /^[ \t]*url[ \t]*=(.+)/im.exec(section)?.[1]
    return name && url ? [{ name, url: url.trim().replaceAll('"', '').slice(0, 500) }] : []
  })
  const remote = remotes.find(({ name }) => name === 'origin') ?? remotes[0]
  return remote?.url.replace(/^(https?:\/\/)[^/]*@/i, '$1') ?? null
}

function commitOf(own: string, shared: string): string | null {
  const head = readSmallFile(join(own, 'HEAD')).trim()
  const ref = /^ref: (refs\/\S+)$/.exec(head)?.[1]
  const packed = (): string | undefined =>
    readSmallFile(join(shared, 'packed-refs'))
      .split('\n')
      .find((line) => line.endsWith(` ${ref}`))
  const text = ref ? readSmallFile(join(shared, ref)) || packed() : head
  return /^([0-9a-f]{64}|[0-9a-f]{40})\b/.exec(text ?? '')?.[1] ?? null
}
