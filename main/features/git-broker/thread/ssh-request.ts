// Reads the arguments that git gives to ssh. None of them is passed on: the broker builds its own from the result.
import { Failure } from '../../../model/failure.ts'
import type { GitService, SshRequest, SshTarget } from '../messages.ts'

/** The user's ssh config can put a user or a host into a shell command, so neither may hold a shell's syntax. */
const DESTINATION = /^(?:(\w[\w.+-]{0,99})@)?(\w[\w.-]{0,252}|[\da-f]{0,4}:[\da-f:.]{1,44})$/i
const COMMAND = /^(git-upload-pack|git-receive-pack) '([^']*)'$/
/** The server gives the path to a shell or to a parser of its own, and a rule must mean the same path as they do. */
const PATH = /^[\p{L}\p{N}_~/.][\p{L}\p{M}\p{N}_~/.@+=, -]{0,999}$/u

export function parseSshArguments(words: readonly string[]): Pick<SshRequest, 'target' | 'service'> {
  const [destination = '', command = ''] = words.slice(-2)
  const [, service, path = ''] = COMMAND.exec(command) ?? []
  if (!service)
    throw invalid(`Only git's fetch and push go over SSH with the user's keys, and not ${quoted(command)}.`)
  const [, user = null, host] = DESTINATION.exec(destination) ?? []
  if (!host) throw invalid(`${quoted(destination)} is not a user and a host.`)
  if (!PATH.test(path) || path.split('/').includes('..'))
    throw invalid(
      `The repository's path ${quoted(path)} cannot be used. It may hold letters, digits, spaces and _~/.@+=,- but no "..".`,
    )
  const target: SshTarget = { user, host, port: portIn(words.slice(0, -2)), path }
  return { target, service: service as GitService }
}

function portIn(options: string[]): number | null {
  let port: number | null = null
  for (let option = options.shift(); option !== undefined; option = options.shift()) {
    if (option === '-4' || option === '-6') continue
    const value = options.shift() ?? ''
    if (option === '-p' && /^[1-9]\d{0,4}$/.test(value) && Number(value) <= 65_535) port = Number(value)
    else if (option !== '-o' || value !== 'SendEnv=GIT_PROTOCOL')
      throw invalid(
        `The ssh option ${quoted(`${option} ${value}`.trim())} cannot be used. Options come from the user's own ssh config.`,
      )
  }
  return port
}

function quoted(text: string): string {
  return JSON.stringify(text.slice(0, 200))
}

function invalid(message: string): Failure {
  return new Failure('invalid_input', message)
}
