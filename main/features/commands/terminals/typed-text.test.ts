import { afterAll, expect, test } from 'vitest'
import { commandOf } from '../../../core/audit/search/row.ts'
import { realCommands } from '../commands.fixture.ts'

const { call, tools, close } = realCommands()
afterAll(close)

/** Types into a real program at its prompt, and gives what the log keeps and what its row shows. */
async function typeInto(command, prompt, input) {
  const { pty_id } = await call('pty_start', { command, wait_for: prompt })
  const tool = tools.get('pty_write')
  const typing = { pty_id, wait_for: 'finished', timeout_ms: 30_000, ...input }
  const plan = tool.recorded(tool.plan(typing, { client: { id: 'a' } }))
  const result = {}
  const { matched } = await call('pty_write', typing, { noteOutcome: (more) => Object.assign(result, more) })
  expect(matched).toBe(true)
  await call('pty_close', { pty_id })
  return { stored: JSON.stringify([plan, result]), plan, shown: commandOf(plan, result) }
}

test.each([
  ['with echo off, whatever it looks like', 'read -s -p "ready$ " a; echo "finished $a"'],
  [
    'for a password in raw mode',
    'stty raw -echo; printf "ready, password> "; head -c 8; echo; echo finished',
  ],
  [
    'of a program that does not draw it',
    'stty raw -echo; printf "ready? "; head -c 8 >/dev/null; echo finished',
  ],
])('text typed at a prompt %s is not stored', async (_name, command) => {
  const { stored, shown } = await typeInto(command, 'ready', { text: 'hunter', keys: ['Z', 'Enter'] })
  expect(stored).not.toMatch(/hunter|Z"/)
  expect(shown).toBe('[not stored] <•> <Enter>')
})

test('a command typed into a shell is stored before it runs, and shown', async () => {
  const shell = 'PS1="token-service$ " bash --noprofile --norc'
  const { plan, shown } = await typeInto(shell, 'token-service', { text: 'echo fini"shed"\n' })
  expect([plan.text, shown]).toEqual(['echo fini"shed"\n', 'echo fini"shed"'])
})

test('text that a program draws itself is stored with the result', async () => {
  const { plan, shown } = await typeInto('read -e -p "Name: " a; echo finished', 'Name', { text: 'Shop\n' })
  expect([plan.text, shown]).toEqual(['[not stored]', 'Shop'])
})

test('the end of a job or a terminal is told to the log', async () => {
  const exits = []
  const noting = { noteExit: (exit) => exits.push(exit) }
  await call('job_start', { command: 'exit 3' }, noting)
  await call('pty_start', { command: 'exit 4' }, noting)
  const { job_id } = await call('shell_exec', { command: 'sleep 60', timeout_ms: 1 }, noting)
  await call('job_kill', { job_id })
  expect(await Promise.all(exits)).toMatchObject([
    { exit_code: 3 },
    { exit_code: 4 },
    { stopped_by: expect.any(String) },
  ])
})
