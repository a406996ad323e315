// The service worker, which shows push messages while the page is closed.
// @ts-nocheck: a service worker's types cannot be in one project with the DOM's.

self.addEventListener('push', (event) => {
  const options = { body: event.data.json().title, tag: 'drawbridge', renotify: true }
  event.waitUntil(self.registration.showNotification('Drawbridge', options))
})

self.addEventListener('notificationclick', (event) => {
  event.notification.close()
  const open = self.clients
    .matchAll({ type: 'window', includeUncontrolled: true })
    .then(([page]) => (page ? page.focus() : self.clients.openWindow('/phone/')))
  event.waitUntil(open)
})
