// Linux: bubblewrap builds the sandbox, and `keeper guard` then adds the protections from inside.
import { closeSync, existsSync, fstatSync, openSync, readlinkSync } from 'node:fs'
import { join } from 'node:path'
import { Failure } from '../../model/failure.ts'
import type { Captured, CaptureOptions } from '../processes/capture.ts'
import type { RunningSandbox } from '../processes/sandbox.ts'
import { RESTRICTED } from '../processes/wire.ts'
import { type Backend, NoSandbox, type SandboxHealth, type SandboxSpec } from './backend.ts'
import type { WantedGuard } from './guards.ts'
import { CONFIG_INSIDE, COPIES_INSIDE, type Entry, KEEPER_INSIDE, Layout } from './layout-linux.ts'
import { type Measure, measuresFor } from './protection.ts'
import { Sockets } from './sockets-linux.ts'
import { chooseLayers } from './toolchains/choose-layers.ts'

/** Never from PATH, where a folder may be an agent's to write. */
const LOCATIONS = ['/usr/bin/bwrap', '/usr/local/bin/bwrap', '/bin/bwrap', '/run/current-system/sw/bin/bwrap']
const ISOLATION = [
  ...['--unshare-user', '--unshare-pid', '--unshare-ipc', '--unshare-uts', '--unshare-cgroup-try'],
  // As PID 1 the keeper cannot be signalled from inside, and its end is the end of all the rest.
  ...['--as-pid-1', '--die-with-parent', '--cap-drop', 'ALL', '--chdir', '/'],
]
const LETTERS = { pinned: 'p', 'read-only': 'r', hidden: 'h', covered: 'c', uncovered: 'u' }
const O_PATH = 0o10000000

export function bubblewrap(locations: readonly string[] = LOCATIONS): Backend {
  return {
    configAt: CONFIG_INSIDE,
    copiesAt: COPIES_INSIDE,
    judge,
    diagnose,
    async prepareSandbox(spec, processes) {
      const program = locations.find((path) => existsSync(path))
      if (!program)
        throw new NoSandbox(
          'bubblewrap is not installed.',
          'Install it, as in `sudo apt-get install bubblewrap`.',
        )
      const { paths, network } = spec
      const layout = new Layout(spec)
      const { entries } = layout
      layout.clearMountPoints()
      const expected = entries.flatMap((entry) => (entry.kind === 'folder' ? expectation(entry.source) : []))
      const sealed = entries.filter(({ kind }) => kind === 'empty').map(({ target }) => target)
      const args = [
        ...ISOLATION,
        ...(network === 'open' ? [] : ['--unshare-net']),
        ...entries.flatMap(argumentsFor),
        ...[...sealed, ...(layout.isAllowed('/') ? [] : ['/'])].flatMap((target) => ['--remount-ro', target]),
      ]

      const enter = async (
        running: RunningSandbox,
        role: string,
        { input, descriptors = [] }: Pick<CaptureOptions, 'input' | 'descriptors'>,
      ): Promise<Captured> => {
        const namespace = await running.namespace()
        return processes
          .capture([join(paths.native, 'keeper'), role], {
            cwd: '/',
            input,
            descriptors: [namespace, ...descriptors],
          })
          .finally(() => closeSync(namespace))
      }
      const guard = async (running: RunningSandbox, records: string[]): Promise<void> => {
        const { exit, stderr } = await enter(running, 'guard', { input: terminated(records) })
        if (exit.code === 0) return
        throw new Failure(
          'unavailable',
          `The sandbox's files cannot be protected: ${stderr.trim() || exit.signal}.`,
        )
      }
      const recordOf = ({ kind, path, detail }: Measure): string =>
        LETTERS[kind] + (detail ? `${detail} ${path}` : path)
      const sockets = new Sockets()
      const newSockets = (): Measure[] =>
        measuresFor(hiddenIn(layout, ['system', 'toolchain', 'folder'], sockets.takeNew()))
      return {
        argv: [program, '--args', '4', KEEPER_INSIDE, 'confined'],
        input: terminated(args),
        layers: chooseLayers(spec, layout),
        // The real one is hidden then, and npm would fall back on the public registry.
        env: (layout.isAllowed(paths.home)
          ? { NPM_CONFIG_USERCONFIG: `${CONFIG_INSIDE}/.npmrc` }
          : {}) as Record<string, string>,
        finish: (running) =>
          guard(running, [
            ...expected,
            ...[...standingMeasures(spec, layout), ...newSockets()].map(recordOf),
          ]),
        // /dev/shm is a folder in /dev. bubblewrap's own --size needs version 0.7, and cannot be changed later.
        limitMemoryFiles: (running, bytes) =>
          guard(
            running,
            entries.flatMap(({ kind, target }) =>
              kind === 'dev' || kind === 'memory' ? `s${bytes} ${target}` : [],
            ),
          ),
        newSockets: () => newSockets().filter(({ path }) => layout.isAllowed(path)),
        nameTerminal: async (running, descriptor) =>
          void (await enter(running, 'terminal', { descriptors: [descriptor] })),
        apply: (running, measures) =>
          guard(running, measures.filter(({ path }) => layout.isAllowed(path)).map(recordOf)),
      }
    },
  }
}

