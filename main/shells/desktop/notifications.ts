// A notification for each request. A burst shows as one, and it goes when its request is answered.
// Where the desktop does not show it, or the user does not see it, the window asks for attention.
import { join } from 'node:path'
import { Notification, shell } from 'electron'
import { plainText } from '../../../preload/visible-text.ts'
import type { Needs } from '../../core/needs.ts'
import { sentenceOf } from '../../model/request.ts'
import { gathered } from './gathered.ts'
import type { MainWindow } from './main-window.ts'

/** Also lets the window paint the request first: showing a notification can block main for a moment. */
const GATHER_MS = 150
/** A notification that the desktop has not confirmed by then counts as failed. */
const CONFIRMED_WITHIN_MS = 2000
/**
 * Do Not Disturb swallows a notification that the desktop has confirmed, and some desktops have no tray.
 * This leaves the user 25 of the 45 seconds for which a request holds its call.
 */
const REMIND_AFTER_MS = 20_000
const CHECK = { id: 'notifications', title: 'Notifications' }

export function startNotifications(
  { paths, requests, notices, health }: Needs<'paths' | 'requests' | 'notices' | 'health'>,
  window: MainWindow,
): void {
  const shown = new Map<string, Notification>()
  let reminder: NodeJS.Timeout | undefined

  /** Tells whether the desktop took it. */
  async function show(key: 'requests' | 'notice', title: string, text: string): Promise<boolean> {
    shown.get(key)?.close()
    const notification = new Notification({
      title,
      body: asBody(text),
      icon: join(paths.assets, 'icon.png'),
      timeoutType: key === 'requests' ? 'never' : 'default',
    })
    shown.set(
      key,
      notification.on('click', () => window.show()),
    )
    return new Promise((resolve) => {
      notification.once('show', () => resolve(true)).once('failed', () => resolve(false))
      setTimeout(resolve, CONFIRMED_WITHIN_MS, false)
      notification.show()
    })
  }

  async function announceRequests(): Promise<void> {
    const newest = requests.list().sort((a, b) => b.askedAt - a.askedAt)[0]
    if (!newest) return
    clearTimeout(reminder)
    reminder = setTimeout(() => window.askForAttention('minimized'), REMIND_AFTER_MS)
    const title = requests.count > 1 ? `${requests.count} requests are waiting` : 'A request is waiting'
    if (await show('requests', title, sentenceOf(newest)))
      return health.report({ ...CHECK, state: 'ok', detail: 'The desktop shows them.' })

    health.report({
      ...CHECK,
      state: 'info',
      detail: 'The desktop did not show one, so a request opens this window and makes a sound.',
      mend:
        process.platform === 'darwin'
          ? 'Use a signed build, and allow its notifications in System Settings.'
          : 'Start a notification service, such as dunst.',
    })
    if (requests.count === 0 || window.isInFront) return
    window.askForAttention('in view')
    shell.beep()
  }

  requests.opened.on(gathered(GATHER_MS, () => void announceRequests()))
  requests.changed.on(() => {
    window.setWaiting(requests.count)
    if (requests.count > 0) return
    clearTimeout(reminder)
    shown.get('requests')?.close()
    shown.delete('requests')
  })
  notices.shown.on(({ title, lines }) => {
    if (!window.isInFront) setTimeout(() => show('notice', plainText(title), lines.join(' ')), GATHER_MS)
  })
  // Requests can open while the app starts, before this has subscribed.
  window.setWaiting(requests.count)
  if (requests.count > 0) setTimeout(announceRequests, GATHER_MS)
}

/** Linux's notification servers read markup in the body. */
function asBody(text: string): string {
  const plain = plainText(text, 200)
  return process.platform === 'linux'
    ? plain.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;')
    : plain
}
