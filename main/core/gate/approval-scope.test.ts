// An answer covers what its request showed, and ends with the thing that it was for.
import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { z } from 'zod'
import { Failure } from '../../model/failure.ts'
import { SHOP, startGate } from './gate.fixture.ts'
import { defineTool, reply } from './tool.ts'

function start(options) {
  const it = startGate(options)
  it.pair('a')
  const command = (text, more = {}) => ({
    kind: 'command',
    as: 'command',
    command: text,
    cwd: it.shop,
    confined: true,
    ...more,
  })
  const verdict = async (action, client = 'a') =>
    (await it.gate.trial(it.clients.get(client), 'act', action)).verdict
  const ask = async (action) => {
    it.call('a', 'act', action)
    await it.settle()
    return it.requests.list().at(-1)
  }
  const allow = async (action, choice) => {
    const request = await ask(action)
    await it.answer(choice)
    return request.choices.find(({ id }) => id === choice).hint
  }
  const offer = (tool) =>
    it.tools.set('more', [
      defineTool({
        name: 'more',
        description: '',
        annotations: {},
        input: z.strictObject({}),
        plan: () => command('make'),
        summary: () => 'make',
        run: () => reply('ran', {}),
        ...tool,
      }),
    ])
  return { ...it, command, verdict, ask, allow, offer }
}

const choicesOf = (request) => request.choices.map(({ id }) => id)

describe('a command', () => {
  test('that is allowed for 15 minutes asks again with other input, or in another folder', async () => {
    const { command, allow, verdict, shop } = start()
    const python = (more) => command('python3 -', { stdin: 'print(1)', ...more })
    expect(await allow(python(), 'minutes')).toContain('with this input')
    expect(await verdict(python())).toBe('allow')
    for (const more of [{ stdin: 'print(2)' }, { stdin: undefined }, { cwd: join(shop, 'src') }])
      expect(await verdict(python(more))).toBe('ask')
  })

  test('that was allowed without the network asks again with it', async () => {
    const { command, allow, verdict, clients } = start()
    clients.update('a', { network: false }, 'the user')
    await allow(command('make'), 'minutes')
    expect(await verdict(command('make'))).toBe('allow')
    clients.update('a', { network: true }, 'the user')
    expect(await verdict(command('make'))).toBe('ask')
  })

  test('with input is offered no rule, and no rule for an unconfined command covers it', async () => {
    const allowlist = { ...SHOP.allowlist, unconfinedCommands: ['python3 -'] }
    const { command, ask, verdict, settings } = start({ file: { allowlist } })
    expect(choicesOf(await ask(command('psql shop', { stdin: 'select 1' })))).not.toContain('always')
    settings.set(['strictApprovals'], false, 'the user')
    expect(await verdict(command('python3 -', { confined: false }))).toBe('allow')
    expect(choicesOf(await ask(command('python3 -', { confined: false, stdin: 'x' })))).toEqual(['once'])
  })

  test('that destroys gets an exact rule for its folder, and the request names the kind of rule', async () => {
    const { command, allow, verdict, settings, shop } = start()
    expect(await allow(command('rm -rf build'), 'always')).toMatch(/^An exact rule/)
    expect(settings.current.allowlist).toMatchObject({
      commands: [],
      exactCommands: ['~/shop$ rm -rf build'],
    })
    expect(await verdict(command('rm -rf build'))).toBe('allow')
    for (const other of [
      command('rm -rf build src'),
      command('rm -rf build', { cwd: join(shop, 'src') }),
      command('rm -rf build', { stdin: 'y' }),
      command('rm -rf build', { confined: false }),
      command('rm -rf build', { as: 'terminal' }),
    ])
      expect(await verdict(other)).toBe('ask')
    expect(await allow(command('npm test'), 'always')).toMatch(/^A prefix rule/)
  })
})

test('a grant for a file does not cover a folder of that name, and one for a folder says how far it goes', async () => {
  const { allow, verdict, paths } = start()
  const read = (name, isFolder = false) => ({
    kind: 'files',
    touches: [{ path: join(paths.home, name), access: 'read', nature: 'plain', isFolder }],
  })
  await allow(read('notes'), 'minutes')
  expect(await verdict(read('notes'))).toBe('allow')
  expect([await verdict(read('notes/a')), await verdict(read('notes', true))]).toEqual(['ask', 'ask'])
  expect(await allow(read('blog', true), 'minutes')).toContain('all that is below it')
  expect(await verdict(read('blog/a'))).toBe('allow')
})

