// A notification for each request. A burst shows as one, and it goes when its request is answered.
import { join } from 'node:path'
import { Notification } from 'electron'
import { plainText } from '../../preload/visible-text.ts'
import type { Core } from '../core.ts'
import { sentenceOf } from '../gate/request.ts'
import { gathered } from './gathered.ts'

/** Also lets the window paint the request first: showing a notification can block main for a moment. */
const GATHER_MS = 150

export function startNotifications(
  { paths, requests, notices }: Core,
  showWindow: () => void,
  isWindowInFront: () => boolean,
): void {
  const shown = new Map<string, Notification>()

  const show = (key: string, title: string, text: string): void => {
    shown.get(key)?.close()
    const notification = new Notification({
      title,
      body: asBody(text),
      icon: join(paths.assets, 'icon.png'),
    })
    shown.set(key, notification.on('click', showWindow))
    notification.show()
  }

  requests.opened.on(
    gathered(GATHER_MS, () => {
      const newest = requests.list().sort((a, b) => b.askedAt - a.askedAt)[0]
      if (newest)
        show(
          'requests',
          requests.count > 1 ? `${requests.count} requests are waiting` : 'A request is waiting',
          sentenceOf(newest),
        )
    }),
  )
  requests.changed.on(() => {
    if (requests.count > 0) return
    shown.get('requests')?.close()
    shown.delete('requests')
  })
  notices.shown.on(({ title, lines }) => {
    if (!isWindowInFront()) setTimeout(() => show('notice', plainText(title), lines.join(' ')), GATHER_MS)
  })
}

/** Linux's notification servers read markup in the body. */
function asBody(text: string): string {
  const plain = plainText(text, 200)
  return process.platform === 'linux'
    ? plain.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;')
    : plain
}
