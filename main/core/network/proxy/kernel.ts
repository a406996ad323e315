// The addon built from native/network, and the sockets that main passes to the proxy. Linux only.
import { once } from 'node:events'
import { rmSync } from 'node:fs'
import { createServer, type Socket } from 'node:net'
import { join } from 'node:path'
import { getSystemErrorMessage, getSystemErrorName } from 'node:util'
import { loadDescriptors } from '../../../lib/descriptors.ts'
import { descriptorOf, passingSocketIn } from '../passing.ts'

/** A negative number is minus an errno. */
export interface Kernel {
  openNetlink(protocol: number): number
  sendNetlink(socket: number, bytes: Buffer): number
  /** Gives how many bytes it has put into `room`. It never blocks. */
  receiveNetlink(socket: number, room: Buffer): number
  /** Binds to that port of every address, which for an IPv6 socket includes those of IPv4. */
  bind(socket: number, port: number): number
  /** Where a connection was going before it was redirected. */
  originalDestination(socket: number): { address: string; port: number } | number
}

export function loadKernel(nativeFolder: string): Kernel {
  const addon = { exports: {} }
  process.dlopen(addon, join(nativeFolder, 'network.node'))
  return addon.exports as Kernel
}

/** Gives `result`, or throws an error that has the errno's name as its `code`. */
export function checked(result: number): number {
  if (result >= 0) return result
  throw Object.assign(new Error(getSystemErrorMessage(result)), { code: getSystemErrorName(result) })
}

/** Listens for main, and gives the function that takes a passed socket by its serial number. */
export async function receiveSockets(
  folder: string,
  nativeFolder: string,
): Promise<(serial: number) => Promise<number>> {
  const system = loadDescriptors(nativeFolder)
  const { path, release } = passingSocketIn(folder)
  rmSync(path, { force: true })
  // Paused, because Node would read the bytes and drop the descriptors that come with them.
  const server = createServer({ pauseOnConnect: true }).listen(path)
  await once(server, 'listening')
  const accepted = once(server, 'connection').finally(() => {
    server.close()
    release()
  }) as Promise<[Socket]>
  const arrived = new Map<number, number>()
  let count = 0
  return async (serial) => {
    const [channel] = await accepted
    while (count <= serial) arrived.set(count++, system.receive(descriptorOf(channel)))
    const descriptor = arrived.get(serial) ?? -1
    arrived.delete(serial)
    return checked(descriptor)
  }
}
