// `drawbridge audit export` and `drawbridge audit verify`. Both only read, so the app may be running or not.

import { existsSync } from 'node:fs'
import { Writable } from 'node:stream'
import type { Verdict } from '../../../preload/contract/audit.ts'
import { expected } from '../../lib/diagnostics.ts'
import { errnoOf, messageOf } from '../../model/failure.ts'
import type { Paths } from '../host/paths.ts'
import type { Keychain } from '../keychain/keychain.ts'
import { Anchors } from './anchors.ts'
import { KEY_NAME } from './chain.ts'
import { Events } from './database.ts'
import { exportEvents } from './export.ts'
import { verify } from './verify.ts'

const USAGE = 'Usage: drawbridge audit export [--csv]\n       drawbridge audit verify\n'
const COULD_NOT = 2
const EXIT_CODES: Record<Verdict['state'], number> = {
  intact: 0,
  unkeyed: 0,
  'lost-key': 0,
  altered: 1,
  unverifiable: COULD_NOT,
}

interface Parts {
  paths: Paths
  keychain: Keychain
}

export interface Streams {
  stdout: NodeJS.WritableStream
  stderr: NodeJS.WritableStream
}

/** Resolves once the text is out, since the caller exits straight after. */
function print(stream: NodeJS.WritableStream, text: string | Uint8Array): Promise<void> {
  return new Promise((resolve, reject) => stream.write(text, (error) => (error ? reject(error) : resolve())))
}

async function verifyCommand({ paths, keychain }: Parts, { stdout }: Streams): Promise<number> {
  const anchors = new Anchors(paths, keychain)
  const anchored = { keychain: await anchors.readKeychain(), file: anchors.readFile() }
  // Asking for a key that is not there would make one.
  const key = (await keychain.get(KEY_NAME)) === null ? null : await keychain.key(KEY_NAME)
  const keychainFault = keychain.state.kind === 'ready' ? null : keychain.state.cause
  const verdict = verify({ path: paths.audit, key: key?.bytes ?? null, keychainFault, anchored })
  // A reason can quote the file, which may be anybody's by now.
  const lines = [verdict.summary, ...verdict.notes].map((line) => line.replace(/\p{Cc}/gu, '\ufffd'))
  await print(stdout, `${lines.join('\n')}\n`)
  return EXIT_CODES[verdict.state]
}

async function exportCommand({ paths }: Parts, isCsv: boolean, { stdout }: Streams): Promise<number> {
  using events = existsSync(paths.audit) ? Events.openToRead(paths.audit) : null
  const output = new Writable({ write: (chunk, _encoding, done) => void stdout.write(chunk, done) })
  await exportEvents(events?.all() ?? [], isCsv ? 'csv' : 'jsonl', output)
  return 0
}

/** Gives the exit code: 1 if the log was altered, 2 if the command could not do its work. */
export async function auditCommand(
  args: string[],
  parts: Parts,
  streams: Streams = process,
): Promise<number> {
  // A failed write is handled where it was made.
  streams.stdout.on('error', expected('The reader of the output has gone'))
  const command = args.join(' ')
  try {
    if (command === 'verify') return await verifyCommand(parts, streams)
    if (command === 'export' || command === 'export --csv') {
      return await exportCommand(parts, args.includes('--csv'), streams)
    }
    const isHelp = args.includes('--help')
    await print(isHelp ? streams.stdout : streams.stderr, USAGE)
    return isHelp ? 0 : COULD_NOT
  } catch (error) {
    // The reader has seen enough, as `head` does.
    if (errnoOf(error) === 'EPIPE' && command !== 'verify') return 0
    await print(streams.stderr, `The audit log could not be read: ${messageOf(error)}\n`)
    return COULD_NOT
  }
}
