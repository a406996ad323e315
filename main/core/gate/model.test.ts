// Random sequences of grants, expiries, toggles and revocations, against the table in docs/security.md.
import { join } from 'node:path'
import { array, assert, asyncProperty, boolean, constant, constantFrom, oneof, record } from 'fast-check'
import { afterEach, expect, test, vi } from 'vitest'
import { startGate } from './gate.fixture.ts'

const MINUTE = 60_000
const client = constantFrom('a', 'b')
const ROWS = [
  'read',
  'write',
  'write read-only',
  'outside',
  'hook',
  'own',
  'command',
  'ruled command',
  'unconfined',
  'exact unconfined',
  'server tool',
  'always allowed server tool',
  'site',
  'listed site',
  'app',
  'listed app',
]
const step = oneof(
  {
    weight: 8,
    arbitrary: record({
      is: constant('call'),
      client,
      row: constantFrom(...ROWS),
      answer: constantFrom('deny', 'once', 'minutes', 'folder'),
    }),
  },
  record({ is: constant('strict'), on: boolean() }),
  record({ is: constant('full access'), client, on: boolean() }),
  record({ is: constant('wait'), minutes: constantFrom(1, 14, 16, 239, 241), asleep: boolean() }),
  record({ is: constant('revoke'), client }),
  record({ is: constant('kill switch'), on: boolean() }),
)

function expected(model, { client, row }) {
  const has = (grant) => (model.grants.get(`${client} ${grant}`) ?? 0) > Date.now()
  const runsIf = (condition) => (condition ? 'runs' : 'asks')
  if (model.disabled || row === 'own') return 'refused'
  return {
    read: 'runs',
    write: runsIf(!model.strict || has('folder')),
    'write read-only': runsIf(has(row)),
    outside: runsIf(has(row)),
    hook: 'asks',
    command: runsIf(!model.strict || has('folder') || has(row)),
    'ruled command': 'runs',
    unconfined: runsIf(!model.strict && model.full.has(client)),
    'exact unconfined': runsIf(!model.strict),
    'server tool': runsIf(!model.strict || has(row)),
    'always allowed server tool': 'runs',
    site: runsIf(has(row)),
    'listed site': runsIf(!model.strict || has(row)),
    app: runsIf(has(row)),
    'listed app': runsIf(!model.strict),
  }[row]
}

function actionOf(row, { shop, paths }) {
  const touch = (path, access, nature = 'plain') => ({ kind: 'files', touches: [{ path, access, nature }] })
  const command = (text, confined) => ({ kind: 'command', as: 'command', command: text, cwd: shop, confined })
  const site = (url) => ({ kind: 'site', url, patterns: [] })
  const app = (executable) => ({ kind: 'app', executable, role: 'app', call: 'the same steps' })
  return {
    read: touch(join(shop, 'a'), 'read'),
    write: touch(join(shop, 'a'), 'write'),
    'write read-only': touch(join(paths.home, 'blog/a'), 'write'),
    outside: touch(`${shop}-sibling/a`, 'read'),
    hook: touch(join(shop, '.git/hooks/pre-commit'), 'write', 'executes-later'),
    own: touch(paths.settings, 'read', 'own'),
    command: command('make', true),
    'ruled command': command('npm test -- x', true),
    unconfined: command('npm test', false),
    'exact unconfined': command('git push', false),
    'server tool': { kind: 'server-tool', tool: 'notes__add' },
    'always allowed server tool': { kind: 'server-tool', tool: 'notes__find' },
    site: site('https://bank.test/'),
    'listed site': site('https://docs.test/a'),
    app: app('/usr/bin/inkscape'),
    'listed app': app('/usr/bin/gimp'),
  }[row]
}

afterEach(() => void vi.useRealTimers())

test('the gate agrees with the table after any sequence of changes', async () => {
  vi.useFakeTimers()
  const folders = [
    { path: '~/shop', access: 'write' },
    { path: '~/blog', access: 'read' },
  ]
  const file = {
    allowlist: {
      folders,
      commands: ['npm test'],
      unconfinedCommands: ['git push'],
      serverTools: ['notes__find'],
      sites: ['https://docs.test/*'],
      apps: ['/usr/bin/gimp'],
    },
  }

  const play = async (steps) => {
    const real = startGate({ file })
    for (const name of ['a', 'b']) real.pair(name)
    const model = { strict: true, disabled: false, full: new Set(), grants: new Map() }
    for (const next of steps) {
      if (next.is === 'call') {
        const verdict = expected(model, next)
        const before = real.world.ran.length
        const call = real.call(next.client, 'act', actionOf(next.row, real))
        await real.settle()
        const [request] = real.requests.list()
        expect(request ? 'asks' : real.world.ran.length > before ? 'runs' : 'refused').toBe(verdict)
        if (request && model.strict && next.row.endsWith('app'))
          expect(request.choices.map(({ id }) => id)).toEqual(['once'])
        const answer = request?.choices.some(({ id }) => id === next.answer) ? next.answer : 'deny'
        if (request) await real.answer(answer)
        if (answer === 'folder') model.grants.set(`${next.client} folder`, Date.now() + 240 * MINUTE)
        if (answer === 'minutes') model.grants.set(`${next.client} ${next.row}`, Date.now() + 15 * MINUTE)
        await call.text
        expect(real.world.ran.length - before).toBe(verdict === 'runs' || answer !== 'deny' ? 1 : 0)
      } else if (next.is === 'strict') {
        model.strict = next.on
        // Strict would never have given these.
        if (next.on) for (const name of ['a', 'b']) model.grants.delete(`${name} app`)
        real.settings.set(['strictApprovals'], next.on, 'the user')
      } else if (next.is === 'full access') {
        model.full[next.on ? 'add' : 'delete'](next.client)
        real.clients.update(next.client, { access: next.on ? 'full' : 'confined' }, 'the user')
      } else if (next.is === 'wait') {
        if (next.asleep) vi.setSystemTime(Date.now() + next.minutes * MINUTE)
        else vi.advanceTimersByTime(next.minutes * MINUTE)
      } else if (next.is === 'revoke') {
        for (const key of model.grants.keys()) if (key.startsWith(`${next.client} `)) model.grants.delete(key)
        for (const { id } of real.grants.of(next.client)) real.grants.revoke(id, 'the user')
      } else {
        model.disabled = next.on
        if (next.on) model.grants.clear()
        await real.killSwitch[next.on ? 'disable' : 'enable']('the user')
      }
    }
    await real.stop()
    // Otherwise the timers of all earlier sequences would fire again in each wait.
    vi.clearAllTimers()
  }
  await assert(asyncProperty(array(step, { maxLength: 60, size: 'max' }), play), { seed: 11, numRuns: 80 })
}, 180_000)
