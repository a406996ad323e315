// macOS: sandbox-exec with a profile of Drawbridge's own, around each command. The keeper and the wardens stay
// outside, so no rule of the profile can keep them from listing and stopping processes. No Mac has run this.
import { join } from 'node:path'
import { Failure } from '../../model/failure.ts'
import { APP_OWNER, type Processes } from '../processes/processes.ts'
import { type Backend, NoSandbox } from './backend.ts'
import { SANDBOX_EXEC } from './sandbox-exec.ts'
import { seatbeltEnvironment } from './seatbelt/environment.ts'
import { writeProfileFile } from './seatbelt/profile-file.ts'
import { NO_MARK } from './seatbelt-mark.ts'

/** The exit code of `keeper peek` when it was refused. Any other failure proves nothing. */
const PEEK_REFUSED = 3
const MEND = 'Run commands with `unconfined`, and report your macOS version.'

export function seatbelt(): Backend {
  let isProven = false
  return {
    judge: () => ({ state: 'ok', detail: 'Seatbelt. Confinement on macOS is untested.' }),
    diagnose: (complaint) => ({ state: 'failed', detail: `Seatbelt cannot start: ${complaint}`, mend: MEND }),
    async prepareSandbox(spec, processes) {
      const { paths, mounts } = spec
      const moved = mounts.find(({ source, target }) => source !== target)
      if (moved)
        throw new Failure('unavailable', `macOS cannot show a file at another path (${moved.target}).`)
      const { file, addMeasures } = writeProfileFile(spec)
      const keeper = join(paths.native, 'keeper')
      const confine = [SANDBOX_EXEC, ...NO_MARK, '-f', file]
      await proveProfileLoads(processes, confine)
      if (!isProven) await proveDecoyHidden(processes, keeper, confine)
      isProven = true

      return {
        argv: [keeper],
        wrapper: [SANDBOX_EXEC, '-f', file, keeper],
        input: null,
        env: seatbeltEnvironment(spec),
        finish: () => Promise.resolve(),
        // Each command reads the file as it starts. One that is running keeps the rules that it started with.
        apply: async (_, due) => addMeasures(due),
      }
    },
  }
}

/** Otherwise each command would fail, and sandbox-exec's reason would be lost with the command's output. */
async function proveProfileLoads(
  processes: Pick<Processes, 'capture'>,
  confine: readonly string[],
): Promise<void> {
  const { exit, stderr } = await processes.capture([...confine, '/bin/sh', '-c', ':'], { cwd: '/' })
  if (exit.code === 0) return
  // The kill switch ends helpers too, and that says nothing about Seatbelt.
  if (exit.signal === 'SIGKILL') throw new Failure('unavailable', 'The sandbox was stopped as it started.')
  throw new NoSandbox(
    `Seatbelt cannot start: ${stderr.trim() || (exit.signal ?? `exit code ${exit.code}`)}`,
    MEND,
  )
}

/** Throws unless a decoy's argv and environment can be read outside the sandbox and cannot inside. */
export async function proveDecoyHidden(
  processes: Pick<Processes, 'spawn' | 'capture'>,
  keeper: string,
  confine: readonly string[],
): Promise<void> {
  const { promise: printed, resolve } = Promise.withResolvers<string>()
  const decoy = await processes.spawn({
    owner: APP_OWNER,
    confinement: null,
    argv: ['/bin/sh', '-c', 'echo $$; exec /bin/sleep 60'],
    cwd: '/',
    stdio: ['ignore', 'pipe', 'ignore'],
    label: 'decoy',
    onOutput: (_, bytes) => resolve(Buffer.from(bytes).toString().trim()),
  })
  try {
    const peek = [keeper, 'peek', await Promise.race([printed, decoy.exited.then(() => '0')])]
    const outside = await processes.capture(peek, { cwd: '/' })
    const inside = await processes.capture([...confine, ...peek], { cwd: '/' })
    if (inside.exit.code === 0)
      throw new NoSandbox("The sandbox lets a command read other processes' arguments and environment.", MEND)
    if (outside.exit.code !== 0 || inside.exit.code !== PEEK_REFUSED)
      throw new NoSandbox(`The sandbox's self-test could not run. ${inside.stderr.trim()}`, MEND)
  } finally {
    await decoy.kill()
  }
}
