// The one window. It is destroyed when closed, since all that it shows lives in main.
import { join } from 'node:path'
import { BrowserWindow, type IpcMainInvokeEvent, ipcMain, nativeTheme, session } from 'electron'
import { CHANNELS } from '../../preload/channels.ts'
import type { Core } from '../core.ts'
import { PAGE, servePage } from './page-scheme.ts'

export class MainWindow {
  readonly #core: Pick<Core, 'paths' | 'view'>
  #window: BrowserWindow | null = null

  constructor(core: Pick<Core, 'paths' | 'view'>) {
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
      return core.view.dispatch(name, input)
    })
  }

  get current(): BrowserWindow | null {
    return this.#window
  }

  show(): void {
    this.#window ??= this.#create()
    if (this.#window.isMinimized()) this.#window.restore()
    this.#window.show()
    this.#window.focus()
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
      title: 'Drawbridge',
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
    // A load that is cut short by closing the window is no fault.
    const load = (): void => void (window.isDestroyed() || window.loadURL(PAGE).catch(() => {}))
    webContents.setWindowOpenHandler(() => ({ action: 'deny' }))
    webContents.on('will-frame-navigate', (event) => {
      if (event.url !== PAGE) event.preventDefault()
    })
    webContents.on('did-navigate', () => view.detach())
    webContents.on('render-process-gone', () => {
      view.detach()
      setTimeout(load, 250)
    })
    window.on('unresponsive', () => webContents.forcefullyCrashRenderer())
    window.on('closed', () => {
      this.#window = null
      view.detach()
    })
    load()
    return window
  }
}
