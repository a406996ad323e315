// The commands that need more than C. They read and report; none approves or enables.

import { auditCommand } from '../../core/audit/cli.ts'
import type { Host } from '../../core/host/host.ts'
import type { Paths } from '../../core/host/paths.ts'
import { SystemKeychain } from '../../core/keychain/system-keychain.ts'
import { doNothing } from '../../lib/diagnostics.ts'
import { doctor } from './doctor.ts'
import { selfTest } from './self-test.ts'
import { status } from './status.ts'

type CliHost = Pick<Host, 'version' | 'forkUtility'>

const USAGE = `Usage: drawbridge [COMMAND]

  (none)                 Open the app, or bring it to the front
  run [--detach] -- …    Run a command in this terminal, confined to the current folder
  ps [--json]            List those runs
  attach ID              Join a detached run. Ctrl+\\ leaves it again
  connect                Relay MCP between stdio and the app: what a client's config launches
  disable                The kill switch. Only the app can enable again
  status [--json]        Whether the app runs, and with which settings
  doctor                 What this machine lacks, and how to mend it
  doctor --self-test     Try ordinary work and each guard in the real sandbox
  audit export [--csv]   Print the audit log as JSON Lines or CSV
  audit verify           Exit with 1 and name the first bad event if the log was altered`

/** Gives the exit code once all the output is written. */
export async function runCli(args: string[], paths: Paths, host: CliHost): Promise<number> {
  const code = await dispatch(args, paths, host)
  await Promise.all(
    [process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write('', done))),
  )
  return code
}

async function dispatch(args: string[], paths: Paths, { version, forkUtility }: CliHost): Promise<number> {
  if (args[0] === 'audit') {
    return auditCommand(args.slice(1), { paths, keychain: await SystemKeychain.open(paths, doNothing) })
  }
  switch (args.join(' ')) {
    case 'status':
    case 'status --json':
      return status(paths, version, args.length > 1)
    case 'doctor':
      return doctor(paths)
    case 'doctor --self-test':
      return selfTest(paths, version, forkUtility)
    case '--version':
      console.log(version)
      return 0
    case 'help':
    case '--help':
    case '-h':
      console.log(USAGE)
      return 0
    default:
      process.stderr.write(`drawbridge: unknown command "${args.join(' ')}"\n\n${USAGE}\n`)
      return 2
  }
}
