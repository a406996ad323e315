// The one window. It is destroyed when closed, since all that it shows lives in main.

import { join } from 'node:path'
import { app, BrowserWindow, type IpcMainInvokeEvent, ipcMain, nativeTheme, session } from 'electron'
import { CHANNELS } from '../../../preload/channels.ts'
import { isWayland } from '../../core/host/desktop-session.ts'
import type { Needs } from '../../core/needs.ts'
import { expected } from '../../lib/diagnostics.ts'
import { PAGE, servePage } from './page-scheme.ts'

export class MainWindow {
  readonly #core: Needs<'paths' | 'view' | 'userCommands'>
  #window: BrowserWindow | null = null
  #title = 'Drawbridge'

  constructor(core: Needs<'paths' | 'view' | 'userCommands'>) {
    this.#core = core
    servePage(join(core.paths.dist, 'renderer'))
    session.defaultSession.setPermissionRequestHandler((_contents, _permission, answer) => answer(false))
    session.defaultSession.setPermissionCheckHandler(() => false)
    // Its dictionaries would be downloaded.
    session.defaultSession.setSpellCheckerLanguages([])

    ipcMain.handle(CHANNELS.snapshot, (event) => {
      this.#assertOwnPage(event)
      const { sender } = event
      return core.view.attach((update) => sender.isDestroyed() || sender.send(CHANNELS.event, update))
    })
    ipcMain.handle(CHANNELS.command, (event, name: unknown, input: unknown) => {
      this.#assertOwnPage(event)
      return core.userCommands.dispatch(name, input)
    })
  }

  get current(): BrowserWindow | null {
    return this.#window
  }

  get isInFront(): boolean {
    return this.#window?.isFocused() === true
  }

  show(): void {
    this.#window ??= this.#create()
    if (this.#window.isMinimized()) this.#window.restore()
    this.#window.show()
    this.#window.focus()
  }

  /** Shows the number of waiting requests in the title and on the app's icon, which need no tray. */
  setWaiting(count: number): void {
    const title = count > 0 ? `Drawbridge (${count} waiting)` : 'Drawbridge'
    if (title === this.#title) return
    this.#title = title
    this.#window?.setTitle(title)
    app.setBadgeCount(count)
    if (count === 0) this.#window?.flashFrame(false)
  }

  /**
   * Marks the window in the taskbar or the Dock, and opens it first if it is closed. It neither takes the
   * keyboard nor rises above other windows, where its armed buttons could catch a click meant for them.
   */
  askForAttention(openAs: 'in view' | 'minimized'): void {
    if (this.isInFront) return
    if (!this.#window) {
      this.#window = this.#create()
      // On Wayland the compositor alone decides about the focus, and Electron has no showInactive.
      if (isWayland(process.env)) this.#window.show()
      else this.#window.showInactive()
      if (openAs === 'minimized') this.#window.minimize()
    }
    // A menu-bar app has no Dock icon that could bounce until it asks for one.
    void Promise.resolve(app.dock?.show()).then(() => this.#window?.flashFrame(true))
  }

  #assertOwnPage({ sender, senderFrame }: IpcMainInvokeEvent): void {
    const isOwn =
      sender === this.#window?.webContents &&
      senderFrame === sender.mainFrame &&
      senderFrame.url.startsWith(PAGE)
    if (!isOwn) throw new Error("Only Drawbridge's own window may use this channel.")
  }

  #create(): BrowserWindow {
    const { paths, view } = this.#core
    const window = new BrowserWindow({
      title: this.#title,
      show: false,
      width: 1200,
      height: 800,
      minWidth: 760,
      minHeight: 520,
      icon: join(paths.assets, 'icon.png'),
      backgroundColor: nativeTheme.shouldUseDarkColors ? '#131519' : '#f8f9fb',
      webPreferences: {
        preload: join(paths.dist, 'preload.cjs'),
        sandbox: true,
        contextIsolation: true,
        spellcheck: false,
      },
    })
    const { webContents } = window
    const load = (): void =>
      void (
        window.isDestroyed() ||
        window.loadURL(PAGE).catch(expected('A load that is cut short by closing the window is no fault'))
      )
    webContents.setWindowOpenHandler(() => ({ action: 'deny' }))
    webContents.on('will-frame-navigate', (event) => {
      if (event.url !== PAGE) event.preventDefault()
    })
    webContents.on('did-navigate', () => view.detach())
    webContents.on('render-process-gone', () => {
      view.detach()
      setTimeout(load, 250)
    })
    window.on('page-title-updated', (event) => event.preventDefault())
    window.on('focus', () => window.flashFrame(false))
    window.on('unresponsive', () => webContents.forcefullyCrashRenderer())
    window.on('closed', () => {
      this.#window = null
      view.detach()
    })
    load()
    return window
  }
}
