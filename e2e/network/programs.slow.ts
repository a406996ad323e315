// Real programs reach real servers from a sandbox under `hosts`, by name, on unusual ports, with no proxy variables.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { realpathSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { HOSTS, proxiedWorld } from '../../main/core/network/network.fixture.ts'

const PROGRAMS = realpathSync(join(import.meta.dirname, '../../.cache/network-programs'))
const PATH = `${PROGRAMS}/bin:/usr/bin:/bin`
const ADDRESS = HOSTS['shop.example']

let world
beforeAll(async () => {
  world = await proxiedWorld()
  world.confinement.folders.push({ path: PROGRAMS, access: 'read', hide: [] })
  await world.serve(ADDRESS, 8123)
  world.user(
    'git init -q ../origin; git -C ../origin -c user.name=A -c user.email=a@b.example commit -qm First --allow-empty',
  )
})
afterAll(() => world.close())

/** Starts a server in the tests' internet, and waits until it listens. */
async function serve(port, command) {
  const [enter, ...inside] = world.internet.prefix
  const server = spawn(enter, [...inside, 'sh', '-ec', `cd ~/code; ${command}`], {
    env: { HOME: world.home, PATH },
    stdio: ['ignore', 'ignore', 'inherit'],
  })
  const exited = once(server, 'exit')
  onTestFinished(() => server.kill() && exited)
  await expect
    .poll(() => world.internet.connect(ADDRESS, port).then((socket) => !!socket.destroy()))
    .toBe(true)
}

/** Gives what the command printed, and checks that it was decided by its name and port. */
async function confined(port, command) {
  world.attempts.length = 0
  const output = await world.output(`PATH=${PATH}; env | grep -i _proxy=; ${command}`)
  expect(world.attempts[0], output).toMatchObject({ host: 'shop.example', port, resolved: null })
  return output
}

test("git, over git's own protocol", async () => {
  await serve(
    9418,
    `exec $(git --exec-path)/git-daemon --export-all --base-path=. --listen=${ADDRESS} --log-destination=none`,
  )
  const clone = 'git clone -q git://shop.example/origin /tmp/a && git -C /tmp/a log --format=%s'
  expect(await confined(9418, clone)).toBe('First\n')
})

test('ssh, and git over it', async () => {
  world.user(`PATH=${PATH}; for key in login ../host; do ssh-keygen -q -t ed25519 -N '' -f $key; done
    echo "[shop.example]:2222 $(cat ../host.pub)" > hosts`)
  const settings = [
    `ListenAddress ${ADDRESS}:2222`,
    `HostKey ${world.home}/code/host`,
    `AuthorizedKeysFile ${world.shop.path}/login.pub`,
    ...['PasswordAuthentication no', 'PermitUserRC no', 'StrictModes no', 'PidFile none', 'LogLevel FATAL'],
  ]
  world.write('code/sshd_config', settings.join('\n'))
  // sshd needs an account and an empty folder of its own, which it gets in a mount namespace.
  world.write('code/passwd', `root:*:0:0::${world.home}:/bin/sh\nsshd:*:65534:65534::/:/bin/false\n`)
  const mounts = 'mount --bind passwd /etc/passwd; mount -t tmpfs none /var; mkdir /var/empty'
  await serve(2222, `exec unshare --mount sh -ec '${mounts}; exec ${PROGRAMS}/bin/sshd -De -f sshd_config'`)
  const ssh = 'ssh -F none -p 2222 -l root -i login -o UserKnownHostsFile=hosts -o BatchMode=yes'
  expect(await confined(2222, `${ssh} shop.example echo inside`)).toBe('inside\n')
  const clone = `GIT_SSH_COMMAND='${ssh}' git clone -q shop.example:${world.home}/code/origin /tmp/b`
  expect(await confined(2222, `${clone} && git -C /tmp/b log --format=%s`)).toBe('First\n')
})

test('Java', async () => {
  world.write(
    'code/shop/Get.java',
    `class Get {
      public static void main(String[] words) throws Exception {
        java.net.URI.create(words[0]).toURL().openStream().transferTo(System.out);
      }
    }`,
  )
  expect(await confined(8123, 'java Get.java http://shop.example:8123')).toBe(`${ADDRESS}\n`)
})

test('a static Go program, which has a resolver of its own', async () => {
  world.write(
    'code/shop/get.go',
    `package main
    import ("io"; "net/http"; "os")
    func main() {
      response, err := http.Get(os.Args[1])
      if err != nil { panic(err) }
      io.Copy(os.Stdout, response.Body)
    }`,
  )
  world.user(
    `GOCACHE=${PROGRAMS}/go-cache CGO_ENABLED=0 GOTOOLCHAIN=local ${PROGRAMS}/bin/go build get.go; ! ldd get`,
  )
  expect(await confined(8123, './get http://shop.example:8123')).toBe(`${ADDRESS}\n`)
})

test('a database client', async () => {
  await serve(6379, `exec redis-server --bind ${ADDRESS} --protected-mode no --save ''`)
  const redis = 'redis-cli -h shop.example'
  expect(await confined(6379, `${redis} set stock 12; ${redis} get stock`)).toBe('OK\n12\n')
})
