import { once } from 'node:events'
import { Duplex, PassThrough } from 'node:stream'
import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { chooseAddresses, kindOf, normalHost } from '../addresses.ts'
import { parseProxyRequest } from './http-entrance.ts'
import { LARGEST_HEAD, readHead } from './http-head.ts'
import { isStandIn, MOST_NAMES, Names } from './names.ts'
import { forwardThrough, Upstreams } from './upstream.ts'

const SEEDED = { seed: 1, numRuns: 3000 }

const query = (name, type = 1) =>
  Buffer.concat([
    Buffer.from([1, 2, 1, 0, 0, 1, 0, 0, 0, 0, 0, 0]),
    ...name.split('.').map((label) => Buffer.from([label.length, ...Buffer.from(label)])),
    Buffer.from([0, 0, type, 0, 1]),
  ])
/** The bytes with some of them replaced, and cut off anywhere. */
const damaged = (bytes) =>
  fc
    .tuple(
      fc.array(fc.tuple(fc.nat(bytes.length - 1), fc.nat(255)), { maxLength: 4 }),
      fc.nat(bytes.length * 3),
    )
    .map(([changes, length]) => {
      const copy = Buffer.from(bytes)
      for (const [at, value] of changes) copy[at] = value
      return copy.subarray(0, length)
    })

describe('the name server', () => {
  test('gives a name the same address as the next proxy will, and knows the name by it', () => {
    const names = new Names()
    const address = names.answer(query('Shop.Example')).subarray(-4).join('.')
    expect(isStandIn(address)).toBe(true)
    expect(names.nameAt(address)).toBe('shop.example')
    expect(new Names().addressOf('shop.example')).toBe(address)
    expect(names.answer(query('app.localhost')).subarray(-4).join('.')).toBe('127.0.0.1')
  })

  test.for([
    ['an IPv6 address', query('shop.example', 28), 0],
    ['a name with a space', query('a b.example'), 3],
    ['a number that reads as an address', query('2130706433'), 3],
    ['an address', query('127.0.0.1'), 3],
    ['a name of over 255 bytes', query(Array(5).fill('a'.repeat(60)).join('.')), 1],
    ['a name that points to itself', Buffer.from([...query('a').subarray(0, 12), 0xc0, 12, 0, 1, 0, 1]), 1],
  ])('has no answer for %s', ([, packet, code]) => {
    const reply = new Names().answer(packet)
    expect([reply[3] & 15, reply.readUInt16BE(6)]).toEqual([code, 0])
  })

  test('forgets the oldest names of a flood, and never gives two the same address', () => {
    const names = new Names()
    const addresses = Array.from({ length: MOST_NAMES + 10 }, (_, index) =>
      names.addressOf(`n${index}.example`),
    )
    expect(names.nameAt(addresses[0])).not.toBe('n0.example')
    expect(new Set(addresses.slice(10)).size).toBe(MOST_NAMES)
  })

  test('answers any bytes with a small reply or with none', () => {
    const names = new Names()
    const anyBytes = fc.uint8Array({ maxLength: 600 }).map((bytes) => Buffer.from(bytes))
    const isBounded = (packet) => (names.answer(packet)?.length ?? 0) <= Math.min(packet.length + 16, 512)
    fc.assert(fc.property(fc.oneof(anyBytes, damaged(query('www.shop.example'))), isBounded), SEEDED)
  })
})

