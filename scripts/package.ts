// `npm run package`: the installable files for this system, from the build in dist.
import { execFileSync } from 'node:child_process'
import { join, resolve } from 'node:path'
import { parseArgs } from 'node:util'
import { makeArchive } from './package/archive.ts'
import { makeDeb } from './package/deb.ts'
import { ACCEPTED_VARIABLE, electronToPack } from './package/electron-version.mjs'
import { onPath, stop } from './setup/shell.mjs'

const { values } = parseArgs({
  options: {
    out: { type: 'string', default: 'release' },
    only: { type: 'string' },
    electron: { type: 'string' },
    // Larger files, made in seconds: for tests.
    quick: { type: 'boolean', default: false },
  },
})
if (![undefined, 'deb', 'archive'].includes(values.only)) stop('--only takes deb or archive.')
const out = resolve(values.out)
const electronDist = process.env.ELECTRON_OVERRIDE_DIST_PATH

if (values.electron) process.env[ACCEPTED_VARIABLE] = values.electron
const { packed } = await Promise.resolve(process.env)
  .then(electronToPack)
  .catch(({ message }: Error) => stop(message))
console.log(`Packing Electron ${packed}.`)

const { build } = await import('electron-builder')
await build({
  config: { directories: { output: out }, electronVersion: packed, ...(electronDist && { electronDist }) },
})

// The builder's own deb and tar.gz targets download their tools, which not every machine can.
if (process.platform === 'linux') {
  const unpacked = join(out, process.arch === 'x64' ? 'linux-unpacked' : `linux-${process.arch}-unpacked`)
  // The builder's umask must not decide whether other users can run the app.
  execFileSync('chmod', ['-R', 'u=rwX,go=rX', unpacked])

  if (values.only !== 'deb') console.log(makeArchive(unpacked, out, values))
  if (values.only !== 'archive')
    console.log(
      onPath('dpkg-deb')
        ? makeDeb(unpacked, out, { ...values, electron: packed })
        : 'No .deb was made: dpkg-deb is missing.',
    )
}
