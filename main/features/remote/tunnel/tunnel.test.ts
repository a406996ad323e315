// Timing, against a scripted child. e2e/remote-tunnel.spec.ts runs a stand-in under the real keeper.
import { PassThrough } from 'node:stream'
import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { Failure } from '../../../model/failure.ts'
import { CONNECT_WITHIN_MS, Tunnel } from './tunnel.ts'

beforeEach(() => vi.useFakeTimers())
afterEach(() => vi.useRealTimers())

const pass = (ms = 0) => vi.advanceTimersByTimeAsync(ms)
const QUICK = { port: 7428, token: null }
const ADDRESS = 'INF |  https://one-two.trycloudflare.com   |'
const gained = (index) => `INF Registered tunnel connection connIndex=${index} event=0`
const lost = (index) => `INF Lost connection with the edge connIndex=${index}`

async function start(order = QUICK) {
  const children = []
  const spawn = vi.fn(async () => {
    const log = new PassThrough()
    const { promise: exited, resolve } = Promise.withResolvers()
    const kill = async () => {
      log.end()
      resolve({ code: 1, signal: null })
    }
    children.push({ log, kill })
    return { pipes: [null, null, log], exited, kill }
  })
  const tunnel = new Tunnel({ spawn })
  tunnel.want(order)
  await pass()
  const print = (...lines) => {
    for (const line of lines) children.at(-1).log.write(`2026-01-01T00:00:00Z ${line}\n`)
    return pass()
  }
  const alive = () => children.map(({ log }) => !log.writableEnded)
  return { tunnel, spawn, children, print, alive }
}

test('it counts connections, and is not misled by other addresses or by a stranger’s text', async () => {
  const { tunnel, print } = await start()
  await print('ERR Post "https://api.trycloudflare.com/tunnel": timeout', ADDRESS)
  expect(tunnel).toMatchObject({
    quickUrl: 'https://one-two.trycloudflare.com',
    state: { kind: 'connecting' },
  })
  await print(gained(0), gained(1), gained(1), 'ERR Request failed error="Connection terminated" connIndex=0')
  expect(tunnel.state).toEqual({ kind: 'connected', connections: 2 })
  await print(lost(1), 'INF |  https://other.trycloudflare.com  |')
  expect(tunnel).toMatchObject({ quickUrl: 'https://one-two.trycloudflare.com', state: { connections: 1 } })
})

test('a quick tunnel keeps its address through sleep, and starts again after a minute without a connection', async () => {
  const { tunnel, print, alive } = await start()
  await print(ADDRESS, gained(0))
  tunnel.wake()
  await print(lost(0))
  await pass(CONNECT_WITHIN_MS - 1)
  await print(gained(0))
  await pass(10 * CONNECT_WITHIN_MS)
  expect(alive()).toEqual([true])
  await print(lost(0))
  await pass(CONNECT_WITHIN_MS + 1000)
  expect([alive(), tunnel.quickUrl]).toEqual([[false, true], null])
})

test('it waits longer after each crash, and never shows the token', async () => {
  const { tunnel, children, print } = await start({ port: 7428, token: 'the-secret' })
  const waits = []
  for (let crash = 0; crash < 8; crash++) {
    await print('ERR the-secret is not valid')
    await children.at(-1).kill()
    await pass()
    expect(tunnel.state.cause).toBe('cloudflared ended with code 1: [redacted] is not valid')
    waits.push((tunnel.state.retryAt - Date.now()) / 1000)
    await pass(waits.at(-1) * 1000)
  }
  expect(waits).toEqual([1, 2, 4, 8, 16, 32, 60, 60])
})

test('one that is no longer wanted by the time it has started is ended', async () => {
  const { tunnel, alive } = await start(null)
  tunnel.want(QUICK)
  tunnel.want(null)
  await pass(10 * CONNECT_WITHIN_MS)
  expect([alive(), tunnel.state]).toEqual([[false], { kind: 'off' }])
})

test('a missing cloudflared is said once, and left to the user', async () => {
  const { tunnel, spawn } = await start(null)
  spawn.mockRejectedValue(new Failure('not_found', 'There is no such program.'))
  tunnel.want(QUICK)
  await pass(10 * CONNECT_WITHIN_MS)
  expect(tunnel.state).toMatchObject({ cause: expect.stringContaining('not installed'), retryAt: null })
  expect(spawn).toHaveBeenCalledOnce()
})
