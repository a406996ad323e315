// Makes the .deb from the unpacked app, with dpkg-deb. It needs no root.
import { execFileSync } from 'node:child_process'
import { chmodSync, cpSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import project from '../../package.json' with { type: 'json' }

const FOLDER = 'opt/drawbridge'
const COPIES = {
  'scripts/package/deb/postinst': 'DEBIAN/postinst',
  'scripts/package/deb/postrm': 'DEBIAN/postrm',
  'scripts/package/deb/apparmor-profile': `${FOLDER}/resources/apparmor-profile`,
  'scripts/package/deb/drawbridge.desktop': `usr/share/applications/${project.desktopName}`,
  'assets/icon.png': 'usr/share/icons/hicolor/512x512/apps/drawbridge.png',
  'assets/icon.svg': 'usr/share/icons/hicolor/scalable/apps/drawbridge.svg',
  LICENSE: 'usr/share/doc/drawbridge/copyright',
}
// GTK brings the rest of what Electron links to. The t64 packages of newer releases provide these names.
const DEPENDS = [
  'bubblewrap',
  'libasound2t64 | libasound2',
  'libatspi2.0-0',
  'libgbm1',
  'libgtk-3-0',
  'libnotify4',
  'libnss3',
  'libsecret-1-0',
  'libstdc++6',
  'libudev1',
  'xdg-utils',
]
const RECOMMENDS = ['at-spi2-core', 'git', 'gnome-keyring | kwalletmanager | keepassxc']

const read = (program: string, ...args: string[]): string =>
  execFileSync(program, args, { encoding: 'utf8' }).trim()

/** Gives the path of the .deb. */
export function makeDeb(
  unpacked: string,
  out: string,
  { quick, electron }: { quick: boolean; electron: string },
): string {
  const stage = mkdtempSync(join(out, 'deb-'))
  const place = (path: string): string => {
    mkdirSync(dirname(join(stage, path)), { recursive: true })
    return join(stage, path)
  }
  try {
    cpSync(unpacked, place(FOLDER), { recursive: true, verbatimSymlinks: true })
    for (const [source, target] of Object.entries(COPIES)) cpSync(source, place(target))
    symlinkSync(`../../${FOLDER}/bin/drawbridge`, place('usr/bin/drawbridge'))
    const architecture = read('dpkg', '--print-architecture')
    writeFileSync(
      place('DEBIAN/control'),
      control(architecture, Number.parseInt(read('du', '-sk', stage), 10), electron),
    )
    read('chmod', '-R', 'u=rwX,go=rX', stage)
    // Chromium falls back on this helper where users may not make namespaces.
    chmodSync(join(stage, FOLDER, 'chrome-sandbox'), 0o4755)

    const deb = join(out, `drawbridge_${project.version}_${architecture}.deb`)
    read('dpkg-deb', '--root-owner-group', ...(quick ? ['-Zzstd', '-z1'] : ['-Zxz']), '--build', stage, deb)
    return deb
  } finally {
    rmSync(stage, { recursive: true })
  }
}

function control(architecture: string, kilobytes: number, electron: string): string {
  // The C code was linked against this machine's C library.
  const libc = read('getconf', 'GNU_LIBC_VERSION').replace('glibc ', '')
  return `Package: drawbridge
Version: ${project.version}
Architecture: ${architecture}
Maintainer: ${project.author} <maintainers@drawbridge.invalid>
Installed-Size: ${kilobytes}
Depends: libc6 (>= ${libc}), ${DEPENDS.join(', ')}
Recommends: ${RECOMMENDS.join(', ')}
Electron-Version: ${electron}
Section: devel
Priority: optional
Description: ${project.description}
 A tray app that shows what AI clients may do, asks before anything risky,
 stops everything with one click, and keeps an audit log.
`
}
