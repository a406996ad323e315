// Reads what the user typed after `drawbridge`, as the relay sends it.
import { isUtf8 } from 'node:buffer'
import type { Variables } from '../../core/processes/environment.ts'
import { Failure } from '../../model/failure.ts'

/** `errors` is `output` where both go to the same pipe or file, so that their order is kept. */
export interface UserStreams {
  input: 'terminal' | 'pipe'
  output: 'terminal' | 'pipe'
  errors: 'terminal' | 'pipe' | 'output'
  /** Otherwise the keys are another program's, until the run reads one. */
  hasKeyboard: boolean
}

export interface RunRequest {
  verb: 'run'
  argv: string[]
  isDetached: boolean
  folder: string
  env: Variables
  umask: number
  streams: UserStreams
}

export type CliRequest =
  RunRequest | { verb: 'ps'; asJson: boolean } | { verb: 'attach'; id: string } | { verb: 'help' }

export const USAGE = `Usage: drawbridge run [--detach] -- COMMAND…   Run it here, confined to the current folder
       drawbridge ps [--json]                  List the runs
       drawbridge attach ID                    Join a detached run. Ctrl+\\ leaves it again
`

export function readRequest(frame: Buffer): CliRequest {
  const [folder = '/', letters = '', umask, count = '0', ...rest] = frame.toString().split('\0').slice(0, -1)
  const [verb, ...words] = rest.splice(0, Number(count))
  if (words[0] === '--help' || words[0] === '-h') return { verb: 'help' }
  const streams = streamsOf(letters)
  if (verb === 'run') {
    // Latin-1 keeps each byte. A name that was changed on the way could be another file's.
    const typed = frame.toString('latin1').split('\0', 4 + Number(count))
    if (!isUtf8(Buffer.from(typed.join(' '), 'latin1')))
      throw misuse(
        "the command or its folder's name is not UTF-8. Let a shell inside find such a file: `drawbridge run -- sh -c 'ls *.txt'`.",
      )
    return { verb, ...commandOf(words), folder, env: variablesOf(rest), umask: Number(umask), streams }
  }
  if (verb === 'ps') {
    if (words.length > (words[0] === '--json' ? 1 : 0)) throw misuse('`ps` takes only --json.')
    return { verb, asJson: words.length > 0 }
  }
  const [id] = words
  if (!id || words.length > 1) throw misuse('`attach` takes the id of one run, which `drawbridge ps` shows.')
  if (streams.input !== 'terminal' || streams.output !== 'terminal')
    throw misuse('`attach` needs a terminal for its input and output.')
  return { verb: 'attach', id }
}

/** The command starts after `--`, or at the first word that is no option. */
function commandOf(words: readonly string[]): Pick<RunRequest, 'argv' | 'isDetached'> {
  const start = words.findIndex((word) => word === '--' || !word.startsWith('-'))
  const options = start < 0 ? words : words.slice(0, start)
  const unknown = options.find((option) => option !== '--detach' && option !== '-d')
  if (unknown) throw misuse(`\`run\` has no option ${unknown}. The command's own options go after \`--\`.`)
  const argv = start < 0 ? [] : words.slice(words[start] === '--' ? start + 1 : start)
  if (!argv[0]) throw misuse('say what to run, as in `drawbridge run -- claude`.')
  return { argv, isDetached: options.length > 0 }
}

function streamsOf(letters: string): UserStreams {
  const kindOf = (index: number): 'terminal' | 'pipe' => (letters[index] === 't' ? 'terminal' : 'pipe')
  const errors = letters[2] === '=' ? 'output' : kindOf(2)
  return { input: kindOf(0), output: kindOf(1), errors, hasKeyboard: letters[3] === 'f' }
}

function variablesOf(entries: readonly string[]): Variables {
  const pairs = entries.map((entry) => /^([^=]+)=(.*)$/s.exec(entry)?.slice(1))
  return Object.fromEntries(pairs.filter((pair) => pair !== undefined))
}

function misuse(message: string): Failure {
  return new Failure('invalid_input', message)
}
