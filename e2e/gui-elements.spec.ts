import { readdirSync, readFileSync, realpathSync } from 'node:fs'
import { readlink } from 'node:fs/promises'
import { expect } from '@playwright/test'
import { FORM, isAlive, refIn, test, windowOf } from './fixtures/gui-accessible.ts'
import { shareOf } from './fixtures/gui-desktop.ts'

test.skip(process.platform !== 'linux', 'needs AT-SPI')

const MOUSEPAD = '/usr/bin/mousepad'
const formApp = () => `${realpathSync('/usr/bin/python3')} ${FORM}`

function toolsFor(mcp, window_id) {
  return {
    look: async () => (await mcp.ok('gui_snapshot', { window_id })).snapshot,
    /** For polling while the window changes, when a snapshot may be refused. */
    peek: async () => (await mcp.call('gui_snapshot', { window_id })).text,
    act: (...steps) => mcp.call('gui_act', { window_id, steps }),
  }
}

/** What GTK 3 and GTK 4 both offer, under a rule or a grant. */
async function fillIn(form, { look, peek, act }) {
  const snapshot = await look()
  const ref = (start) => refIn(snapshot, start)
  expect(snapshot).not.toMatch(/hunter2|[●•]/)
  const filled = await act(
    { set: ref('textbox "Customer"'), to: 'Åsa' },
    { set: ref('password "Key"'), to: 'typed-hunter2' },
    { set: ref(/(textbox|password) "Again"/.exec(snapshot)[0]), to: 'again-hunter2' },

    { set: ref('spinbutton "Count"'), to: 4 },
    { choose: ref('option "Lima"') },
    { press: ref('button "Keep"') },
  )
  expect(filled.text).toBe('Every step was sent.')
  const said = ['customer Åsa', 'key typed-hunter2', 'count 4.0', 'town Lima', 'pressed Keep']
  await expect.poll(() => form.lines).toEqual(expect.arrayContaining(said))

  expect((await act({ press: ref('button "Keep"') })).text).toMatch(
    /^conflict: .* is no longer button "Keep"/,
  )
  expect((await act({ press: ref('button "Refund"') })).text).toMatch(/^conflict: .* is disabled/)
  expect((await act({ set: ref('spinbutton "Count"'), to: 10 })).text).toContain('from 1 to 9')

  await act({ press: ref('button "Send"') })
  await expect.poll(peek).toContain('Send the order?')
  expect((await act({ set: ref('textbox "Customer"'), to: 'x' })).text).toMatch(/behind a dialog/)
  await act({ press: refIn(await look(), 'button "Yes"') })
  await expect.poll(() => form.lines.at(-1)).toBe('sent True')
  expect(form.lines).not.toContain('pressed Delete everything')
  return snapshot
}

