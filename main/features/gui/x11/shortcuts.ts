// Finds global shortcuts. One is a grab of a key on the root or on a frame, and the server refuses a
// second grab of that key. Core and XInput 2 grabs (GNOME's) do not see each other, so both are tried.
import { ask, type Connection, xErrorOf } from './connection.ts'
import { focusLineage, pidOf } from './windows.ts'

const BAD_ACCESS = 10
const XI_PASSIVE_GRAB = 54
const XI_PASSIVE_UNGRAB = 55
const ALL_MASTER_DEVICES = 1
const KEYCODE_GRAB = 1
const ASYNC = 1

export interface Key {
  code: number
  mask: number
}

export async function isShortcut(x: Connection, key: Key): Promise<boolean> {
  const lineage = await focusLineage(x)
  const owners = await Promise.all(lineage.map((window) => pidOf(x, window)))
  // The app's grabs on its own windows are its accelerators.
  for (const window of [x.root, ...lineage.filter((_, index) => owners[index] !== owners[0])]) {
    const granted = await Promise.all([grabCore(x, window, key), grabXInput(x, window, key)])
    x.client.UngrabKey(window, key.code, key.mask)
    ungrabXInput(x, window, key)
    if (granted.includes(false)) return true
  }
  return false
}

function grabCore({ client }: Connection, window: number, { code, mask }: Key): Promise<boolean> {
  return ask<void>((done) => client.GrabKey(window, 0, mask, code, ASYNC, ASYNC, done)).then(
    () => true,
    (error: unknown) => (xErrorOf(error) === BAD_ACCESS ? false : Promise.reject(error)),
  )
}

// The x11 package lacks these two requests. Their layout is that of XI2proto.h.

export function grabXInput(x: Connection, window: number, { code, mask }: Key): Promise<boolean> {
  const request = xInputRequest(x, XI_PASSIVE_GRAB, 36)
  request.writeUInt32LE(window, 8)
  request.writeUInt32LE(code, 16)
  request.writeUInt16LE(ALL_MASTER_DEVICES, 20)
  request.writeUInt16LE(1, 22)
  request.set([KEYCODE_GRAB, ASYNC, ASYNC], 26)
  request.writeUInt32LE(mask, 32)
  const { client } = x
  return ask((done) => {
    // The reply counts the modifier combinations that were refused.
    client.replies[++client.seq_num] = [(reply) => reply.readUInt16LE(0) === 0, done]
    client.pack_stream.put(request)
    client.pack_stream.submit(true)
  })
}

function ungrabXInput(x: Connection, window: number, { code, mask }: Key): void {
  const request = xInputRequest(x, XI_PASSIVE_UNGRAB, 24)
  request.writeUInt32LE(window, 4)
  request.writeUInt32LE(code, 8)
  request.writeUInt16LE(ALL_MASTER_DEVICES, 12)
  request.writeUInt16LE(1, 14)
  request.writeUInt8(KEYCODE_GRAB, 16)
  request.writeUInt32LE(mask, 20)
  x.client.seq_num++
  x.client.pack_stream.put(request)
  x.client.pack_stream.submit(false)
}

function xInputRequest({ extensions }: Connection, minorOpcode: number, bytes: number): Buffer {
  const request = Buffer.alloc(bytes)
  request.set([extensions.xinput.majorOpcode, minorOpcode])
  request.writeUInt16LE(bytes / 4, 2)
  return request
}