describe('"Allow once"', () => {
  test('runs nothing if its request would now show something else', async () => {
    const { offer, call, answer, settle } = start()
    let text = 'three files'
    offer({ preview: () => [{ kind: 'code', text }] })
    const first = call('a', 'more', {})
    await settle()
    text = 'four files'
    await answer('once')
    expect(await first.text).toMatch(/^conflict: .*changed since the user was asked/)
    const second = call('a', 'more', {})
    await answer('once')
    expect(await second.text).toBe('ran')
  })

  test('for two identical calls whose tool throws leaves one record of what happened', async () => {
    const { offer, call, answer, audit } = start()
    offer({ run: () => Promise.reject(new Failure('not_found', 'No such target.')) })
    const calls = [call('a', 'more', {}), call('a', 'more', {})]
    await answer('once')
    for (const { text } of calls) expect(await text).toBe('not_found: No such target.')
    expect(audit.events.filter(({ tool }) => tool === 'more')).toMatchObject([
      { kind: 'call', decision: 'allow' },
      { kind: 'result', outcome: 'not_found' },
    ])
  })

  test('lets only one of two calls go on that ask for the same thing in mid-call', async () => {
    const { offer, call, answer, command, requests } = start()
    let acts = 0
    offer({
      plan: () => ({ kind: 'own' }),
      run: (_plan, { permit }) => permit(command('make'), 'make').then(() => reply(`act ${++acts}`, {})),
    })
    call('a', 'more', {})
    call('a', 'more', {})
    await answer('once')
    expect([acts, requests.count]).toEqual([1, 1])
  })
})

describe('a grant ends', () => {
  const site = { kind: 'site', url: 'https://example.com/', patterns: [] }

  test("with its folder's entry, also where the folder around it stays allowed", async () => {
    const { command, allow, grants, settings, shop } = start()
    const cwd = join(shop, 'sub')
    mkdirSync(cwd)
    settings.set(['allowlist', 'folders', -1], { path: '~/shop/sub', access: 'write' }, 'the user')
    await allow(command('make', { cwd }), 'folder')
    expect(grants.of('a')).toMatchObject([{ scope: { path: cwd } }])
    settings.set(['allowlist', 'folders'], SHOP.allowlist.folders, 'the user')
    expect(grants.list()).toEqual([])
  })

  test('for a site when its client loses the network, or a browser is unpaired', async () => {
    const { allow, grants, clients, answer } = start()
    await allow(site, 'minutes')
    clients.update('a', { network: false }, 'the user')
    expect(grants.list()).toEqual([])

    await allow(site, 'minutes')
    const browser = await clients.meet({ pid: 7, uid: 0 }, 'Browser', 'browser')
    await answer('pair')
    expect(grants.list()).toHaveLength(1)
    clients.remove(browser.id, 'the user')
    expect(grants.list()).toEqual([])
  })

  test('with its pairing, as do full access and an answer that no call has collected', async () => {
    const { clients, call, answer, settle, requests, world } = start()
    const pair = async () => {
      const { id } = await clients.meet({ pid: 7, uid: 0 }, 'Editor')
      await answer('pair')
      return id
    }
    const first = await pair()
    call(first, 'exec', { command: 'granted' })
    await answer('minutes')
    const lost = call(first, 'exec', { command: 'uncollected' })
    await settle()
    lost.lose()
    await answer('once')
    clients.update(first, { access: 'full' }, 'the user')
    clients.remove(first, 'the user')

    const second = await pair()
    for (const command of ['granted', 'uncollected']) call(second, 'exec', { command })
    await settle()
    expect([world.ran.length, requests.count, clients.get(second).access]).toEqual([1, 2, 'confined'])
  })
})

test('full access includes the network, as the window says, and the setting counts again afterwards', () => {
  const { clients, policies } = start()
  const networkAfter = (change) => {
    clients.update('a', change, 'the user')
    return policies.of(clients.get('a')).network
  }
  const changes = [{ network: false }, { access: 'full' }, { access: 'confined' }]
  expect(changes.map(networkAfter)).toEqual([false, true, false])
})
