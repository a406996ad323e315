import { once } from 'node:events'
import { closeSync, cpSync, existsSync, openSync, renameSync, symlinkSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { ReadStream } from 'node:tty'
import * as pty from 'node-pty'
import { describe, expect, onTestFinished, vi } from 'vitest'
import { findPaths } from '../host/paths.ts'
import { test } from './sandbox.fixture.ts'
import { sandboxWorld } from './world.fixture.ts'

async function serve(address) {
  const server = createServer((socket) => socket.on('error', () => {}).end('reached')).listen(address)
  await once(server, 'listening')
  onTestFinished(() => void server.close())
  return server
}

/** Runs a command on a terminal of the test's own. */
async function inTerminal(world, command, order = {}) {
  const terminal = pty.native.open(80, 24)
  const master = new ReadStream(terminal.master)
  let screen = ''
  master.on('error', () => {}).on('data', (data) => (screen += data))
  onTestFinished(() => void master.destroy())
  const stdio = [terminal.slave, terminal.slave, terminal.slave]
  await world.start(command, { confinement: world.confinement, stdio, terminal: true, ...order })
  closeSync(terminal.slave)
  return { master, screen: () => screen }
}

const reach = (address) =>
  `node -e 'net.connect(${JSON.stringify(address)}).on("error", (e) => console.log(e.code)).pipe(process.stdout)'`

describe.runIf(process.platform === 'linux')('a confined command', () => {
  test("in a bare sandbox shares no cache and no git config with its owner's others", async ({ world }) => {
    await world.inside('echo cached > ~/.cache/note; git config --global user.name Shared')
    const look = 'cat ~/.cache/note; git config --global user.name; echo looked'
    expect((await world.inside(look, { folders: [] }, { cwd: '/' })).output).toBe('cached\nShared\nlooked\n')
    const { output } = await world.inside(look, { folders: [], bare: true }, { cwd: '/' })
    expect(output).toContain('looked')
    expect(output).not.toMatch(/cached|Shared/)
  })

  test('writes in its folder, and can neither read nor write the rest of home', async ({ world }) => {
    world.write('notes.txt', 'private')
    world.write('code/other/file', 'private')
    world.write('.drawbridge/settings.json', '{}')
    expect(await world.inside('echo made > file')).toMatchObject({ code: 0 })
    expect(world.read('code/shop/file')).toBe('made\n')

    for (const path of ['~/notes.txt', '../other/file', '~/.drawbridge/settings.json']) {
      expect((await world.run(`cat ${path}`, { cwd: world.shop.path })).code).toBe(0)
      expect((await world.inside(`cat ${path}`)).output).toMatch(/No such file/)
    }
    for (const path of ['../beside', '~/beside', '/beside', '/usr/beside', '/run/beside'])
      expect((await world.inside(`mkdir ${path}`)).output).toMatch(/Read-only file system/)
  })

  test('cannot write a folder allowed for reading, even inside a writable one', async ({ world }) => {
    const folders = [world.shop, world.folder('code/shop/deep/vendor', 'read'), world.folder('docs', 'read')]
    for (const command of ['touch deep/vendor/x', 'touch ~/docs/x', 'mv deep moved'])
      expect((await world.inside(command, { folders })).output).toMatch(/Read-only|busy/)
  })

  test('sees the new folder after the user has removed the old one and made it again', async ({ world }) => {
    await world.inside('true')
    world.user('rm -r code/shop; mkdir code/shop; echo new > code/shop/file', world.home)
    expect((await world.inside('cat file')).output).toBe('new\n')
  })

  test('finds its folder by the link that the allowlist names it through', async ({ world }) => {
    const blog = world.folder('code/blog')
    symlinkSync('code', join(world.home, 'work'))
    world.settings.folderEntries.set('~/work/shop', { real: world.shop.path })
    world.settings.folderEntries.set('~/work/blog', { real: blog.path })
    const { output } = await world.inside('cd ~/work/shop && pwd -P; ls ~/work')
    expect(output).toBe(`${world.shop.path}\nshop\n`)
  })

  test('is refused a folder that has become a link', async ({ world }) => {
    world.write('private/file', 'private')
    renameSync(world.shop.path, `${world.shop.path}-old`)
    symlinkSync(join(world.home, 'private'), world.shop.path)
    await expect(world.inside('cat file')).rejects.toMatchObject({ code: 'conflict' })
  })

  test("shares /tmp and jobs with its own client's commands only", async ({ world }) => {
    await world.inside('echo shared > /tmp/note; sleep 4242 >/dev/null 2>&1 &')
    const look = 'cat /tmp/note; pgrep -fx "sleep 4242" >/dev/null && echo job'
    expect((await world.inside(look)).output).toBe('shared\njob\n')
    expect((await world.inside(look, {}, { owner: 'other' })).output).not.toMatch(/shared|job/)
    expect((await world.inside('cat /tmp/note', { network: 'off' })).output).toBe('shared\n')

    const real = world.places.hostPathOf('/tmp/note', 'client', [world.shop])
    expect(world.user(`cat ${real}`)).toBe('shared\n')
    const natureTo = (owner) => world.places.natureOf(real, [], world.places.tmpOf(owner))
    expect(['client', 'other'].map(natureTo)).toEqual(['plain', 'own'])
  })

  test('with a private /tmp leaves nothing there that the machine can reach', async ({ world }) => {
    await world.inside('echo private > /tmp/note', { privateTmp: true })
    expect((await world.inside('cat /tmp/note', { privateTmp: true })).output).toBe('private\n')
    expect(existsSync(join(world.places.tmpOf('client'), 'note'))).toBe(false)
  })

  test('holds no inherited descriptor, and cannot get at the keepers', async ({ world }) => {
    const open = openSync(world.home, 'r')
    expect((await world.inside('ls /proc/$$/fd')).output).toBe('0\n1\n2\n')
    closeSync(open)
    for (const pid of ['1', '$PPID'])
      expect((await world.inside(`readlink -v /proc/${pid}/fd/3`)).output).toMatch(/Permission denied/)
    expect((await world.inside('kill -KILL 1; grep -E "CapEff|NoNewPrivs" /proc/self/status')).output).toBe(
      'CapEff:\t0000000000000000\nNoNewPrivs:\t1\n',
    )
  })

  test('reaches no socket of the machine: by path, abstract, or in its own folder', async ({ world }) => {
    const paths = [join(world.home, 'agent.sock'), join(world.shop.path, 'tmux.sock'), `\0${world.home}`]
    for (const path of paths) await serve({ path })
    await world.tried
    const isScoped = world.health.list().some(({ id, state }) => id === 'confinement' && state === 'ok')
    for (const path of paths) {
      expect((await world.run(reach({ path }))).output).toBe('reached')
      expect((await world.inside(reach({ path }), { network: isScoped ? 'open' : 'off' })).output).toMatch(
        /^E[A-Z]+\n$/,
      )
    }
  })

  test('loses a socket that the user opens in its folder later, and keeps one of its own', async ({
    world,
  }) => {
    const [late, own] = ['late.sock', 'own.sock'].map((name) => join(world.shop.path, name))
    const isReached = async (path) => (await world.inside(reach({ path }))).output === 'reached'
    await world.inside('true')
    await serve({ path: late })
    await expect.poll(() => isReached(late)).toBe(false)

    const server = `node -e 'net.createServer((s) => s.end("reached")).listen("${own}", () => console.log("up"))'`
    await expect.poll((await world.start(server, { confinement: world.confinement })).output).toBe('up\n')
    const later = performance.now() + 60_000
    using _clock = vi.spyOn(performance, 'now').mockReturnValue(later)
    expect(await isReached(own)).toBe(true)
  })

  test('reaches localhost unless its network is off', async ({ world }) => {
    const address = { host: '127.0.0.1', port: (await serve({ host: '127.0.0.1', port: 0 })).address().port }
    expect((await world.inside(reach(address))).output).toBe('reached')
    expect((await world.inside(reach(address), { network: 'off' })).output).toBe('ECONNREFUSED\n')
  })

  test('without network has a loopback that main can connect to', async ({ world }) => {
    const confinement = { ...world.confinement, network: 'off' }
    await expect(world.processes.connectInside('client', confinement, 4096)).rejects.toMatchObject({
      code: 'ECONNREFUSED',
    })
    for (const [host, port] of [
      ['127.0.0.1', 4096],
      ['::1', 4097],
    ]) {
      const server = `node -e 'net.createServer((s) => s.end("inner")).listen(${port}, "${host}", () => console.log("up"))'`
      await expect.poll((await world.start(server, { confinement })).output).toBe('up\n')
      expect(await text(await world.processes.connectInside('client', confinement, port))).toBe('inner')
    }
  })

  test('sees chosen mounts: a socket and a file at neutral paths, and a folder at its own', async ({
    world,
  }) => {
    world.write('.drawbridge/runs/one/token', 'token')
    world.write('.local/share/agent/bin/agent', '#!/bin/sh\necho agent', 0o755)
    await serve({ path: join(world.paths.data, 'runs/one/run.sock') })
    const install = join(world.home, '.local/share/agent')
    const mounts = [
      {
        source: join(world.paths.data, 'runs/one/run.sock'),
        target: '/run/drawbridge/run.sock',
        access: 'read',
      },
      {
        source: join(world.paths.data, 'runs/one/token'),
        target: join(world.home, '.config/agent/token'),
        access: 'write',
      },
      { source: install, target: install, access: 'read' },
    ]
    // A link left where a mount will go must not lead the mount elsewhere.
    await world.inside('ln -s ~/code/shop ~/.config/agent')
    const command = `${reach({ path: '/run/drawbridge/run.sock' })}; cat ~/.config/agent/token; ${install}/bin/agent`
    expect((await world.inside(command, { mounts })).output).toBe('reachedtokenagent\n')
    expect((await world.inside(`touch ${install}/x`, { mounts })).output).toMatch(/Read-only/)
    expect(existsSync(join(world.shop.path, 'token'))).toBe(false)
  })

  test("cannot type into a terminal or open the kernel's keyring", async ({ world }) => {
    world.write(
      'code/shop/probe.c',
      `#include <stdio.h>
       #include <sys/ioctl.h>
       #include <sys/syscall.h>
       #include <unistd.h>
       int main(void) { ioctl(0, TIOCSTI, "x"); perror("type"); syscall(SYS_keyctl, -1); perror("keys"); }`,
    )
    const { output } = await world.inside('cc probe.c -o probe && ./probe')
    expect(output).toBe('type: Operation not permitted\nkeys: Function not implemented\n')
    expect((await world.run('./probe', { cwd: world.shop.path })).output).toMatch(
      /^type: Inappropriate ioctl/,
    )
    expect((await world.inside('ls /dev/pts')).output).toBe('ptmx\n')
  })

  test("has a terminal with a name, which cannot push input into another, nor see another client's", async ({
    world,
  }) => {
    const reader = await inTerminal(world, 'tty | tee name; read line; echo "got $line"')
    await expect.poll(reader.screen).toMatch(/^\/dev\/tty-\d+\r\n/)
    const push = `python3 -c 'import fcntl, termios; fcntl.ioctl(open(open("name").read().strip()), termios.TIOCSTI, "x")'`
    await expect.poll((await inTerminal(world, push)).screen).toContain('Operation not permitted')
    await expect.poll((await inTerminal(world, push, { owner: 'other' })).screen).toContain('No such file')
    reader.master.write('typed\n')
    await expect.poll(reader.screen).toContain('got typed')

    // Once it is closed, its name must not lead to whichever terminal gets its number next.
    reader.master.destroy()
    await inTerminal(world, 'sleep 120', { confinement: null })
    expect((await world.inside(': < "$(cat name)"')).output).toMatch(/Input\/output error/)
  })

  test("with all of home allowed still cannot touch Drawbridge's files or credentials", async ({ world }) => {
    for (const name of [
      '.drawbridge/settings.json',
      '.ssh/id',
      '.config/gh/hosts.yml',
      '.netrc',
      'dotfiles/aws/key',
    ])
      world.write(name, 'secret')
    symlinkSync('dotfiles/aws', join(world.home, '.aws'))
    world.write('.bashrc', '')
    world.write('notes', 'plain')
    const folders = [world.folder('')]
    const { output } = await world.inside(
      'echo new > new; grep -rs -e secret -e plain .; ls -A .cache/drawbridge',
      { folders },
    )
    expect(output).toBe('./notes:plain\n')
    for (const command of [
      'echo x > .drawbridge/settings.json',
      'mv .drawbridge x',
      'mv .config x',
      'mv .cache x',
      'echo x >> .bashrc',
    ])
      expect((await world.inside(command, { folders })).output).toMatch(/Read-only|busy/)

    world.write('.kube/config', 'secret')
    expect((await world.inside('cat .kube/config', { folders })).output).toMatch(/No such file/)
    expect(world.read('.drawbridge/settings.json')).toBe('secret')
  })

  test('cannot change the app, when an allowed folder holds it or lies in it', async ({ world }) => {
    const paths = findPaths(world.home, join(world.shop.path, 'app'))
    cpSync(world.paths.native, paths.native, { recursive: true })
    await world.tried
    const installed = sandboxWorld({ paths })
    try {
      for (const folder of [world.shop, world.folder('code/shop/app/dist')]) {
        const { output } = await installed.inside(`touch ${paths.dist}/main.cjs`, { folders: [folder] })
        expect(output).toMatch(/Read-only/)
        expect(installed.places.natureOf(join(paths.dist, 'main.cjs'), [folder])).toBe('executes-later')
      }
    } finally {
      await installed.close()
    }
  })
})
