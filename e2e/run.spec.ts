// `drawbridge run`, typed into a real terminal.
import { once } from 'node:events'
import { existsSync, readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { CLI } from './support/drawbridge.ts'
import { test } from './support/test.ts'
import { Tmux } from './support/tmux.ts'

test('a command runs in the terminal as it always does, but confined, after one request', async ({
  drawbridge,
}) => {
  test.setTimeout(180_000)
  drawbridge.write(join(drawbridge.home, 'diary.txt'), 'dear diary')
  const credentials = { forge: { hosts: ['forge.test'], allow: 'read' } }
  drawbridge.writeSettings({ allowlist: { hosts: ['shop.test'] }, credentials })
  await drawbridge.launch()
  using terminal = new Tmux(drawbridge, { env: { SHOP_TOKEN: 'not for the run' } })
  const sh = (script) => `drawbridge run -- sh -c '${script}'`
  const listed = async () => JSON.parse((await drawbridge.cli('ps', '--json')).stdout)

  await test.step('the first run asks, also for a folder that is not allowed yet', async () => {
    const first = terminal.start(
      sh('echo made > made.txt; cat ~/diary.txt; echo "token:$SHOP_TOKEN."; exit 7'),
    )
    await terminal.shows('waiting for your answer')
    await expect(drawbridge.requests()).toContainText(['~/shop'])
    await expect(drawbridge.requests()).toContainText(['/bin/sh'])
    await expect(drawbridge.requests()).toContainText([/Hosts.*shop\.test.*Credentials.*forge/])
    expect(existsSync(join(drawbridge.project, 'made.txt'))).toBe(false)
    expect((await drawbridge.state()).clients).toEqual([])
    expect(drawbridge.events().filter(({ kind }) => kind === 'pairing')).toEqual([])
    await drawbridge.answer('Allow this task')
    expect(await first.ended()).toBe(7)
    expect(terminal.screen()).toMatch(/diary.txt: No such file.*\ntoken:\./)
    expect(readFileSync(join(drawbridge.project, 'made.txt'), 'utf8')).toBe('made\n')
  })

  await test.step('home is refused, and so is a program that does not exist', async () => {
    expect(await terminal.run(`(cd; ${sh('true')})`)).toBe(125)
    await terminal.shows('this is your home folder')
    expect(await terminal.run('drawbridge run -- no-such-program')).toBe(127)
  })

  await test.step('pipes carry every byte, and each stream stays apart', async () => {
    const bytes = Buffer.from(Array.from({ length: 300_000 }, (_, index) => index % 251))
    drawbridge.write('in.bin', bytes)
    expect(await terminal.run(`cat in.bin | ${sh('cat; echo oops >&2')} > out.bin 2> errors.txt`)).toBe(0)
    expect(readFileSync(join(drawbridge.project, 'out.bin')).equals(bytes)).toBe(true)
    expect(readFileSync(join(drawbridge.project, 'errors.txt'), 'utf8')).toBe('oops\n')
    await terminal.run(`${sh('exec yes')} | head -1; echo "status \${PIPESTATUS[0]}"`)
    await terminal.shows(/^y\nstatus 141/)
  })

  await test.step('it has a terminal of its own, with colour, size and paste', async () => {
    terminal.tmux('set-option', '-s', 'set-clipboard', 'on')
    terminal.tmux('set-buffer', 'in the clipboard')
    drawbridge.write(
      'screen.sh',
      String.raw`trap 'echo resized to $(stty size)' WINCH
        printf '\033[?1049h\033[?2004h\033]52;c;?\007\033]52;c;cGxhbnRlZA==\007\033[31mred\033[m\n'
        echo size $(stty size)
        until read -r line; do :; done
        printf %s "$line" > line.txt`,
    )
    const full = terminal.start('drawbridge run -- sh screen.sh')
    await terminal.shows('size 30 120')
    expect(terminal.screen('-e')).toContain('\x1b[31mred')
    terminal.tmux('resize-window', '-x', '100', '-y', '24')
    await terminal.shows('resized to 24 100')
    terminal.tmux('paste-buffer', '-p')
    terminal.press('Enter')
    expect(await full.ended()).toBe(0)
    // The clipboard was neither read nor replaced, and the screen that it left switched on is put back.
    expect(readFileSync(join(drawbridge.project, 'line.txt'), 'utf8')).toBe(
      '\x1b[200~in the clipboard\x1b[201~',
    )
    expect(terminal.tmux('display-message', '-p', '#{alternate_on}')).toBe('0\n')
    const device = 'stat -L -c %t:%T /dev/stdin'
    await terminal.run(`test $(${device}) != $(${sh(device)})`).then((code) => expect(code).toBe(0))
  })

  await test.step('a program whose output is piped still gets what is typed', async () => {
    const script = `console.log("ready", 1 + 1); process.stdin.once("data", (line) => process.exit(+line))`
    drawbridge.write('ask.js', script)
    const asking = terminal.start(`${sh('exec node ask.js')} | cat; (exit \${PIPESTATUS[0]})`)
    await terminal.shows('ready 2')
    terminal.type('9')
    expect(await asking.ended()).toBe(9)
  })

  await test.step('it cannot read the clipboard through a pipe, which carries its question unfiltered', async () => {
    drawbridge.write(
      'peek.sh',
      String.raw`stty -icanon -echo
        printf '\033]52;c;?\007'
        IFS= read -r -d $'\007' answer
        printf %s "$answer" > answer.txt`,
    )
    expect(await terminal.run(`${sh('exec bash peek.sh')} | cat`)).toBe(0)
    expect(readFileSync(join(drawbridge.project, 'answer.txt'), 'utf8')).toBe('\x1b]52;')
  })

  await test.step("its files get the terminal's umask", async () => {
    await terminal.run(`(umask 027; ${sh(': > private; stat -c mode:%a private')})`)
    await terminal.shows('mode:640')
  })

  await test.step('a connection asks, and the terminal says so, also if errors go to a file', async () => {
    let requests = 0
    const server = createServer((_, reply) => reply.end(`${++requests}`))
      .listen(0, '127.0.0.1')
      .unref()
    await once(server, 'listening')
    const place = `localhost:${server.address().port}`
    const fetching = terminal.start(`${sh(`curl -s http://${place}/`)} &> curl.log`)
    await terminal.shows(`it wants to connect to ${place}`)
    await drawbridge.answer('Deny')
    expect(await fetching.ended()).not.toBe(0)
    await terminal.shows(`refused a connection to ${place}`)
    expect(requests).toBe(0)
    server.close()
  })

  await test.step("it has Drawbridge's tools as itself, and cannot start a run, even from outside", async () => {
    const message = (id, method, params) => `${JSON.stringify({ jsonrpc: '2.0', id, method, params })}\n`
    const hello = {
      protocolVersion: '2025-06-18',
      capabilities: {},
      clientInfo: { name: 'Other', version: '1' },
    }
    const call = {
      name: 'shell_exec',
      arguments: { command: `${CLI} run -- sh -c ': > nested'`, unconfined: true },
    }
    drawbridge.write('calls', message(1, 'initialize', hello) + message(2, 'tools/call', call))
    const calling = terminal.start(
      sh('(cat calls; until [ -e enough ]; do sleep 0.1; done) | drawbridge connect'),
    )
    await expect(drawbridge.requests()).toContainText(['sh wants to'])
    await drawbridge.open('Clients')
    await expect(drawbridge.page.getByRole('group', { name: 'sh', exact: true })).toContainText(
      'Own tools covered',
    )
    await drawbridge.answer('Allow once')
    await terminal.shows('A process that Drawbridge started cannot use it')
    drawbridge.write('enough', '')
    await calling.ended()
    expect(existsSync(join(drawbridge.project, 'nested'))).toBe(false)
  })

  await test.step('Ctrl+Z, fg and Ctrl+C', async () => {
    terminal.type(`clear; ${sh('echo ready $((1+1)); while read line; do echo "got $line"; done')}`)
    await terminal.shows('ready 2')
    terminal.press('C-z')
    await terminal.shows('Stopped')
    terminal.type('clear; fg')
    await terminal.shows(/^drawbridge run/)
    terminal.type('more')
    await terminal.shows('got more')
    terminal.press('C-c')
    await terminal.shows(/\^C\n\$/)
    terminal.type('echo "status $?"')
    await terminal.shows('status 130')
  })

  await test.step('a detached run outlives its terminal, and the window shows it and opens its port', async () => {
    drawbridge.write(
      'serve.js',
      `require('http').createServer((_, reply) => reply.end('from the run')).listen(4321, () => console.log('serving'))
       process.stdin.on('data', (line) => console.log('heard', line.toString()))`,
    )
    {
      using first = new Tmux(drawbridge)
      expect(await first.run('drawbridge run --detach -- sh -c "node serve.js"')).toBe(0)
    }
    const [{ id, state }] = await listed()
    expect(state).toBe('detached')
    await drawbridge.open('Activity')
    const row = drawbridge.page.getByRole('list', { name: 'Runs' }).getByRole('listitem').first()
    await expect(row).toContainText('serving')

    await drawbridge.app.evaluate(({ shell }) => {
      shell.openExternal = async (address) => void (globalThis.opened = address)
    })
    await row.getByRole('button', { name: 'Open port 4321' }).click()
    await expect(row).toContainText('Port 4321 is at')
    const address = await drawbridge.app.evaluate(() => globalThis.opened)
    expect(await (await fetch(address)).text()).toBe('from the run')

    const attached = terminal.start(`drawbridge attach ${id}`)
    await terminal.shows('serving')
    terminal.type('hello')
    await terminal.shows('heard hello')
    await expect(row).toContainText('heard hello')
    terminal.press('C-\\')
    expect(await attached.ended()).toBe(0)
    await terminal.run('drawbridge ps')
    await terminal.shows(new RegExp(`${id} +detached .* ~/shop +sh -c 'node serve.js'`))

    await row.getByRole('button', { name: 'Stop' }).click()
    await expect.poll(listed).toEqual([])
    await expect(fetch(address)).rejects.toThrow()
  })

  await test.step('any other run ends with its terminal', async () => {
    using other = new Tmux(drawbridge)
    other.start(sh('trap "echo saved > saved.txt; exit" HUP; echo ready $((1+1)); while :; do sleep 1; done'))
    await other.shows('ready 2')
    other.close()
    await expect.poll(listed).toEqual([])
    expect(existsSync(join(drawbridge.project, 'saved.txt'))).toBe(true)
  })

  await test.step('the kill switch ends a run, and refuses the next', async () => {
    const doomed = terminal.start(sh('echo ready $((1+1)); sleep 1000'))
    await terminal.shows('ready 2')
    await drawbridge.cli('disable')
    expect(await doomed.ended()).toBe(137)
    await terminal.shows('stopped by the kill switch')
    expect(await terminal.run(sh('true'))).toBe(125)
    await terminal.shows('Drawbridge is disabled')
  })

  await test.step("each run is one of the audit log's commands, with its real end", async () => {
    const { rows } = await drawbridge.send('audit.rows', { filter: { tool: 'run', category: 'command' } })
    expect(rows.at(-1)).toMatchObject({ summary: expect.stringContaining('made.txt'), status: 'Exit 7' })
    expect(rows[0]).toMatchObject({ summary: expect.stringContaining('sleep 1000'), status: 'Stopped' })
  })
})

test('a run is cancelled, denied, suspended, taken over and outlived as people do it', {
  tag: '@slow',
}, async ({ drawbridge }) => {
  test.setTimeout(240_000)
  await drawbridge.launch()
  using terminal = new Tmux(drawbridge)
  const listed = async () => JSON.parse((await drawbridge.cli('ps', '--json')).stdout)
  const shell = 'env PS1=inside: bash --norc'

  await test.step('Ctrl+C withdraws the request, and Deny runs nothing', async () => {
    terminal.type('drawbridge run -- touch made')
    await expect(drawbridge.requests()).toHaveCount(1)
    terminal.press('C-c')
    await expect(drawbridge.requests()).toHaveCount(0)
    const denied = terminal.start('drawbridge run -- touch made')
    await drawbridge.answer('Deny')
    expect(await denied.ended()).toBe(125)
    await terminal.shows('you denied the request')
    expect(existsSync(join(drawbridge.project, 'made'))).toBe(false)
    expect((await drawbridge.state()).clients).toEqual([])
  })

  await test.step('a shell inside has job control of its own', async () => {
    const inside = terminal.start(`drawbridge run -- ${shell}`)
    await drawbridge.answer('Allow this task')
    await terminal.shows('inside:')
    terminal.type('echo ready $((1+1)) | cat - /dev/tty')
    await terminal.shows('ready 2')
    terminal.press('C-z')
    await terminal.shows(/Stopped .*cat/)
    terminal.type('kill -9 %1; wait; drawbridge ps; exit 3')
    expect(await inside.ended()).toBe(3)
    await terminal.shows('inside a run, only')
  })

  await test.step('a pager is suspended and comes back', async () => {
    drawbridge.write('long.txt', Array.from({ length: 200 }, (_, index) => `line ${index}.`).join('\n'))
    terminal.type('clear; drawbridge run -- env less long.txt')
    await terminal.shows('line 20.')
    terminal.press('C-z')
    await terminal.shows('Stopped')
    expect(terminal.screen()).not.toContain('line 20.')
    const pager = terminal.start('fg')
    await terminal.shows('line 20.')
    terminal.press('G')
    await terminal.shows('line 199.')
    terminal.press('q')
    expect(await pager.ended()).toBe(0)
  })

  await test.step('a second attach takes over, with the mouse as the program set it', async () => {
    await terminal.run(`drawbridge run --detach -- ${shell}`)
    const [{ id }] = await listed()
    const first = terminal.start(`drawbridge attach ${id}`)
    await terminal.shows('inside:')
    terminal.type(String.raw`printf '\033[?1003;1006h'; echo ready $((1+1))`)
    await terminal.shows('ready 2')
    using other = new Tmux(drawbridge)
    const second = other.start(`drawbridge attach ${id}`)
    expect(await first.ended()).toBe(0)
    await other.shows('ready 2')
    const mouseOf = (one) => one.tmux('display-message', '-p', '#{mouse_all_flag}#{mouse_sgr_flag}').trim()
    await expect.poll(() => [mouseOf(terminal), mouseOf(other)]).toEqual(['00', '11'])
    other.type('exit 4')
    expect(await second.ended()).toBe(4)
    expect(await terminal.run(`drawbridge attach ${id}`)).toBe(4)
    await terminal.shows('ready 2')
  })

  await test.step('revoking its task ends a run, and so does Quit', async () => {
    const revoked = terminal.start(`drawbridge run -- ${shell}`)
    await terminal.shows('inside:')
    for (const { id } of (await drawbridge.state()).grants) await drawbridge.send('grant.revoke', { id })
    expect(await revoked.ended()).toBe(137)
    await terminal.shows('stopped by the end of its task')
    const outlived = terminal.start(`drawbridge run -- ${shell}`)
    await terminal.shows('inside:')
    await drawbridge.quit()
    expect(await outlived.ended()).toBe(137)
    await terminal.shows('stopped by the quitting of Drawbridge')
    expect(await listed()).toEqual([])
  })

  await test.step('it starts the app, which remembers the answer', async () => {
    const pidFile = join(drawbridge.data, 'run/main.pid')
    try {
      terminal.start('drawbridge run -- env echo ready $((1+1))')
      await terminal.shows(/starting the app\.\nready 2/, { timeout: 90_000 })
    } finally {
      const app = Number(readFileSync(pidFile, 'utf8'))
      process.kill(app, 'SIGTERM')
      await expect(async () => expect(() => process.kill(app, 0)).toThrow()).toPass({ timeout: 30_000 })
    }
  })
})
