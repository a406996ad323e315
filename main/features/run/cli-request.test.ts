import { expect, test } from 'vitest'
import { readRequest } from './cli-request.ts'
import { addedToPath, passedVariables } from './command.ts'

const typed = (line, { streams = 'tttf', env = [], encoding = 'utf8' } = {}) => {
  const words = line.split(' ')
  return readRequest(
    Buffer.from(`${['/shop', streams, 0o22, words.length, ...words, ...env].join('\0')}\0`, encoding),
  )
}

test.each([
  ['run -- claude --help', ['claude', '--help'], false],
  ['run claude --detach', ['claude', '--detach'], false],
  ['run --detach -- git log -- a', ['git', 'log', '--', 'a'], true],
  ['run -- echo  x', ['echo', '', 'x'], false],
])('`%s` leaves the command its own words', (line, argv, isDetached) => {
  expect(typed(line, { env: ['A=b=c\nd'] })).toMatchObject({ argv, isDetached, env: { A: 'b=c\nd' } })
})

test.each([
  ['run', /say what to run/],
  ['run --detach --', /say what to run/],
  ['run --yes -- claude', /no option --yes/],
  ['ps -a', /only --json/],
  ['attach', /id of one run/],
])('`%s` is refused with the cause', (line, cause) => {
  expect(() => typed(line)).toThrow(cause)
})

test('a word that is not UTF-8 is refused rather than changed, and such a variable is no obstacle', () => {
  expect(typed('run -- rm café').argv).toEqual(['rm', 'café'])
  expect(() => typed('run -- rm café', { encoding: 'latin1' })).toThrow(/not UTF-8/)
  expect(typed('run -- ls', { env: ['OLD=café'], encoding: 'latin1' }).argv).toEqual(['ls'])
})

test('`attach` needs a terminal', () => {
  expect(() => typed('attach run_1', { streams: 'tptb' })).toThrow(/needs a terminal/)
})

test("of the terminal's variables a run gets those on the terminal and those that are allowed, but no proxy", () => {
  const env = { TERM: 'xterm', TOKEN: 't', MODE: 'm', TMUX: '/s', https_proxy: 'http://me:pw@proxy' }
  expect(passedVariables(env, ['MODE', 'https_proxy'])).toEqual({ TERM: 'xterm', MODE: 'm' })
})

test("a virtual environment that the terminal has activated is on the run's PATH", () => {
  expect(addedToPath({ PATH: '/shop/.venv/bin:.:/usr/bin' }, { PATH: '/usr/bin' })).toEqual([
    '/shop/.venv/bin',
  ])
})
