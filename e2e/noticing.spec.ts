// A request must be noticed with the window closed, on a desktop that has a window manager and no tray.
import { execFileSync, spawn } from 'node:child_process'
import { expect } from '@playwright/test'
import { test } from './fixtures/gui-desktop.ts'

const WAITING = 'Drawbridge \\(1 waiting\\)'

async function askWithWindowClosed(drawbridge, desk, mcp) {
  await drawbridge.closeWindow()
  const other = await desk.openTerminal()
  desk.focus(other.id)
  const opened = drawbridge.app.waitForEvent('window', { timeout: 60_000 })
  return { other, opened, asked: mcp.ok('fs_write', { path: 'a.txt', content: 'noticed' }) }
}

const asksForAttention = (desk, id) => /DEMANDS_ATTENTION|urgency/.test(desk.run('xprop', '-id', id))

test('where notifications fail, a request opens the window without taking the keyboard', async ({
  drawbridge,
  desk,
}) => {
  const { other, opened, asked } = await askWithWindowClosed(drawbridge, desk, await drawbridge.start())
  drawbridge.page = await opened
  await expect.poll(() => desk.find(WAITING)).toHaveLength(1)
  const [id] = desk.find(WAITING)
  await expect.poll(() => asksForAttention(desk, id)).toBe(true)
  await expect(drawbridge.requests()).toHaveCount(1)
  expect(Number(desk.run('xdotool', 'getactivewindow'))).toBe(other.id)
  expect((await drawbridge.state()).checks).toContainEqual(
    expect.objectContaining({ id: 'notifications', state: 'info' }),
  )

  await drawbridge.answer('Allow once')
  await asked
  await expect.poll(() => desk.find('Drawbridge')).toEqual([id])
  await expect.poll(() => asksForAttention(desk, id)).toBe(false)
})

test('a notification that Do Not Disturb swallows is followed by a mark in the taskbar', {
  tag: '@slow',
}, async ({ drawbridge, desk }) => {
  const { env } = drawbridge
  const dunst = spawn('dunst', { env, stdio: 'ignore' })
  const dunstctl = (...args) =>
    execFileSync('dunstctl', args, { env, encoding: 'utf8', stdio: 'pipe' }).trim()
  try {
    await expect(() => dunstctl('set-paused', 'true')).toPass()
    const { opened, asked } = await askWithWindowClosed(drawbridge, desk, await drawbridge.start())
    await expect.poll(() => dunstctl('count', 'waiting')).toBe('1')

    drawbridge.page = await opened
    const find = () => desk.run('sh', '-c', `xdotool search --name '^${WAITING}$' || true`)
    await expect.poll(find).not.toBe('')
    await expect.poll(() => desk.run('xprop', '-id', find(), 'WM_STATE')).toContain('Iconic')
    await expect.poll(() => asksForAttention(desk, find())).toBe(true)
    const { checks, requests } = await drawbridge.state()
    expect(checks).toContainEqual(expect.objectContaining({ id: 'notifications', state: 'ok' }))

    desk.focus(find())
    expect(requests).toHaveLength(1)
    await drawbridge.answer('Allow once')
    await asked
  } finally {
    dunst.kill()
  }
})
