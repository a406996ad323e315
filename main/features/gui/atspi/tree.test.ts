// Apps that are huge or that lie, on a real bus of the test's own.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import { createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createConnection, Variant } from 'dbus-native'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { TREE_LIMITS } from '../elements/element.ts'
import { Bus, BusMissing } from './bus.ts'
import { connectDirectly } from './direct.ts'
import { operate } from './operate.ts'
import { readTree } from './tree.ts'
import { appsOn, ROOT } from './windows.ts'

const SHOWN = (1 << 8) | (1 << 25) | (1 << 30)
const [MENU, MENU_ITEM, PASSWORD, BUTTON] = [33, 35, 40, 43]
const DAEMON = {
  destination: 'org.freedesktop.DBus',
  path: '/org/freedesktop/DBus',
  interface: 'org.freedesktop.DBus',
}

describe.runIf(process.platform === 'linux')('the accessibility bus', () => {
  let folder, daemon, busAddress, bus
  const connections = []

  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), 'bus-'))
    busAddress = `unix:path=${folder}/bus`
    const config = join(import.meta.dirname, '../../../../e2e/support/session-bus.conf')
    const args = [`--config-file=${config}`, `--address=${busAddress}`, '--nofork', '--print-address']
    daemon = spawn('/usr/bin/dbus-daemon', args, {
      env: { HOME: folder },
      stdio: ['ignore', 'pipe', 'ignore'],
    })
    await once(daemon.stdout, 'data')
    bus = new Bus(busAddress)
  })
  afterAll(() => {
    for (const connection of connections) connection.end()
    bus.close()
    daemon.kill()
    rmSync(folder, { recursive: true })
  })

  /** `nodeAt` gives `{ role, states, count, children, offers }` for a path. */
  async function startApp(nodeAt, wellKnownName?) {
    const connection = createConnection({ busAddress })
    connections.push(connection)
    const app = { name: '', asked: [] }
    let serial = 1
    const ask = async (call) => {
      const mine = serial++
      connection.message({ type: 1, serial: mine, ...DAEMON, ...call })
      return new Promise((resolve) =>
        connection.on('message', (got) => got.replySerial === mine && resolve(got.body[0])),
      )
    }
    connection.on('message', ({ type, path, member, body, sender, serial: replySerial }) => {
      if (type !== 1) return
      app.asked.push(member)
      // As a Qt app does when the press opens a dialog.
      if (member === 'DoAction') return
      const {
        role = BUTTON,
        states = SHOWN,
        children = [],
        count = children.length,
        offers = '',
      } = nodeAt(path, app.name)
      const own = {
        Name: new Variant('s', path),
        ChildCount: new Variant('i', count),
        NActions: new Variant('i', 1),
      }
      const [signature, value] = {
        GetRole: ['u', role],
        GetState: ['au', [states, 0]],
        GetName: ['s', 'Press'],
        Get: ['v', own[body?.[1]] ?? new Variant('s', '')],
        GetChildren: ['a(so)', children],
        GetChildAtIndex: ['(so)', [app.name, `/row${Number(body?.[0]) || 0}`]],
        GetApplicationBusAddress: ['s', offers],
      }[member] ?? ['s', 'hunter2']
      connection.message({
        type: 2,
        serial: serial++,
        replySerial,
        destination: sender,
        signature,
        body: [value],
      })
    })
    app.name = await ask({ member: 'Hello' })
    if (wellKnownName) await ask({ member: 'RequestName', signature: 'su', body: [wellKnownName, 0] })
    return app
  }

  test("another app's element is not read through this app", async () => {
    const other = await startApp(() => ({}))
    const app = await startApp(() => ({ children: [[other.name, '/allow']] }))
    const { elements } = await readTree(bus, [app.name, '/top'])
    expect(elements.map(({ role }) => role)).toEqual(['button', 'embedded'])
    expect(other.asked).toEqual([])
  })

  test('no app is asked for all of its properties at once, which crashes Qt 5', async () => {
    const app = await startApp(() => ({}))
    expect((await readTree(bus, [app.name, '/top'])).elements).toMatchObject([{ name: '/top' }])
    expect(app.asked).not.toContain('GetAll')
  })

  test('the items of a closed menu are read, as Qt arranges them', async () => {
    const app = await startApp(
      (path, self) =>
        ({
          '/top': { children: [[self, '/file']] },
          '/file': { role: MENU_ITEM, children: [[self, '/menu']] },
          '/menu': { role: MENU, states: 0, children: [[self, '/save']] },
          '/save': { role: MENU_ITEM, states: 0 },
        })[path],
    )
    expect((await readTree(bus, [app.name, '/top'])).elements.at(-1).name).toBe('/save')
  })

  test('a press that is answered only when its dialog closes counts as done', async () => {
    const app = await startApp(() => ({}))
    expect(await operate(bus, [app.name, '/save'], { do: 'press' })).toBeNull()
    await expect.poll(() => app.asked).toContain('DoAction')
  })

  test('a circle ends, and so does a tree without a bottom', async () => {
    const circle = await startApp((path, self) => ({ children: [[self, path === '/a' ? '/b' : '/a']] }))
    expect((await readTree(bus, [circle.name, '/a'])).elements).toHaveLength(2)
    const deep = await startApp((path, self) => ({ children: [[self, `${path}x`]] }))
    const { elements, isCut } = await readTree(bus, [deep.name, '/a'])
    expect([elements.length, isCut]).toEqual([TREE_LIMITS.depth + 1, true])
  })

  test('of a million rows, only the first are asked for', async () => {
    const app = await startApp((path) => ({ count: path === '/top' ? 1e6 : 0 }))
    const { elements, isCut } = await readTree(bus, [app.name, '/top'])
    expect([elements.length, isCut]).toEqual([TREE_LIMITS.children + 1, true])
    expect(app.asked).not.toContain('GetChildren')
  }, 30_000)

  test("a password's text is never asked for, nor what is inside the field", async () => {
    const app = await startApp((_, self) => ({ role: PASSWORD, children: [[self, '/inner']] }))
    expect((await readTree(bus, [app.name, '/top'])).elements).toMatchObject([
      { role: 'password', value: '' },
    ])
    expect(app.asked).not.toContain('GetText')
  })

  test("Drawbridge's own process is not among the apps, whatever it calls itself", async () => {
    const own = await startApp(() => ({}))
    const registry = await startApp(() => ({ children: [[own.name, ROOT]] }), 'org.a11y.atspi.Registry')
    expect(await bus.pidOf(own.name)).toBe(process.pid)
    expect(await appsOn(bus)).toEqual([])
    expect([registry.asked, own.asked]).toEqual([['GetChildren'], []])
  })

  test("an app's own address is used only if the kernel finds the same process behind it", async () => {
    const server = createServer((socket) => socket.destroy()).listen(join(folder, 'direct'))
    const app = await startApp(() => ({ offers: `unix:path=${folder}/direct` }))
    expect(await connectDirectly(bus, app.name, () => ({ pid: process.pid + 1 }))).toBeNull()
    expect(await connectDirectly(bus, app.name, () => ({ pid: process.pid }))).toBeInstanceOf(Bus)
    server.close()
  })

  test('an address that would start a program is not used', () => {
    expect(() => new Bus('unixexec:path=/bin/true')).toThrow(BusMissing)
  })
})
