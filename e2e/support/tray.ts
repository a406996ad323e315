// A test display has no panel to show the tray or a notification, so these watch what the app hands Electron.
import { expect } from '@playwright/test'
import type { Drawbridge } from './drawbridge.ts'

/** Sees the tray from its next change on. */
export async function watchTray({ app }: Drawbridge) {
  await app.evaluate(({ Tray, Notification }) => {
    const seen = { menu: null, image: '', notifications: [] }
    globalThis.seen = seen
    const spy = (prototype, name, note) => {
      const real = prototype[name]
      prototype[name] = function (value) {
        note(value, this)
        return real.call(this, value)
      }
    }
    spy(Tray.prototype, 'setContextMenu', (menu) => (seen.menu = menu))
    spy(Tray.prototype, 'setImage', (image) => (seen.image = image))
    spy(Notification.prototype, 'show', (_none, { title, body }) =>
      seen.notifications.push(`${title}: ${body}`),
    )
  })
  const items = () =>
    app.evaluate(() => globalThis.seen.menu?.items.map(({ label, checked }) => ({ label, checked })) ?? [])
  const labels = async () => (await items()).map(({ label }) => label)
  return {
    items,
    labels,
    icon: () => app.evaluate(() => /(\w+?)(Template)?\.png$/.exec(globalThis.seen.image)?.[1]),
    notifications: () => app.evaluate(() => globalThis.seen.notifications),
    async click(label: string) {
      await expect.poll(labels).toContain(label)
      await app.evaluate(
        (_electron, label) => globalThis.seen.menu.items.find((item) => item.label === label).click(),
        label,
      )
    },
  }
}
