/// <reference types="chrome" />
// The extension's service worker. Chrome wakes it only for listeners that are added as it starts.
import { HostConnection } from './link.ts'
import { Orders } from './orders.ts'
import { Tabs } from './tabs.ts'

const tabs = new Tabs(() => showBadge())
const orders = new Orders(tabs, (message) => link.send(message))
const link = new HostConnection({
  onMessage: (message) => orders.hear(message),
  onLost: () => orders.dropAll(),
  onStatus: () => showBadge(),
})

const TITLES = {
  absent: 'Drawbridge is not running, or its host is not installed for this browser',
  unpaired: 'Pair this profile in the Drawbridge window',
  outdated: 'Reload this extension: it does not match the Drawbridge that is running',
  paired: 'Drawbridge is connected. No agent is active',
}

function showBadge(): void {
  const { isActive } = tabs
  const needsUser = link.status === 'unpaired' || link.status === 'outdated'
  void chrome.action.setBadgeText({ text: isActive ? 'ON' : needsUser ? '!' : '' })
  void chrome.action.setBadgeBackgroundColor({ color: isActive ? '#2563eb' : '#b45309' })
  void chrome.action.setTitle({ title: isActive ? 'An agent is using this browser' : TITLES[link.status] })
}

// "Cancel" on the browser's own bar, which says that it is being debugged.
chrome.debugger.onDetach.addListener((_tab, reason) => {
  if (reason === 'canceled_by_user') link.send({ type: 'stopped' })
})
chrome.runtime.onStartup.addListener(() => link.connect())
chrome.alarms.onAlarm.addListener(() => link.connect())
chrome.action.onClicked.addListener(() => link.reconnect())
// Timers end with the worker. An alarm starts it again.
void chrome.alarms.create('connect', { periodInMinutes: 0.5 })
showBadge()
link.connect()
