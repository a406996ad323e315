import { expect, test } from 'vitest'
import { parseSettings } from '../core/settings/parse.ts'
import { hostOfAddress, matchHost, parseHostPattern, spellPattern } from './host-pattern.ts'

test.for([
  ['example.com', 'example.com'],
  ['  Registry.Example.COM ', 'registry.example.com'],
  ['example.com.', 'example.com'],
  ['example.com.:8443', 'example.com:8443'],
  ['*.Example.org', '*.example.org'],
  ['*.example.org:8443', '*.example.org:8443'],
  ['bücher.example', 'xn--bcher-kva.example'],
  ['*.BÜCHER.example', '*.xn--bcher-kva.example'],
  ['localhost:5432', 'localhost:5432'],
  ['my_nas', 'my_nas'],
  ['192.168.1.20:80', '192.168.1.20:80'],
  ['[2001:DB8:0::1]:443', '[2001:db8::1]:443'],
  ['2001:db8::1', '[2001:db8::1]'],
])('%j is read as %s', ([typed, spelled]) => {
  expect(spellPattern(parseHostPattern(typed))).toBe(spelled)
})

test.for([
  ['https://Registry.example.com/npm/', 'Write registry.example.com,'],
  ['http://localhost:3000', 'Write localhost:3000,'],
  ['https://*.example.org/*', 'Write *.example.org,'],
  ['git@forge.example:team/shop.git', 'Write forge.example,'],
  ['example.com/team', 'Write example.com,'],
  ['example.com:8443/team', 'Write example.com:8443,'],
  ['/etc/hosts', 'Write a host as'],
  ['a.example, b.example', 'one host in each entry'],
  ['10.0.0.0/8', 'range of addresses'],
  ['*', 'A star can only'],
  ['api-*.example.com', 'A star can only'],
  ['localhost:*', 'A port is one number'],
  ['*.10.0.0.1', 'before an address'],
  ['example.com:', 'A port is one number'],
  ['example.com:0', 'A port is one number'],
  ['example.com:70000', 'A port is one number'],
  ['example.com:3000-3010', 'A port is one number'],
  ['010.0.0.1', 'four plain numbers'],
  ['5432', 'localhost:5432'],
  ['0.0.0.0:3000', 'localhost:3000'],
  ['[::]:3000', 'localhost:3000'],
  ['.example.com', '*.example.com'],
  ['a..example', "no host's name"],
  [`${'a'.repeat(64)}.example`, "no host's name"],
  ['', "no host's name"],
])('%j is refused with advice', ([typed, advice]) => {
  expect(parseHostPattern(typed).problem).toContain(advice)
})

test.for([
  ['example.com', 'example.com', 443, 'exact'],
  ['example.com', 'example.com', 80, 'exact'],
  ['example.com', 'example.com', 22, 'exact'],
  ['example.com', 'example.com', 8080, null],
  ['example.com', 'www.example.com', 443, null],
  ['example.com:8080', 'example.com', 443, null],
  ['*.example.com', 'a.b.example.com', 443, 'wildcard'],
  ['*.example.com', 'example.com', 443, null],
  ['*.example.com', 'badexample.com', 443, null],
  ['*.example.com', 'a.example.com.other.example', 443, null],
  ['localhost:5432', '127.0.0.1', 5432, 'exact'],
  ['[::1]:5432', 'localhost', 5432, 'exact'],
  ['localhost', 'localhost', 5432, null],
  ['https://example.com', 'example.com', 443, null],
])('%s for %s:%i is %s', ([pattern, host, port, match]) => {
  expect(matchHost(pattern, { host, port })).toBe(match)
})

test.for([
  ['https://user:secret@forge.example/team/shop.git', 'forge.example'],
  ['ssh://git@forge.example:2222/shop.git', 'forge.example:2222'],
  ['git://forge.example/shop.git', 'forge.example:9418'],
  ['forge.example:shop.git', 'forge.example'],
  ['file:///srv/shop.git', null],
  ['/srv/shop.git', null],
  ['../shop', null],
])('the host of %s is %s', ([address, host]) => {
  expect(hostOfAddress(address)).toBe(host)
})

test('a wrong host in settings.json is named with its place', () => {
  const { problem } = parseSettings('{ "allowlist": { "hosts": [\n  "https://example.com/x"] } }')
  expect(problem).toMatch(/^line 2, column 3: allowlist.hosts.0: .*Write example.com,/)
})
