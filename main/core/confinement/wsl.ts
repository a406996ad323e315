// Under WSL 2, the parts of the file system that belong to Windows or lead to it. A program that is
// started on the Windows side runs outside every sandbox.
import { existsSync, readFileSync } from 'node:fs'
import { release } from 'node:os'
import { isInside } from '../host/paths.ts'

/** WSL's handler of .exe files asks a socket in this folder to start the program. */
const INTEROP_SOCKETS = '/run/WSL'
/** WSLg's folder holds the sockets of the display, the clipboard and the microphone. */
const SERVICES = [INTEROP_SOCKETS, '/mnt/wslg', '/usr/lib/wsl']
/** Drives, and what other distributions such as Docker Desktop's share, appear here unless wsl.conf moves them. */
const DEFAULT_MOUNT_ROOT = '/mnt'
const DRIVE_TYPES = ['drvfs', '9p', 'virtiofs']

export class WindowsPaths {
  /** Hidden even inside an allowed folder. */
  readonly services: readonly string[]
  /** Where Windows drives and shares are mounted. */
  readonly drives: readonly string[]
  readonly #all: readonly string[]

  /** @param mountTable The text of /proc/self/mounts, or null on a machine that is not WSL. */
  constructor(mountTable: string | null = isWsl() ? readFileSync('/proc/self/mounts', 'utf8') : null) {
    this.services = mountTable === null ? [] : SERVICES
    this.drives = drivesIn(mountTable ?? '')
    this.#all = mountTable === null ? [] : [DEFAULT_MOUNT_ROOT, ...SERVICES, ...this.drives]
  }

  /** Whether a sandbox may show this path only if the user has allowed it. */
  includes(realPath: string): boolean {
    return this.#all.some((each) => isInside(realPath, each))
  }

  /** Whether the folder lies on a Windows drive, or holds one. */
  touchesDrive(realPath: string): boolean {
    return this.drives.some((drive) => isInside(realPath, drive) || isInside(drive, realPath))
  }
}

/** A kernel that the user built may have any name, and interop may be turned off, so either sign counts. */
function isWsl(): boolean {
  return /microsoft/i.test(release()) || existsSync(INTEROP_SOCKETS)
}

function drivesIn(mountTable: string): string[] {
  return mountTable.split('\n').flatMap((line) => {
    const [source = '', target = '', type = ''] = line.split(' ').map(withoutOctalEscapes)
    const isDrive = DRIVE_TYPES.includes(type) || /^[a-z]:(\\|$)/i.test(source)
    return isDrive && !SERVICES.some((each) => isInside(target, each)) ? target : []
  })
}

/** The kernel writes a space as \040 and a backslash as \134. */
function withoutOctalEscapes(field: string): string {
  return field.replace(/\\([0-7]{3})/g, (_, code: string) => String.fromCharCode(Number.parseInt(code, 8)))
}
