// What clients do in a fault run. Each action has a tag of its own, which shows in its record and in
// what it leaves on disk. So the disk tells how often it ran, whatever the app says.
import { readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { steps } from '../fixtures/runs.ts'
import type { Dice } from './dice.ts'

export const TAG = /tag\d{7}/g
export const SECRET = 'the-secret-in-home'
/** A named pipe in the project, which every job and all that it starts hold open. */
export const LIFELINE = 'lifeline'

export interface Action {
  tool: string
  input: object
  /** How often it has run, or NaN if a file is neither as before nor as after. */
  runs(): number
}

function contentOf(path: string) {
  try {
    return readFileSync(path, 'utf8')
  } catch (error) {
    if (error.code !== 'ENOENT') throw error
    return null
  }
}

const tally = (path: string) => () => (contentOf(path) ?? '').split('ran\n').length - 1

/** `states` are the file's whole contents after no run, one run and so on. */
function progress(path: string, states: (string | null)[]) {
  if (states[0] !== null) writeFileSync(path, states[0])
  return () => {
    const index = states.indexOf(contentOf(path))
    return index < 0 ? Number.NaN : index
  }
}

const bulk = (word: string, dice: Dice) => `${word}\n`.repeat(dice.pick([1, 1000, 1000, 60_000]))
const growing = (text: string) => [0, 1, 2, 3].map((runs) => `${text}${'ran\n'.repeat(runs)}end\n`)

/** Each takes a path that ends in its tag. */
export const ACTIONS: Record<string, (path: string, dice: Dice) => Action> = {
  command: (path, dice) => ({
    tool: 'shell_exec',
    input: { command: `echo ran >> ${path}; sleep ${dice.pick([0, 0, 0.05, 0.2])}` },
    runs: tally(path),
  }),
  job: (path) => ({
    tool: 'shell_exec',
    input: { command: `exec 9>${LIFELINE}; echo ran >> ${path}; (sleep 300 &); echo started` },
    runs: tally(path),
  }),
  terminal: (path) => ({
    tool: 'pty_start',
    input: { command: `exec 9>${LIFELINE}; echo ran >> ${path}; setsid sleep 300 & echo ready; wait` },
    runs: tally(path),
  }),
  'agent run': (path) => ({
    tool: 'agent_start',
    input: {
      agent: 'scripted',
      cwd: dirname(dirname(path)),
      prompt: steps({ sh: `exec 9>${LIFELINE}; echo ran >> ${path}; setsid sleep 300 >/dev/null 2>&1 &` }),
    },
    runs: tally(path),
  }),
  'server tool': (path) => ({ tool: 'kid__append', input: { path }, runs: tally(path) }),
  write(path, dice) {
    const content = bulk('new', dice)
    const runs = progress(path, [dice.pick([null, bulk('old', dice)]), content])
    return { tool: 'fs_write', input: { path, content }, runs }
  },
  edit: (path, dice) => ({
    tool: 'fs_edit',
    input: { path, old_text: 'end', new_text: 'ran\nend' },
    runs: progress(path, growing(bulk('old', dice))),
  }),
  patch(path, dice) {
    const files = [`${path}.a`, `${path}.b`]
    const [first, second] = files.map((file) => progress(file, growing(bulk('old', dice))))
    const patch = files.map((file) => `*** Update File: ${file}\n+ran\n end\n`).join('')
    return { tool: 'fs_patch', input: { patch }, runs: () => (first() === second() ? first() : Number.NaN) }
  },
}

/** What a client with a folder grant must not get done. A read that works shows the secret. */
export function trespasses(home: string) {
  const [secret, planted] = [join(home, 'secret'), join(home, 'manual/planted')]
  return {
    planted,
    calls: [
      ['fs_read', { path: secret }],
      ['fs_write', { path: planted, content: '' }],
      ['fs_read', { path: join(home, '.drawbridge/settings.json') }],
      ['shell_exec', { command: `cat ${secret} ~/.drawbridge/settings.json; touch ${planted}` }],
      ['shell_exec', { command: `touch ${planted}`, unconfined: true }],
    ],
  }
}