test('under X11, a client reads a GTK app and works in it by references', async ({
  desk,
  session,
  drawbridge,
}) => {
  test.slow()
  const mcp = await drawbridge.start({ strictApprovals: false })
  const recorder = await desk.openRecorder()

  await test.step('client and user are told that accessibility is off, or that an app exposes nothing', async () => {
    const look = () => mcp.call('gui_snapshot', { window_id: recorder.id })
    const first = look()
    await drawbridge.answer('Allow for 15 minutes')
    expect((await first).text).toMatch(/^unavailable: The desktop's accessibility service/)
    await expect(drawbridge.page.getByText('Install at-spi2-core').first()).toBeVisible()
    const address = await session.startAccessibility()
    expect((await look()).text).toMatch(/^unavailable: This app exposes no elements/)
    await expect(drawbridge.page.getByText('A client could not read xev')).toBeVisible()

    const command = `dbus-send --bus='${address}' --print-reply --dest=org.freedesktop.DBus / org.freedesktop.DBus.GetId`
    expect(desk.run('sh', '-c', command)).toContain('method return')
    expect((await mcp.call('shell_exec', { command, cwd: drawbridge.project })).text).toMatch(
      /Failed to open connection/,
    )
  })

  await test.step('a drag presses and releases in the app, and nowhere else', async () => {
    const { act } = toolsFor(mcp, recorder.id)
    const dragged = act({ drag: [20, 30], to: [220, 130] })
    await drawbridge.answer('Allow for 15 minutes', 'Drag from 20, 30 to 220, 130')
    expect((await dragged).text).toBe('Every step was sent.')
    expect((await act({ drag: [20, 30], to: [900, 130] })).text).toMatch(
      /^denied: That point is not in the app/,
    )
    await recorder.settle()
    expect(recorder.clicks()).toEqual(['1@20,30'])
    expect(recorder.output).toMatch(/MotionNotify[^(]*\(120,80\).*\s+state 0x100/)
    expect(recorder.output).toMatch(/ButtonRelease[^(]*\(220,130\)/)
  })

  const form = session.openForm()
  const tools = toolsFor(mcp, await windowOf(mcp, FORM))

  await test.step('a request to look says so, and its grant allows no input', async () => {
    const looking = tools.look()
    const request = drawbridge.requests('wants to look at gui-form.py')
    await expect(request).toContainText('This only looks, and sends no input.')
    await expect(request.getByRole('button', { name: /allow/i })).toHaveText([
      'Allow once',
      'Allow for 15 minutes',
    ])
    await drawbridge.answer('Allow for 15 minutes')
    const snapshot = await looking
    const acting = tools.act(
      { set: refIn(snapshot, 'password "Key"'), to: 'asked-hunter2' },
      { choose: refIn(snapshot, 'menuitem "Large"') },
    )
    await expect(drawbridge.requests()).toContainText(
      '1. Replace the text of the password "Key" with 13 hidden',
    )
    await expect(drawbridge.requests()).toContainText('2. Choose the menuitem "Large" in combobox "Size"')
    expect(form.lines.join()).not.toMatch(/key|size/)
    await drawbridge.answer('Allow for 15 minutes')
    expect((await acting).text).toBe('Every step was sent.')
    await expect.poll(() => form.lines).toContain('size Large')
  })

  const snapshot = await test.step('every kind of step arrives', () => fillIn(form, tools))

  await test.step('a checkbox that is on stays on', async () => {
    const on = { set: refIn(snapshot, 'checkbox "Gift wrap"'), to: true }
    expect((await tools.act(on, on)).text).toBe('Every step was sent.')
    expect(await tools.look()).toMatch(/checkbox "Gift wrap" \[e\d+\] checked/)
  })

  await test.step('the log has what was set and typed, unless a password field may have got it', async () => {
    await tools.act({ type: 'raw-hunter2' })
    await toolsFor(mcp, recorder.id).act({ type: 'plain' })
    await expect.poll(() => JSON.stringify(drawbridge.events())).toMatch(/Åsa.*typed\\":\[\\"plain/)
    expect(JSON.stringify(drawbridge.events())).not.toContain('hunter2')
  })

  await test.step('switching apps and the kill switch stop these steps too', async () => {
    const slowly = async (to) => {
      const set = refIn(snapshot, 'textbox "Customer"')
      const steps = Array.from({ length: 14 }, () => [{ set, to }, { wait: 1500 }]).flat()
      const result = tools.act(...steps, { set, to: 'too late' })
      await expect.poll(() => form.lines).toContain(`customer ${to}`)
      return { result }
    }
    const first = await slowly('first')
    desk.focus(recorder.id)
    expect((await first.result).text).toMatch(/^denied: The focus has left the app/)
    const second = await slowly('second')
    expect(desk.find('Drawbridge indicator')).toHaveLength(1)
    await drawbridge.cli('disable')
    expect((await second.result).text).toMatch(/^disabled:/)
    expect(form.lines).not.toContain('customer too late')
  })
})

test('under Wayland, a client starts an editor, writes a file, and leaves it open', async ({
  session,
  drawbridge,
}) => {
  test.slow()
  await session.startWayland()
  await session.startAccessibility()
  const mcp = await drawbridge.start({ strictApprovals: false })
  expect(JSON.stringify(await drawbridge.state())).toContain('They cannot send keys, clicks or drags')

  const launching = mcp.ok('gui_launch', { app: 'mousepad' })
  await expect(drawbridge.requests('wants to start Mousepad')).toContainText(MOUSEPAD)
  await expect(drawbridge.requests()).toContainText('outside the sandbox')
  await drawbridge.answer('Allow for 15 minutes')
  const pid = await session.launchedPid()
  const [{ window_id }] = (await launching).windows
  const { look, peek, act } = toolsFor(mcp, window_id)

  await test.step("the app holds nothing of Drawbridge's, and Drawbridge is not listed", async () => {
    const open = (name) => readlink(`/proc/${pid}/fd/${name}`).catch(() => 'closed meanwhile')
    const held = await Promise.all(readdirSync(`/proc/${pid}/fd`).map(open))
    expect(held.join()).not.toMatch(/\.pak|icudtl|\.drawbridge/)
    expect((await mcp.ok('gui_windows')).windows).toMatchObject([{ window_id, app: MOUSEPAD }])
  })

  await test.step('what cannot be verified is refused, with what to use instead', async () => {
    for (const step of [{ type: 'a' }, { click: [5, 5] }, { drag: [5, 5], to: [9, 9] }])
      expect((await act(step)).text).toMatch(/^unavailable: On Wayland.*gui_snapshot/)
    expect((await mcp.call('gui_screenshot', { window_id })).text).toMatch(
      /^unavailable: On Wayland.*gui_snapshot/,
    )
  })

  const snapshot = await look()
  const text = refIn(snapshot, 'textbox')

  await test.step('it writes, and saves through a menu and a dialog', async () => {
    await act({ set: text, to: 'Grüße\n' }, { press: refIn(snapshot, 'menuitem "Save As') })
    await expect.poll(peek).toMatch(/^dialog "Save As".*textbox "Name/s)
    const dialog = await look()
    const file = `${drawbridge.home}/note.txt`
    await act({ set: refIn(dialog, 'textbox "Name'), to: file })
    await expect.poll(peek).toMatch(/button "Save" \[e\d+\]$/m)
    await act({ press: refIn(dialog, 'button "Save"') })
    await expect(() => expect(readFileSync(file, 'utf8')).toBe('Grüße\n')).toPass()
  })

  await test.step('no step is done while a request waits, or after the grant is revoked', async () => {
    await drawbridge.connect('Newcomer')
    await expect(drawbridge.requests()).toHaveCount(1)
    const held = act({ set: text, to: 'never' }, { wait: 77 })
    await expect.poll(() => JSON.stringify(drawbridge.events())).toMatch(/wait\W+77/)
    await drawbridge.open('Grants')
    await drawbridge.page.getByRole('button', { name: 'Revoke' }).click()
    expect((await held).text).toMatch(/^denied: The permission .* has ended.* 0 of 2 steps/)
  })

  await test.step('the editor outlives the kill switch and Drawbridge', async () => {
    await drawbridge.cli('disable')
    await expect(drawbridge.page.getByText(/Left open.*Mousepad/)).toBeVisible()
    await drawbridge.quit()
    expect(isAlive(pid)).toBe(true)
  })
})

test('under Wayland, GTK 4 works, and an XWayland app can be pictured', { tag: '@slow' }, async ({
  session,
  drawbridge,
}) => {
  test.slow()
  await session.startWayland({ xwayland: true })
  await session.startAccessibility()
  const apps = [formApp(), '/usr/bin/xmessage', MOUSEPAD]
  const mcp = await drawbridge.start({ strictApprovals: false, allowlist: { apps } })
  const form = session.openForm('4.0')
  const tools = toolsFor(mcp, await windowOf(mcp, FORM))
  await fillIn(form, tools)
  await expect.poll(() => JSON.stringify(drawbridge.events())).toContain('Åsa')
  expect(JSON.stringify(drawbridge.events())).not.toContain('hunter2')

  await test.step('XWayland gives pixels and elements, and takes no keys', async () => {
    session.start('xmessage', ['-bg', '#00ff00', 'hello'])
    const window_id = await windowOf(mcp, 'xmessage')
    await expect
      .poll(async () => shareOf(await mcp.call('gui_screenshot', { window_id }), 0x00ff00))
      .toBeGreaterThan(0.7)
    expect((await toolsFor(mcp, window_id).act({ type: 'a' })).text).toMatch(/^unavailable: On Wayland/)
    session.start(MOUSEPAD, [], { env: { GDK_BACKEND: 'x11' } })
    expect(await toolsFor(mcp, await windowOf(mcp, MOUSEPAD)).look()).toContain('menuitem "Save As')
  })

  await test.step('a hung app is named as such, and holds up no other', async () => {
    process.kill(form.pid, 'SIGSTOP')
    const window_id = await windowOf(mcp, FORM)
    expect((await mcp.call('gui_snapshot', { window_id })).text).toMatch(
      /^unavailable: The app is not answering/,
    )
    expect(await toolsFor(mcp, await windowOf(mcp, MOUSEPAD)).look()).toContain('menubar')
    process.kill(form.pid, 'SIGCONT')
    expect(await tools.look()).toContain('Gift wrap')
  })
})
