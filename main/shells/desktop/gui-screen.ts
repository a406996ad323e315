// The indicator that is on screen while a client has control of an app.
import { BrowserWindow, screen } from 'electron'
import { isWayland } from '../../core/host/desktop-session.ts'
import type { Screen } from '../../features/gui/screen.ts'

const WIDTH = 560
const HEIGHT = 30
const STYLE = `margin:0;padding:0 12px;background:#f5b73d;color:#1c1400;font:600 13px/${HEIGHT}px system-ui,sans-serif;text-align:center;white-space:nowrap;overflow:hidden;text-overflow:ellipsis`

export function createGuiScreen(): Screen {
  let shown: { window: BrowserWindow; text: string } | null = null

  function hideIndicator(): void {
    shown?.window.destroy()
    shown = null
  }

  async function showIndicator(text: string): Promise<void> {
    if (shown?.text === text && !shown.window.isDestroyed()) return shown.window.moveTop()
    hideIndicator()
    // Wayland tells nobody where the pointer is, and places the window itself.
    const { workArea } = isWayland(process.env)
      ? screen.getPrimaryDisplay()
      : screen.getDisplayNearestPoint(screen.getCursorScreenPoint())
    const window = new BrowserWindow({
      title: 'Drawbridge indicator',
      x: Math.round(workArea.x + (workArea.width - WIDTH) / 2),
      y: workArea.y,
      width: WIDTH,
      height: HEIGHT,
      show: false,
      frame: false,
      focusable: false,
      resizable: false,
      skipTaskbar: true,
      hasShadow: false,
      backgroundColor: '#f5b73d',
      webPreferences: { sandbox: true, javascript: false },
    })
    shown = { window, text }
    window.setAlwaysOnTop(true, 'screen-saver')
    window.setVisibleOnAllWorkspaces(true, { visibleOnFullScreen: true, skipTransformProcessType: true })
    await window.loadURL(`data:text/html;charset=utf-8,${encodeURIComponent(pageOf(text))}`)
    window.showInactive()
    window.setIgnoreMouseEvents(true)
  }

  return { showIndicator, hideIndicator }
}

function pageOf(text: string): string {
  const inert = text.toWellFormed().replaceAll('&', '&amp;').replaceAll('<', '&lt;')
  return `<!doctype html><meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'"><body style="${STYLE}">Drawbridge: ${inert}`
}
