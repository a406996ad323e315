import { existsSync, mkdirSync, writeFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { connectClient, ERAS, scratchPaths, startApp, throughRelay } from './bridge.fixture.ts'

describe.each(ERAS)('a %s client behind the relay', (era) => {
  test('is met on connecting, calls tools, and hears of progress and changes', async () => {
    const app = await startApp()
    const session = await connectClient(era, throughRelay(app.paths))
    await expect.poll(() => app.met[0]).toMatchObject({ name: 'tester', peer: { uid: process.getuid() } })
    expect(await session.tools()).toEqual(['echo', 'wait'])
    expect(app.met.at(-1).peer.pid).toBe(session.client.transport.pid)
    expect(await session.call('echo', { text: 'é😀\n' })).toBe('é😀\n')

    const updates = []
    const waiting = session.call('wait', {}, { onprogress: (update) => updates.push(update) })
    const call = await app.call(1)
    call.progress({ progress: 1, message: 'half' })
    await expect.poll(() => updates).toEqual([{ progress: 1, message: 'half' }])
    call.finish('done')
    expect(await waiting).toBe('done')

    await session.listen()
    app.core.tools.changed.emit()
    await expect.poll(() => session.changes).toBe(1)
    expect(session.errors).toEqual([])
  })

  test.each([true, false])(
    'stops a call by cancelling it, or by leaving (tools listed first: %s)',
    async (listed) => {
      const app = await startApp()
      const session = await connectClient(era, throughRelay(app.paths))
      if (listed) await session.tools()
      const cancel = new AbortController()
      session.call('wait', {}, { signal: cancel.signal }).catch(() => {})
      session.call('wait').catch(() => {})
      const [first, second] = [await app.call(0), await app.call(1)]
      cancel.abort()
      await expect.poll(() => first.cancelled.aborted).toBe(true)
      expect(second.cancelled.aborted).toBe(false)
      await session.client.close()
      await expect.poll(() => second.cancelled.aborted).toBe(true)
      await expect.poll(() => app.connected).toBe(0)
      expect([first.lost.aborted, second.lost.aborted]).toEqual([false, false])
    },
  )

  test('loses only the calls in flight when the child dies', async () => {
    const app = await startApp()
    const session = await connectClient(era, throughRelay(app.paths))
    await session.listen()
    const waiting = session.call('wait')
    const call = await app.call(0)
    process.kill(app.bridge.pid, 'SIGKILL')
    expect(await waiting).toMatch(/^unavailable: .* may have run/)
    expect(await session.call('echo', { text: 'back' })).toBe('back')
    expect([call.lost.aborted, call.cancelled.aborted]).toEqual([true, false])
    expect(app.calls).toHaveLength(2)
    await expect.poll(() => session.changes).toBe(1)
    app.core.tools.changed.emit()
    await expect.poll(() => session.changes).toBe(2)
    expect(app.connected).toBe(1)
    expect(session.errors).toEqual([])
  })

  test('loses an answer that a frozen child never passed on, and none that it did', async () => {
    const app = await startApp()
    const session = await connectClient(era, throughRelay(app.paths))
    await session.call('echo', { text: 'passed on' })
    await session.tools()
    await session.call('echo', { text: 'known to be read-only' })
    const waiting = session.call('wait')
    const call = await app.call(2)
    process.kill(app.bridge.pid, 'SIGSTOP')
    call.finish('never passed on')
    await new Promise(setImmediate)
    process.kill(app.bridge.pid, 'SIGKILL')
    expect(await waiting).toMatch(/^unavailable: .* may have run/)
    await expect.poll(() => app.calls.map(({ lost }) => lost.aborted)).toEqual([false, false, true])
  })

  test('gets a clear answer while the app is closed, and works once it is open', async () => {
    const paths = scratchPaths()
    const session = await connectClient(era, throughRelay(paths))
    await session.listen()
    expect(await session.tools()).toEqual(['bridge_status'])
    expect(await session.call('bridge_status')).toMatch(/^unavailable: Drawbridge is not running/)
    mkdirSync(paths.data)
    writeFileSync(paths.latch, '')
    expect(await session.call('echo')).toMatch(/^disabled: /)

    const app = await startApp(paths)
    await expect.poll(() => session.changes).toBe(1)
    expect(await session.tools()).toEqual(['echo', 'wait'])
    app.quit()
    await expect.poll(() => session.tools()).toEqual(['bridge_status'])
    expect(existsSync(paths.socket)).toBe(false)
    expect(session.errors).toEqual([])
  })
})
