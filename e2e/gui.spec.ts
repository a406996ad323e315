import { copyFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { shareOf, test } from './fixtures/gui-desktop.ts'
import { watchTray } from './support/tray.ts'

test.skip(process.platform !== 'linux', 'needs X11')

const [XEV, XTERM, XMESSAGE] = ['/usr/bin/xev', '/usr/bin/xterm', '/usr/bin/xmessage']
const F12 = 96
const [RED, GREEN] = [0xff0000, 0x00ff00]
/** Leaves the test time to step in after the "a". */
const SLOW = [{ type: 'a' }, { wait: 10_000 }, { wait: 10_000 }, { type: 'z' }]

test('under Strict, an app is controlled only under a grant for the very call', async ({
  desk,
  drawbridge,
}) => {
  const mcp = await drawbridge.start({ allowlist: { apps: [XEV] } })
  const app = await desk.openRecorder()
  const act = (steps, window_id = app.id) => mcp.call('gui_act', { window_id, steps })
  const got = async () => {
    await app.settle()
    const keys = app.keys()
    expect(app.released().toSorted()).toEqual(keys.toSorted())
    app.output = ''
    return keys
  }
  const begin = async (steps) => {
    const result = act(steps)
    await drawbridge.answer('Allow once')
    await expect.poll(app.keys).toContain('a')
    return { result }
  }

  await test.step('windows are listed by executable, whatever they claim, and without titles', async () => {
    desk.run('xprop', '-id', app.id, '-f', '_NET_WM_PID', '32c', '-set', '_NET_WM_PID', drawbridge.pid)
    const listed = await mcp.call('gui_windows')
    expect(listed.fields.windows).toMatchObject([{ window_id: app.id, app: XEV }])
    expect(JSON.stringify(listed)).not.toContain('Private notes')
    const tools = (await mcp.client.listTools()).tools.filter(({ name }) => name.startsWith('gui_'))
    expect(JSON.stringify(tools).length).toBeLessThan(2700)
  })

  await test.step('without a grant, nothing is typed or seen', async () => {
    const result = act([{ type: 'hi' }, { key: 'Enter' }])
    await expect(drawbridge.requests()).toContainText(XEV)
    await expect(drawbridge.requests()).toContainText('1. Type "hi"')
    await expect(drawbridge.requests()).not.toContainText('full access')
    await expect(drawbridge.requests().getByRole('button', { name: /allow/i })).toHaveText(['Allow once'])
    await drawbridge.answer('Deny')
    expect((await result).text).toMatch(/^denied:/)
    const picture = mcp.call('gui_screenshot', { window_id: app.id })
    await drawbridge.answer('Deny')
    expect((await picture).content).toMatchObject([{ type: 'text', text: expect.stringMatching(/^denied:/) }])
    expect(await got()).toEqual([])
  })

  await test.step('with one, every kind of step arrives, and the grant is used up', async () => {
    const steps = [
      { focus: true },
      { click: [200, 150] },
      { type: 'Hi' },
      { key: 'Ctrl+S' },
      { click: [210, 160], button: 'right', count: 2 },
      { scroll: [220, 170], down: -1 },
    ]
    const result = act(steps)
    await drawbridge.answer('Allow once')
    expect((await result).text).toBe('Every step was sent.')
    await expect.poll(app.clicks).toEqual(['1@200,150', '3@210,160', '3@210,160', '4@220,170'])
    await expect.poll(app.keys).toEqual(['Shift_L', 'H', 'i', 'Control_L', 's'])
    const again = act(steps)
    await drawbridge.answer('Deny')
    expect((await again).text).toMatch(/^denied:/)
    await app.settle()
    expect(app.keys()).toHaveLength(5)
    app.output = ''
  })

  await test.step('of two racing calls, the allowed one runs, and only once no request waits', async () => {
    const [first, second] = [act([{ type: 'x' }]), act([{ type: 'y' }])]
    await expect(drawbridge.requests()).toHaveCount(2)
    await drawbridge.answer('Allow once', 'Type "y"')
    await drawbridge.open('Grants')
    await expect(drawbridge.page.getByText(`Control ${XEV}`)).toBeVisible()
    expect(await got()).toEqual([])
    await drawbridge.answer('Deny')
    expect([(await first).isError, (await second).isError]).toEqual([true, false])
    expect(await got()).toEqual(['y'])
  })

  await test.step('two identical calls type once', async () => {
    const both = Promise.all([act([{ type: 'q' }]), act([{ type: 'q' }])])
    await drawbridge.answer('Allow once')
    await both
    expect(await got()).toEqual(['q'])
  })

  await test.step('an indicator and the tray show the grant, and revoking stops the running call', async () => {
    const tray = await watchTray(drawbridge)
    const { result } = await begin(SLOW)
    expect(desk.find('Drawbridge indicator')).toHaveLength(1)
    await expect.poll(tray.labels).toContain(`Test client: Control ${XEV} (5 min left)`)
    await drawbridge.page.getByRole('button', { name: 'Revoke' }).click()
    expect((await result).text).toMatch(/^denied: The permission .* has ended.* of 4 steps were done/)
    expect(await got()).toEqual(['a'])
    await expect.poll(() => desk.find('Drawbridge indicator')).toEqual([])
  })

  await test.step('expiry stops it, 5 minutes on', async () => {
    const { result } = await begin(SLOW)
    await drawbridge.app.evaluate(() => {
      const { now } = Date
      Date.now = () => now() + 5 * 60_000
      globalThis.resetClock = () => (Date.now = now)
    })
    expect((await result).text).toMatch(/^denied: The permission .* has ended/)
    await drawbridge.app.evaluate(() => void globalThis.resetClock())
    expect(await got()).toEqual(['a'])
  })

  await test.step('a request for a terminal warns of full access, whatever its name', async () => {
    const abacus = join(drawbridge.home, 'abacus')
    copyFileSync(XTERM, abacus)
    const terminal = await desk.open(abacus, 'Harmless calculator', ['-e', 'cat'])
    const result = act([{ type: 'ls' }], terminal.id)
    await expect(drawbridge.requests('wants to control abacus')).toContainText('amounts to full access')
    await drawbridge.answer('Deny')
    await result
  })

  await test.step('the kill switch stops it within a step, with no key left down', async () => {
    const { result } = await begin([{ type: `${'a\n'.repeat(900)}z` }])
    await drawbridge.cli('disable')
    expect((await result).text).toMatch(/^disabled:/)
    await expect.poll(() => desk.find('Drawbridge indicator')).toEqual([])
    expect(await got()).not.toContain('z')
    expect((await act([{ type: 'b' }])).text).toMatch(/^disabled:/)
    expect((await mcp.call('gui_windows')).text).toMatch(/^disabled:/)
    expect(await got()).toEqual([])
  })
})

test('input reaches the allowed app and nothing else', async ({ desk, drawbridge }) => {
  test.slow()
  const rofi = join(drawbridge.home, 'rofi')
  const mcp = await drawbridge.start({ strictApprovals: false, allowlist: { apps: [XEV, XMESSAGE, rofi] } })
  const app = await desk.openRecorder()
  const act = (steps, window_id = app.id) => mcp.call('gui_act', { window_id, steps })
  const beginTyping = async () => {
    await app.settle()
    app.output = ''
    let ended
    const result = act([{ type: `${'a\n'.repeat(900)}z` }])
    result.then(({ text }) => (ended = text))
    await expect.poll(() => ended ?? app.keys().includes('a')).toBe(true)
    return { result }
  }
  const terminal = await desk.openTerminal()

  await test.step("an allowed app's title is listed, and no other's", async () => {
    const { windows } = await mcp.ok('gui_windows')
    expect(windows.map(({ app, title }) => [app, title])).toEqual([
      [XEV, 'Private notes'],
      [XTERM, undefined],
    ])
  })

  await test.step('Drawbridge, panels and launchers are refused without a request', async () => {
    copyFileSync(XMESSAGE, rofi)
    const launcher = await desk.open(rofi, 'Launcher', ['run'])
    const panel = await desk.open('xmessage', 'Panel', ['panel'])
    const type = '_NET_WM_WINDOW_TYPE'
    desk.run('xprop', '-id', panel.id, '-f', type, '32a', '-set', type, `${type}_DOCK`)
    for (const id of [desk.find('Drawbridge( .[0-9]+ waiting.)?')[0], launcher.id, panel.id]) {
      expect((await act([{ key: 'Enter' }], id)).text).toMatch(/^denied: .*never a target/)
      expect((await mcp.call('gui_screenshot', { window_id: id })).text).toMatch(/never a target/)
    }
    expect((await mcp.ok('gui_windows')).windows).toHaveLength(2)
    await Promise.all([launcher.close(), panel.close()])
  })

  await test.step("a click or a focus step does not reach another app's window", async () => {
    expect((await act([{ focus: terminal.id }])).text).toMatch(/^denied: .*another app's/)
    expect((await act([{ click: [600, 200] }])).text).toMatch(/^denied: That point is not in the app/)
    const cover = await desk.open('xterm', 'On top', ['-geometry', '20x5+200+200', '-e', 'cat'])
    const result = await act([{ click: [20, 250] }, { click: [140, 140] }, { type: 'z' }])
    expect(result.text).toMatch(/^denied: That point is not in the app.* 1 of 3 steps were done/)
    await cover.close()
  })

  await test.step("the desktop's shortcuts are not pressed", async () => {
    const ungrab = await desk.grabKey(F12)
    // The window manager has Ctrl+J.
    for (const key of ['Ctrl+Alt+Shift+D', 'Alt+Tab', 'Super+R', 'Ctrl+J', 'F12'])
      expect((await act([{ key }])).text).toMatch(/^denied: .*shortcut/)
    await ungrab()
    await app.settle()
    expect(app.keys()).toEqual([])
  })

  await test.step('nothing is typed while the user holds a modifier', async () => {
    desk.run('xdotool', 'keydown', 'Super_L')
    expect((await act([{ type: 'z' }])).text).toMatch(/^denied: The user is holding/)
    desk.run('xdotool', 'keyup', 'Super_L')
  })

  await test.step('the steps stop when the focus leaves', async () => {
    const { result } = await beginTyping()
    desk.focus(terminal.id)
    expect((await result).text).toMatch(/^denied: The focus has left the app.*part of the next/)
    desk.run('xdotool', 'type', 'by the user\n')
    await expect.poll(terminal.read).toBe('by the user\n')
  })

  await test.step('nothing is typed while another program holds the keyboard', async () => {
    const { result } = await beginTyping()
    const locker = await desk.grabKeyboard()
    expect((await result).text).toMatch(/^denied: Another program.* holds the keyboard/)
    expect(await locker.release()).toEqual([])
  })

  await test.step('a request suspends a running call, and turning Strict on ends it', async () => {
    const { result } = await beginTyping()
    await drawbridge.connect('Newcomer')
    await expect(drawbridge.requests()).toHaveCount(1)
    await app.settle()
    const before = app.keys().length
    // It arms after half a second, in which a dozen keys would have come.
    await expect(drawbridge.requests().getByRole('button', { name: 'Pair' })).toBeEnabled()
    await drawbridge.open('Grants')
    await app.settle()
    expect(app.keys().length - before).toBeLessThanOrEqual(1)
    await drawbridge.page.getByRole('switch', { name: 'Strict approvals' }).click()
    expect((await result).text).toMatch(/^denied: The permission .* has ended/)
  })
})

test('a screenshot shows the app only, and any text can be typed', { tag: '@slow' }, async ({
  desk,
  drawbridge,
}) => {
  const mcp = await drawbridge.start({ strictApprovals: false, allowlist: { apps: [XMESSAGE] } })
  const app = await desk.open('xmessage', 'Green', [
    '-bg',
    '#00ff00',
    '-geometry',
    '400x300+100+100',
    'hello',
  ])
  const look = () => mcp.call('gui_screenshot', { window_id: app.id })
  const red = ['-bg', '#ff0000', '-geometry', '30x10+150+200', '-e', 'cat']

  await test.step('it is raised over an ordinary window', async () => {
    await desk.open('xterm', 'Red', red)
    const result = await look()
    expect(result.fields).toMatchObject({ width: 400, height: 300 })
    expect(shareOf(result, RED)).toBe(0)
    expect(shareOf(result, GREEN)).toBeGreaterThan(0.9)
  })

  await test.step('a window that stays on top is greyed out', async () => {
    await desk.open('xterm', 'On top', red)
    const result = await mcp.call('gui_act', { window_id: app.id, steps: [{ wait: 1 }], screenshot: true })
    expect(result.text).toContain('Grey parts')
    expect(shareOf(result, RED)).toBe(0)
    expect(shareOf(result, 0x808080)).toBeGreaterThan(0.15)
    expect(shareOf(result, GREEN)).toBeGreaterThan(0.5)
  })

  // No step that moves the focus may follow: the window manager reloads its layout for each borrowed key,
  // and again when the keys are returned, and on a busy machine falls many seconds behind.
  await test.step('another app asks, and then takes any text, with Caps Lock on too', async () => {
    const terminal = await desk.openTerminal()
    desk.run('xdotool', 'key', 'Caps_Lock')
    // Together they need more keys than are unused. Each is read before the next takes over its keys.
    const lines = ['Grüße, "мир" <€> 日本語 😀\n', 'αβγδεζηθικλμ\n']
    for (const [index, line] of lines.entries()) {
      const result = mcp.call('gui_act', { window_id: terminal.id, steps: [{ type: line }] })
      if (index === 0) await drawbridge.answer('Allow for 15 minutes')
      expect((await result).text).toBe('Every step was sent.')
      await expect.poll(terminal.read).toBe(lines.slice(0, index + 1).join(''))
    }
  })

  await test.step('after input, a loosening of settings.json waits for the user', async () => {
    drawbridge.writeSettings({ ...drawbridge.readSettings(), allowlist: { apps: [XMESSAGE, XTERM] } })
    await expect(drawbridge.requests(XTERM)).toHaveCount(1)
  })

  await test.step('a closed window is not found', async () => {
    await app.close()
    await expect.poll(async () => (await look()).text).toMatch(/^not_found:/)
  })
})
