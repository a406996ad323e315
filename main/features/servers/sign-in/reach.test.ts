import { once } from 'node:events'
import { createServer } from 'node:net'
import { expect, onTestFinished, test, vi } from 'vitest'
import { Web } from '../running/thread/web.ts'
import { whyUnsafe } from './reach.ts'
import { startGuardedServer } from './sign-in.fixture.ts'
import { SignInWeb } from './thread/sign-in-web.ts'

// Every name leads to loopback, and no resolver is asked.
vi.mock('node:dns', async (original) => {
  const dns = await original()
  return { ...dns, lookup: (_name, options, answer) => dns.lookup('127.0.0.1', options, answer) }
})

const at = (url, ...places) => ({ url, places: new Set(places) })
const HOSTED = at('https://example.test/mcp', 'public')
const COMPANY = at('https://tools.example.test/mcp', 'private')
const LOCAL = at('http://localhost:2/mcp')

test.each([
  ['https://login.example.test/a', ['public'], HOSTED, null],
  ['https://login.example.test/a', ['private'], COMPANY, null],
  ['https://10.1.2.4/a', [], at('https://10.1.2.3/mcp'), null],
  ['http://127.0.0.1:1/a', [], LOCAL, null],
  ['https://login.example.test/a', ['private'], LOCAL, null],
  ['http://login.example.test/a', [], HOSTED, 'does not use https'],
  ['http://127.0.0.1:1/a', [], HOSTED, 'on this computer'],
  ['https://[::1]/a', [], HOSTED, 'on this computer'],
  ['https://0x7f.1/a', [], COMPANY, 'on this computer'],
  ['https://app.localhost./a', [], HOSTED, 'on this computer'],
  ['https://login.example.test/a', ['public', 'machine'], COMPANY, 'on this computer'],
  ['https://10.1.2.3/a', [], HOSTED, 'private network'],
  ['https://[::ffff:10.1.2.3]/a', [], HOSTED, 'private network'],
  ['https://[fd12::1]/a', [], at('https://example.test/mcp'), 'private network'],
  ['https://login.example.test/a', ['private'], HOSTED, 'private network'],
  ['https://10.1.2.3/a', [], at('https://example.test/mcp', 'private', 'public'), 'private network'],
  ['https://169.254.169.254/a', [], LOCAL, 'link-local'],
  ['https://[fe80::1]/a', [], COMPANY, 'link-local'],
  ['https://login.example.test/a', ['forbidden'], LOCAL, 'link-local'],
  ['https://example.test@other.test/a', [], HOSTED, 'not a plain web address'],
])('%s, whose name leads to %j, in a sign-in to %o: %s', (address, found, server, why) => {
  expect(whyUnsafe(address, server, found)).toEqual(why && expect.stringContaining(why))
})

test('a name is judged by where it leads, before anything connects', async () => {
  let connections = 0
  const listener = createServer((socket) => {
    connections++
    socket.destroy()
  })
  await once(listener.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void listener.close())
  const address = `https://login.example.test:${listener.address().port}/token`
  await expect(new SignInWeb({}, HOSTED).fetch(address)).rejects.toThrow('on this computer')
  expect(connections).toBe(0)

  const url = (await startGuardedServer()).url.replace('127.0.0.1', 'tools.example.test')
  const web = new Web({})
  onTestFinished(() => web.close())
  await web.fetch(url)
  await expect(new SignInWeb({}, { url, places: web.places }).fetch(address)).rejects.toThrow('fetch failed')
  expect(connections).toBe(1)
})