describe('a request to the proxy', () => {
  test('is passed on without the password, on a connection that then closes', () => {
    const lines = [
      'GET http://Shop.example:81/a?b HTTP/1.1',
      'Host: a',
      'Proxy-Authorization: Basic x',
      'Connection: keep-alive',
    ]
    expect(parseProxyRequest(lines)).toEqual({
      host: 'shop.example',
      port: 81,
      authorization: 'Basic x',
      forwarded: 'GET /a?b HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n',
    })
    expect(parseProxyRequest(['CONNECT [2001:DB8:0::1]:443 HTTP/1.1'])).toMatchObject({
      host: '2001:db8::1',
      port: 443,
    })
  })

  test.for([
    'GET / HTTP/1.1',
    'CONNECT a.example HTTP/1.1',
    'CONNECT a.example:0 HTTP/1.1',
    'CONNECT a.example:65536 HTTP/1.1',
    'CONNECT 0x7f.1:80 HTTP/1.1',
    'GET http://a.example@b.example/ HTTP/1.1',
    'GET ftp://a.example/ HTTP/1.1',
  ])('is refused as %s', (line) => expect(parseProxyRequest([line])).toBeNull())

  test('names a host in its one spelling or nothing, whatever its bytes', () => {
    const heads = [
      'CONNECT [::ffff:10.0.0.1]:443 HTTP/1.1\r\nHost: a',
      'GET http://a.example:81/b HTTP/1.1\r\nA: b',
    ]
    const isSound = (bytes) => {
      const request = parseProxyRequest(bytes.toString('latin1').split('\r\n'))
      return (
        !request || (normalHost(request.host) === request.host && request.port > 0 && request.port < 65536)
      )
    }
    fc.assert(fc.property(fc.oneof(...heads.map((head) => damaged(Buffer.from(head)))), isSound), SEEDED)
  })

  test('is read across pieces, and refused when it is too large, too slow or cut off', async () => {
    const sending = (...pieces) => {
      const stream = new PassThrough()
      for (const piece of pieces) setImmediate(() => (piece === null ? stream.end() : stream.write(piece)))
      return stream
    }
    const whole = sending('a\r\nb\r', '\n\r', '\nrest')
    expect([await readHead(whole), String(whole.read())]).toEqual([['a', 'b'], 'rest'])
    await expect(readHead(sending('a'.repeat(LARGEST_HEAD + 1)))).rejects.toThrow('over 64 KB')
    await expect(readHead(sending('a'), 10)).rejects.toThrow('too long')
    await expect(readHead(sending('a', null))).rejects.toThrow('closed before')
  })

  test("a connection for the company's proxy is closed if its request never ends", async () => {
    const client = new Duplex({ read() {}, write: (_chunk, _encoding, done) => done() })
    client.push('GET / HTTP/1.1\r\nHost: sh')
    forwardThrough(null, { host: 'shop.example', port: 80 }, client, 10)
    await once(client, 'close')
    expect(client.destroyed).toBe(true)
  })
})

test.for([
  ...[
    '169.254.169.254',
    '::ffff:169.254.169.254',
    '64:ff9b::a9fe:a9fe',
    'fe80::1',
    'fd00:ec2::254',
    '100.100.100.200',
    '224.0.0.1',
  ].map((address) => [address, 'forbidden']),
  ...['127.0.0.2', '0.0.0.0', '::', '::1', '::ffff:7f00:1', '192.168.1.5'].map((address) => [
    address,
    'machine',
  ]),
  ...['192.168.1.6', '10.0.0.1', '100.64.0.1', 'fd12::1', '198.18.0.9'].map((address) => [
    address,
    'private',
  ]),
  ...['203.0.113.10', '2001:db8::1', '93.184.216.34'].map((address) => [address, 'public']),
])('%s is %s', ([address, kind]) => expect(kindOf(normalHost(address), ['192.168.1.5/24'])).toBe(kind))

test("of a name's addresses only one kind is tried, and never a link-local one", () => {
  expect(chooseAddresses(['10.0.0.1', '203.0.113.1', '127.0.0.1'], [])).toEqual({
    addresses: ['203.0.113.1'],
    kind: 'public',
  })
  expect(chooseAddresses(['169.254.169.254'], [])).toBeNull()
})

test('no_proxy names domains, ports and subnets, and the loopback is always direct', () => {
  const upstreams = new Upstreams({
    HTTPS_PROXY: 'gate.example:8080',
    no_proxy: '.corp.example, b.example:22,10.0.0.0/8,1/999',
  })
  const isDirect = ([host, port = 443]) => upstreams.for({ host, port }) === null
  const direct = [
    ['corp.example'],
    ['a.corp.example'],
    ['b.example', 22],
    ['10.1.2.3'],
    ['localhost'],
    ['::1'],
    ['a.example', 80],
  ]
  expect(direct.filter(isDirect)).toEqual(direct)
  expect([['notcorp.example'], ['b.example'], ['11.1.2.3']].filter(isDirect)).toEqual([])
})
