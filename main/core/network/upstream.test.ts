import { createServer } from 'node:http'
import { expect, onTestFinished, test } from 'vitest'
import { canHoldProxyAlone } from './internet.fixture.ts'
import { proxiedWorld } from './network.fixture.ts'

test.runIf(canHoldProxyAlone)(
  "a company's proxy carries what is allowed, and its password stays outside",
  async () => {
    const url = 'http://me:p%40ss@printer.example:3128'
    const world = await proxiedWorld({
      env: { https_proxy: url, HTTP_PROXY: url, no_proxy: 'other.example' },
    })
    onTestFinished(() => world.close())
    const heard = []
    const hear = ({ method, url, headers }) =>
      heard.push(`${method} ${url} ${atob(headers['proxy-authorization'].slice(6))}`)
    const company = createServer((request, response) => response.end(`${hear(request) && 'forwarded'}\n`))
    company.on('connect', (request, socket) => {
      hear(request)
      if (!request.url.endsWith(':443')) return socket.end('HTTP/1.1 403 No\r\n\r\n')
      socket.write('HTTP/1.1 200 OK\r\n\r\n')
      socket.once('data', () => socket.end('HTTP/1.0 200 OK\r\n\r\ntunnelled\n'))
    })
    await world.internet.listen(company, '10.9.0.5', 3128)
    await world.serve('203.0.113.11', 80)
    await world.serve('203.0.113.10', 22)
    world.decide = ({ host }) =>
      host === 'evil.example' ? { isAllowed: false, reason: 'Not there.' } : { isAllowed: true }

    const requests = [
      'outside.example:443',
      'outside.example/a',
      'other.example',
      'shop.example:22',
      // A program whose own settings name the company's proxy is decided by where it wants to go.
      '-x printer.example:3128 evil.example',
      '-x printer.example:3128 -p outside.example:443',
      '--request-target http://evil.example/ outside.example',
    ]
    expect(
      await world.output(
        `${requests.map((each) => `curl -s -m 20 ${each}`).join('\n')}; env | grep -i proxy=`,
      ),
    ).toBe('tunnelled\nforwarded\n203.0.113.11\n203.0.113.10\nNot there.\ntunnelled\n')
    expect(heard).toEqual([
      'CONNECT outside.example:443 me:p@ss',
      'GET http://outside.example/a me:p@ss',
      'CONNECT shop.example:22 me:p@ss',
      'CONNECT outside.example:443 me:p@ss',
    ])
  },
)
