import { expect, test } from 'vitest'
import { roleOf } from './roles.ts'

test.each([
  [process.execPath, undefined, 'drawbridge'],
  ['/opt/Drawbridge/drawbridge', undefined, 'drawbridge'],
  ['/usr/libexec/xdg-desktop-portal-gtk', undefined, 'desktop'],
  ['/usr/lib/xfce4/notifyd/xfce4-notifyd', undefined, 'desktop'],
  ['/usr/bin/python3.11', '/usr/bin/ulauncher', 'desktop'],
  ['/usr/libexec/gnome-terminal-server', undefined, 'terminal'],
  ['/usr/bin/python3.11', '/usr/bin/terminator', 'terminal'],
  ['/usr/share/code/code', undefined, 'terminal'],
  ['/usr/lib/firefox-esr/firefox-esr', undefined, 'browser'],
  ['/Applications/Google Chrome.app/Contents/MacOS/Google Chrome', undefined, 'browser'],
  ['/home/me/chrome/bin/gimp', undefined, 'app'],
  ['/usr/bin/python3.11', '/usr/bin/meld', 'app'],
])('%s %s is taken for: %s', (executable, script, role) => {
  expect(roleOf({ executable, script })).toBe(role)
})
