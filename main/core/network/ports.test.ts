import { once } from 'node:events'
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import { expect, onTestFinished } from 'vitest'
import { sandboxWorld } from '../confinement/world.fixture.ts'
import { test } from './network.fixture.ts'

/** It answers requests with "dev", and echoes on a connection that has been upgraded, as a WebSocket's is. */
const devServer = (port, host) =>
  `node -e 'http.createServer((_, r) => r.end("dev")).on("upgrade", (_, s) => (s.write("HTTP/1.1 101 OK\\r\\n\\r\\n"), s.pipe(s))).listen(${port}, "${host}", () => console.log("up"))'`
const curl = (port) => `curl -s -m 20 localhost:${port} || echo "failed $?"`
const visit = (world, port, request = 'GET / HTTP/1.0\r\n\r\n') =>
  world.internet.connect('127.0.0.1', port).then(
    (socket) => text(socket.end(request)),
    ({ code }) => code,
  )

test("a dev server is reached from the machine and from its client's other sandboxes, unasked", async ({
  world,
}) => {
  world.decide = () => ({ isAllowed: false, reason: 'No.' })
  const jobs = [await world.job(devServer(3000, '127.0.0.1')), await world.job(devServer(3001, '::1'))]
  for (const job of jobs) await expect.poll(job.output).toBe('up\n')
  expect(await world.output(`${curl(3000)}; ${curl(3001)}`)).toBe('devdev')
  expect(await world.output(`${curl(3000)}; ${curl(3001)}`, { folders: [] })).toBe('devdev')
  expect(world.attempts).toEqual([])
  for (const port of [3000, 3001]) expect(await visit(world, port)).toMatch(/dev$/)
  const upgrade = 'GET / HTTP/1.1\r\nHost: a\r\nConnection: upgrade\r\nUpgrade: websocket\r\n\r\n'
  const socket = await world.internet.connect('127.0.0.1', 3000)
  socket.write(upgrade)
  await new Promise((resolve) => socket.once('data', resolve))
  expect(await text(socket.end('frame'))).toBe('frame')

  // With one address, curl makes one connection. With two, a quick refusal makes it try the other.
  expect(await world.output(curl('3000 --ipv4'), {}, { owner: 'another' })).toMatch(/^failed/)
  expect(world.attempts).toMatchObject([
    { owner: 'another', host: 'localhost', resolved: { kind: 'machine' } },
  ])

  await jobs[0].kill()
  await expect.poll((await world.job(devServer(3000, '127.0.0.1'), { folders: [] })).output).toBe('up\n')
  await world.processes.stopOwner('client')
  await expect.poll(() => visit(world, 3000).catch(() => '')).toBe('ECONNREFUSED')
})

test("the machine's ports are decided, and one where nobody listens refuses as ever", async ({ world }) => {
  expect(await world.output(curl(5432))).toBe('failed 7\n')
  const server = createServer((_, response) => response.end('database'))
  await world.internet.listen(server, '127.0.0.1', 5432)
  expect(await world.output(curl(5432))).toBe('database')
  expect(world.attempts).toMatchObject([{ host: 'localhost', port: 5432, resolved: { kind: 'machine' } }])
  expect(await world.output(devServer(5432, '127.0.0.1'))).toContain('EADDRINUSE')
  server.close()
  await expect.poll((await world.job(devServer(5432, '127.0.0.1'))).output).toBe('up\n')
})

test('private ports stay inside, and only the given ports of the machine show', async ({ world }) => {
  const run = { privatePorts: true, machinePorts: [11434] }
  await world.serve('127.0.0.1', 11434)
  await world.serve('127.0.0.1', 5432)
  await expect.poll((await world.job(devServer(3000, '127.0.0.1'), run)).output).toBe('up\n')
  expect(await world.output([11434, 5432, 3000].map(curl).join(';'), run)).toBe('127.0.0.1\nfailed 7\ndev')
  expect(await visit(world, 3000)).toBe('ECONNREFUSED')
})

test('a private port is listed, and can be opened on the machine until it is closed', async ({ world }) => {
  const { network } = world
  const run = { privatePorts: true, machinePorts: [11434], proxyPort: 3128 }
  await world.job(`${devServer(4000, '::1')} & ${devServer(3000, '127.0.0.1')}`, run)
  await expect.poll(() => network.listeningPorts('client')).toEqual([3000, 4000])
  expect(await network.listeningPorts('another')).toEqual([])
  for (const port of [3128, 11434, 5000])
    await expect(network.openPort('client', port)).rejects.toThrow(`Nothing listens on port ${port}`)

  const [first, second] = [await network.openPort('client', 3000), await network.openPort('client', 4000)]
  expect(await visit(world, first.machinePort)).toMatch(/dev$/)
  const socket = await world.internet.connect('127.0.0.1', first.machinePort)
  socket.write('GET / HTTP/1.1\r\nHost: a\r\nConnection: upgrade\r\nUpgrade: websocket\r\n\r\n')
  await new Promise((resolve) => socket.once('data', resolve))
  first.close()
  await expect(text(socket)).rejects.toThrow('ECONNRESET')

  process.kill(network.proxyPid, 'SIGKILL')
  await expect.poll(() => world.events.map(({ summary }) => summary).join()).toContain('proxy exited')
  await expect.poll(() => visit(world, second.machinePort)).toMatch(/dev$/)
  expect(await visit(world, first.machinePort)).toBe('ECONNREFUSED')
  await world.processes.stopOwner('client')
  await expect.poll(() => visit(world, second.machinePort).catch(() => '')).toBe('ECONNREFUSED')
})

test("a sandbox cannot take Drawbridge's port on the machine while it is free", async ({ world }) => {
  world.network.reservePort(() => 7777)
  await expect.poll((await world.job(devServer(7777, '127.0.0.1'))).output).toBe('up\n')
  expect(await world.output(curl(7777))).toBe('dev')
  expect(await visit(world, 7777)).toBe('ECONNREFUSED')
})

test.runIf(process.platform === 'linux')(
  'a command finds a port that opened just before it, and reuses no earlier verdict',
  async () => {
    const world = sandboxWorld()
    const server = createServer((_, response) => response.end('database'))
    onTestFinished(() => world.close().finally(() => server.close()))
    const output = async (command) => (await world.inside(command, { network: 'hosts' })).output
    let isAllowed = true
    world.network.setPolicy(({ port }) =>
      isAllowed && port === server.address().port
        ? { isAllowed, reuseMs: 600_000 }
        : { isAllowed: false, reason: 'No.' },
    )
    await output('true')
    await once(server.listen(0, '127.0.0.1'), 'listening')
    expect(await output(curl(server.address().port))).toBe('database')
    isAllowed = false
    expect(await output(curl(server.address().port))).toContain('failed')
  },
)
