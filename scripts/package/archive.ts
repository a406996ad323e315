import { execFileSync } from 'node:child_process'
import { basename, dirname, join } from 'node:path'
import project from '../../package.json' with { type: 'json' }

/** Gives the path of a .tar.gz that unpacks to one folder, named without a version so that an update can replace it. */
export function makeArchive(unpacked: string, out: string, { quick }: { quick: boolean }): string {
  const archive = join(out, `drawbridge-${project.version}-linux-${process.arch}.tar.gz`)
  execFileSync('tar', [
    '--create',
    `--file=${archive}`,
    `--use-compress-program=gzip ${quick ? '-1' : '-6'}`,
    '--owner=root:0',
    '--group=root:0',
    `--transform=s/^${basename(unpacked)}/drawbridge/`,
    `--directory=${dirname(unpacked)}`,
    basename(unpacked),
  ])
  return archive
}
