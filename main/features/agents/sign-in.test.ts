import { mkdirSync, mkdtempSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { lendSignIn, withRenewedTokens } from '../../core/files/sign-in-copy.ts'
import { startGate } from '../../core/gate/gate.fixture.ts'
import { localModelPorts, readModelSettings } from './opencode/config.ts'

function scratch() {
  const folder = mkdtempSync(join(tmpdir(), 'sign-in-'))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  return folder
}
const signIn = (fields) => JSON.stringify({ model: { type: 'oauth', refresh: 'first', ...fields } })
const refreshIn = (file) => JSON.parse(readFileSync(file, 'utf8')).model.refresh

test.each([
  ['a sign-out', '{}'],
  ['an emptied token', signIn({ refresh: '' })],
  ['another kind of sign-in', signIn({ type: 'wellknown', url: 'https://elsewhere.test' })],
  ['a token that is no text', signIn({ refresh: { command: 'x' } })],
])("%s in the run leaves the user's file as it is", (_, runs) => {
  expect(withRenewedTokens(signIn(), signIn(), runs)).toBe(signIn())
})

test("the user's own new sign-in wins over the run's renewal", () => {
  const users = signIn({ refresh: 'anew' })
  expect(withRenewedTokens(users, signIn(), signIn({ refresh: 'renewed' }))).toBe(users)
})

test("one run's renewal reaches the user and the other runs", async () => {
  const [original, one, other] = ['user', 'one', 'other'].map((name) => join(scratch(), name))
  writeFileSync(original, signIn())
  const core = startGate()
  const returns = [lendSignIn(original, one, core), lendSignIn(original, other, core)]
  expect(statSync(one).mode & 0o777).toBe(0o600)
  writeFileSync(one, signIn({ refresh: 'second' }))
  await expect.poll(() => refreshIn(other)).toBe('second')
  for (const takeBack of returns) takeBack()
  expect(refreshIn(original)).toBe('second')
})

test('the last renewal is recorded and written back though the kill switch ended the run', async () => {
  const [original, copy] = ['user', 'copy'].map((name) => join(scratch(), name))
  writeFileSync(original, signIn())
  const core = startGate()
  const takeBack = lendSignIn(original, copy, core)
  await core.killSwitch.disable('the test')
  writeFileSync(copy, signIn({ refresh: 'second' }))
  takeBack()
  expect(refreshIn(original)).toBe('second')
  expect(core.audit.events.at(-1).summary).toContain(`renewed back to ${original}`)
})

test("a link in the copy's place is neither read nor written through", () => {
  const [original, copy, target] = ['user', 'copy', 'target'].map((name) => join(scratch(), name))
  writeFileSync(original, signIn())
  writeFileSync(target, signIn({ refresh: 'of another account' }))
  symlinkSync(target, copy)
  const takeBack = lendSignIn(original, copy, startGate())
  rmSync(copy)
  symlinkSync(target, copy)
  takeBack()
  expect([original, target].map(refreshIn)).toEqual(['first', 'of another account'])
})

test("of opencode's configuration, as people save it, a run gets the models and no servers or plugins", () => {
  const home = scratch()
  mkdirSync(join(home, '.config/opencode'), { recursive: true })
  writeFileSync(join(home, 'key'), 'the "key"\n')
  const local = { options: { baseURL: 'http://localhost:11434/v1', apiKey: '{file:~/key}' } }
  const provider = JSON.stringify({ local, hosted: { options: { baseURL: 'https://models.test:8443' } } })
  const text = `\uFEFF// Mine\r\n{ "model": "local/m", "mcp": { "a": {} }, "plugin": ["b"], "provider": ${provider}, }\r\n`
  writeFileSync(join(home, '.config/opencode/opencode.jsonc'), text)
  const settings = readModelSettings(home, {})
  expect(Object.keys(settings)).toEqual(['model', 'provider'])
  expect(settings.provider.local.options.apiKey).toBe('the "key"')
  expect(localModelPorts(settings, {})).toEqual([11434])

  const at = (name, baseURL) => JSON.stringify({ provider: { [name]: { options: { baseURL } } } })
  writeFileSync(join(home, 'more.json'), at('named', '{env:MODEL_URL}/v1'))
  const env = {
    OPENCODE_CONFIG: join(home, 'more.json'),
    OPENCODE_CONFIG_CONTENT: at('inline', 'http://0.0.0.0:8080'),
    MODEL_URL: 'http://127.0.0.1:1234',
  }
  expect(localModelPorts(readModelSettings(home, env), env)).toEqual([11434, 1234, 8080])
})