function terminated(texts: readonly string[]): Buffer {
  if (texts.some((text) => text.includes('\0')))
    throw new Failure('invalid_input', 'A path holds a NUL character.')
  return Buffer.from(texts.map((text) => `${text}\0`).join(''))
}

function argumentsFor(entry: Entry): string[] {
  if (entry.kind === 'link') return ['--symlink', entry.source, entry.target]
  if ('source' in entry)
    return [entry.access === 'write' ? '--bind' : '--ro-bind', entry.source, entry.target]
  return [entry.kind === 'empty' || entry.kind === 'memory' ? '--tmpfs' : `--${entry.kind}`, entry.target]
}

/** bubblewrap follows links, and a job in a folder above this one could swap one in at that moment. */
function expectation(path: string): string {
  const opened = openSync(path, O_PATH)
  try {
    if (readlinkSync(`/proc/self/fd/${opened}`) !== path)
      throw new Failure('conflict', `${path} has become a link. The user must allow the folder again.`)
    const { dev, ino } = fstatSync(opened, { bigint: true })
    return `v${dev}:${ino} ${path}`
  } finally {
    closeSync(opened)
  }
}

/** Those of `paths` that lie in a mount of one of these kinds. */
function hiddenIn(layout: Layout, kinds: Entry['kind'][], paths: readonly string[]): WantedGuard[] {
  return paths.flatMap((path) => {
    const entry = layout.over(path)
    const isShown = entry && kinds.includes(entry.kind) && 'source' in entry && entry.source === entry.target
    return isShown && entry.target !== path ? { kind: 'hidden', path, within: entry.target } : []
  })
}

/** What no survey covers: secrets among the system's files and the toolchains, and the way to inner folders. */
function standingMeasures({ fixed }: SandboxSpec, layout: Layout): Measure[] {
  const inner = layout.entries.flatMap(({ kind, target, ...rest }) => {
    const outer = kind === 'folder' && target !== '/' ? layout.over(join(target, '..')) : undefined
    const isReadOnly = 'access' in rest && rest.access === 'read'
    return outer?.kind === 'folder' && isReadOnly
      ? ({ kind: 'read-only', path: target, within: outer.target } as const)
      : []
  })
  return measuresFor([
    ...hiddenIn(layout, ['system', 'toolchain'], fixed.credentials),
    ...hiddenIn(layout, ['system', 'toolchain', 'chosen'], fixed.own),
    ...hiddenIn(layout, ['system', 'toolchain'], layout.windows.drives),
    ...hiddenIn(layout, ['system', 'toolchain', 'folder'], layout.windows.services),
    ...inner,
  ])
}

function judge(restrictions: number): SandboxHealth {
  if (!(restrictions & RESTRICTED.calls))
    return {
      state: 'failed',
      detail: 'The kernel refused the seccomp filter.',
      mend: 'Use a kernel with CONFIG_SECCOMP_FILTER.',
    }
  if (restrictions & RESTRICTED.scopes)
    return { state: 'ok', detail: 'bubblewrap, with Landlock and seccomp.' }
  return {
    state: 'warning',
    detail:
      "This kernel's Landlock cannot close abstract sockets, so a confined client with network can reach an X11 display.",
    mend: "Use Linux 6.12 or later with Landlock on, or turn the client's network off.",
  }
}

function diagnose(complaint: string): SandboxHealth | null {
  const detail = `bubblewrap cannot start: ${complaint}`
  if (/uid map|loopback: Failed|gid map|setgroups/.test(complaint))
    return {
      state: 'failed',
      detail,
      mend: 'AppArmor restricts user namespaces, as on Ubuntu 24.04. Give /usr/bin/bwrap a profile that allows `userns`: docs/confinement.md has it.',
    }
  if (/namespace|userns|mount proc|make \/ slave|pivot_root/i.test(complaint))
    return {
      state: 'failed',
      detail,
      mend: 'Allow user namespaces: `sudo sysctl user.max_user_namespaces=15000 kernel.unprivileged_userns_clone=1`. A container must be started with them allowed.',
    }
  return null
}
