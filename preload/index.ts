import { contextBridge, ipcRenderer } from 'electron'
import { CHANNELS } from './channels.ts'
import type { DrawbridgeApi, WindowEvent } from './contract/contract.ts'

const api: DrawbridgeApi = {
  snapshot: () => ipcRenderer.invoke(CHANNELS.snapshot),
  send: (name, input) => ipcRenderer.invoke(CHANNELS.command, name, input),
  listen(listener) {
    const forward = (_sender: unknown, event: WindowEvent): void => listener(event)
    ipcRenderer.on(CHANNELS.event, forward)
    return () => void ipcRenderer.off(CHANNELS.event, forward)
  },
}

contextBridge.exposeInMainWorld('drawbridge', api)
