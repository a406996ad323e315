// An internet of the tests' own: a network namespace with no way out, its own /etc/hosts and a name server that
// knows nothing. Addresses in 203.0.113.0/24 and 2001:db8::/64 count as public there, and 10.9.0.0/24 as private.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { forkUtility } from '../host/utility.fixture.ts'

const isRoot = process.getuid() === 0
/** An ordinary user's proxy has no rights over sandboxes unless the whole app is inside too, by `prefix`. */
export const canHoldProxyAlone = isRoot && process.platform === 'linux'

const SETUP = `ip link set lo up
for range in 203.0.113.0/24 10.9.0.0/24; do ip route add local $range dev lo; done
ip -6 route add local 2001:db8::/64 dev lo
echo 1 > /proc/sys/net/ipv6/ip_nonlocal_bind
mount --bind "$1/hosts" /etc/hosts
mount --bind "$1/resolv.conf" /etc/resolv.conf
exec "$2" -e "$3"`

const INSIDE = `const net = require('node:net')
const names = require('node:dgram').createSocket('udp4').on('message', (query, { port, address }) => {
  process.send({ lookup: query.toString('latin1', 13, query.indexOf(0, 12)).replace(/[^\\w-]/g, '.') })
  query.writeUInt16BE(0x8183, 2)
  names.send(query, port, address)
})
names.bind(53, '127.0.0.1', () => process.send({ id: 0 }))
process.on('disconnect', () => process.exit()).on('message', ({ id, listen, connect }) => {
  const made = listen ? net.createServer().listen(listen) : net.connect(connect).pause()
  made.on('error', ({ code }) => process.send({ id, code }))
  made.on(listen ? 'listening' : 'connect', () => process.send({ id }, made, () => listen && made.close()))
})`

/** @param hosts The address of each name. */
export async function startInternet(hosts = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'internet-'))
  const setHosts = (all) => {
    const lines = Object.entries({ localhost: '127.0.0.1', ...all }).flatMap(([name, addresses]) =>
      [addresses].flat().map((address) => `${address} ${name}\n`),
    )
    writeFileSync(join(folder, 'hosts'), lines.join(''))
  }
  setHosts(hosts)
  writeFileSync(join(folder, 'resolv.conf'), 'nameserver 127.0.0.1\nsearch .\n')
  const user = isRoot ? [] : ['--map-current-user', '--keep-caps']
  const holder = spawn(
    'unshare',
    [...user, '--net', '--mount', 'sh', '-ec', SETUP, 'sh', folder, process.execPath, INSIDE],
    { stdio: ['ignore', 'ignore', 'inherit', 'ipc'], env: { PATH: '/usr/bin:/bin:/usr/sbin:/sbin' } },
  )
  const exited = once(holder, 'exit')
  const answers = [Promise.withResolvers()]
  const lookups = []
  const servers = []
  holder.on('message', ({ id, code, lookup }, handle) => {
    if (lookup !== undefined) lookups.push(lookup)
    else if (code) answers[id].reject(Object.assign(new Error(code), { code }))
    else answers[id].resolve(handle)
  })
  const ask = (order) => {
    holder.send({ id: answers.push(Promise.withResolvers()) - 1, ...order })
    return answers.at(-1).promise
  }
  await Promise.race([answers[0].promise, exited.then(() => Promise.reject(new Error('No namespace')))])
  const asUser = isRoot ? [] : ['--user', '--preserve-credentials']
  const prefix = ['/usr/bin/nsenter', `--target=${holder.pid}`, ...asUser, '--net', '--mount', '--wd', '--']

  return {
    /** Put before a command, such as the app or a real server, this runs it inside. */
    prefix,
    /** The names that were asked of the name server, which are those that /etc/hosts lacks. */
    lookups,
    setHosts,
    /** For `realProcesses`, so that the proxy alone is inside. It needs `canHoldProxyAlone`. */
    forkUtility: (bundle) => forkUtility(bundle, '', prefix),
    /** Has a server of this process listen inside, and gives its port. It is closed with the internet. */
    async listen(server, host, port = 0) {
      servers.push(server)
      await once(server.listen(await ask({ listen: { host, port } })), 'listening')
      return server.address().port
    },
    /** Connects as a program on that machine would, such as the user's browser. */
    connect: (host, port) => ask({ connect: { host, port } }),
    async close() {
      for (const server of servers) {
        server.close()
        server.closeAllConnections?.()
      }
      holder.kill()
      await exited
      rmSync(folder, { recursive: true, force: true })
    },
  }
}
