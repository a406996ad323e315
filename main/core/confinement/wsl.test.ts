import { execFile } from 'node:child_process'
import { constants } from 'node:os'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { describe, expect } from 'vitest'
import { test } from './sandbox.fixture.ts'
import { WindowsPaths } from './wsl.ts'

const MOUNTS = String.raw`/dev/sdd / ext4 rw,relatime 0 0
drivers /usr/lib/wsl/drivers 9p ro,aname=drivers;fmask=222,trans=fd 0 0
C:\134 /windir/c 9p rw,noatime,aname=drvfs;path=C:\;uid=1000 0 0
\134\134server\134share /home/user/team\040share 9p rw,aname=drvfs 0 0
drvfsD /windir/d virtiofs rw 0 0
/dev/sde /data ext4 rw 0 0
`

test('Windows drives are found wherever they are mounted, and only under WSL', () => {
  const windows = new WindowsPaths(MOUNTS)
  expect(windows.drives).toEqual(['/windir/c', '/home/user/team share', '/windir/d'])
  const paths = ['/windir/c/code', '/windir', '/windir/code', '/data', '/mnt/wsl/bin']
  expect(paths.filter((path) => windows.includes(path))).toEqual(['/windir/c/code', '/mnt/wsl/bin'])
  expect(paths.filter((path) => windows.touchesDrive(path))).toEqual(['/windir/c/code', '/windir'])
  expect(new WindowsPaths(null).includes('/mnt/c/bin')).toBe(false)
})

describe.runIf(process.platform === 'linux')('a confined command', () => {
  test('reaches none of the stand-ins for Windows, except a folder that is allowed', async ({ world }) => {
    const program = [process.execPath, join(import.meta.dirname, 'wsl.fixture.ts'), world.folder('wsl').path]
    const { stdout } = await promisify(execFile)('unshare', ['-Urm', ...program], {
      env: { PATH: `${join(process.execPath, '..')}:/usr/bin:/bin` },
    })
    const found = JSON.parse(stdout)
    expect(found.unconfined).toEqual(found.all)
    expect(found.confined).toEqual(['a Linux folder on PATH'])
    expect(found.withProject).toEqual(['a Linux folder on PATH', 'a project on a drive'])
    expect(found.withMnt).toContain('a project on a drive')
    expect(found.withMnt.filter((name) => /WSLg|interop|program/.test(name))).toEqual([])
    expect(found.variable).toBe('\n')
  }, 60_000)

  // The probe only asks for sockets. It connects to nothing.
  test('cannot make a vsock, directly or by a call that hides its arguments', async ({ world }) => {
    world.write(
      'code/shop/probe.c',
      `#include <errno.h>
       #include <stdio.h>
       #include <sys/socket.h>
       #include <sys/syscall.h>
       #include <unistd.h>
       static void say(char *name, long result) { printf("%s %d\\n", name, result < 0 ? errno : 0); }
       int main(int count, char **words) {
         if (count == 1) {
           say("inet", socket(AF_INET, SOCK_STREAM, 0));
           say("vsock", socket(AF_VSOCK, SOCK_STREAM, 0));
           say("high-bits", syscall(SYS_socket, 1L << 32 | AF_VSOCK, SOCK_STREAM, 0));
           say("io_uring", syscall(SYS_io_uring_setup, 1, NULL));
           return 0;
         }
       #ifdef __x86_64__
         int result;
         __asm__ volatile("int $0x80" : "=a"(result) : "a"(359), "b"(AF_VSOCK), "c"(SOCK_STREAM), "d"(0));
         printf("socket %d\\n", -result);
         __asm__ volatile("int $0x80" : "=a"(result) : "a"(102), "b"(1), "c"(0));
         printf("socketcall %d\\n", -result);
       #endif
       }`,
    )
    const { EPERM, ENOSYS } = constants.errno
    expect((await world.inside('cc probe.c -o probe && ./probe')).output).toBe(
      `inet 0\nvsock ${EPERM}\nhigh-bits ${EPERM}\nio_uring ${ENOSYS}\n`,
    )
    // A kernel that runs no 32-bit programs kills the probe.
    const narrow = await world.inside('./probe 32-bit')
    if (process.arch === 'x64' && narrow.code === 0)
      expect(narrow.output).toBe(`socket ${EPERM}\nsocketcall ${EPERM}\n`)
  })
})
