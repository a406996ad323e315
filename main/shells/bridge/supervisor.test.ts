import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { onLogged } from '../../lib/diagnostics.ts'
import { connectClient, scratchPaths, startApp, throughRelay } from './bridge.fixture.ts'

const checkOf = (app, id) => app.core.health.list().find((check) => check.id === id)

test('a child that froze while idle is replaced, and the call that found it runs once', async () => {
  const app = await startApp()
  const session = await connectClient('legacy', throughRelay(app.paths))
  await session.tools()
  // After this answer main has no timer left, and only the relay can tell.
  await new Promise((resolve) => app.children[0].on('message', ({ a }) => a[0].type === 'pong' && resolve()))
  process.kill(app.bridge.pid, 'SIGSTOP')
  const answer = await session.call('echo', { text: 'thawed' })
  expect(app.notes).toEqual(['The bridge stopped answering, and is being restarted'])
  if (process.platform === 'linux') expect([answer, app.calls.length]).toEqual(['thawed', 1])
})

test('a child that names a client, or says anything else outside the protocol, is ended', async () => {
  const app = await startApp()
  const call = {
    type: 'call',
    id: 1,
    connection: 1,
    name: 'echo',
    arguments: {},
    wantsProgress: false,
    isHarmless: false,
  }
  const inCall = (message) => ({ t: 'q', m: 'hear', a: [message] })
  for (const [index, message] of [{ ...call, clientId: 'ann' }, { type: 'approve' }].entries()) {
    app.children[index].emit('message', inCall(message))
    await expect.poll(() => app.children.length).toBe(index + 2)
  }
  app.children[2].emit('message', inCall(call))
  await connectClient('legacy', throughRelay(app.paths))
  expect(app.calls).toEqual([])
  expect(app.notes[0]).toContain('not in its protocol')
})

test('what a child logs reaches main, and a call to any other method ends it', async () => {
  const [app, reports] = [await startApp(), []]
  onTestFinished(onLogged((text) => reports.push(text)))
  app.children[0].emit('message', { t: 'q', m: 'hear', a: [{ type: 'log', text: 'No room' }] })
  expect(reports).toEqual(['Bridge: No room'])
  app.children[0].emit('message', { t: 'q', m: 'toString', a: [{ type: 'pong' }] })
  await expect.poll(() => app.notes[0]).toContain('not in its protocol')
})

test('a child that cannot start is reported, and the app starts all the same', async () => {
  const paths = scratchPaths()
  writeFileSync(join(paths.home, 'bridge.cjs'), 'process.exit(3)')
  const app = await startApp({ ...paths, dist: paths.home })
  expect(checkOf(app, 'bridge')).toMatchObject({ state: 'failed', detail: expect.stringContaining('code 3') })
  writeFileSync(join(paths.home, 'bridge.cjs'), `require(${JSON.stringify(join(paths.dist, 'bridge.cjs'))})`)
  await expect.poll(() => [checkOf(app, 'bridge').state, checkOf(app, 'socket')?.state]).toEqual(['ok', 'ok'])
})

test('a socket that cannot be made is reported with its cause', async () => {
  const paths = scratchPaths()
  mkdirSync(paths.socket, { recursive: true })
  const app = await startApp(paths)
  expect(checkOf(app, 'socket')).toMatchObject({
    state: 'failed',
    detail: expect.stringContaining(paths.socket),
  })
})
