// `drawbridge run`, typed into a real terminal.
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { test } from './support/test.ts'
import { Tmux } from './support/tmux.ts'

test('a command runs in the terminal as it always does, but confined, after one request', async ({
  drawbridge,
}) => {
  test.setTimeout(180_000)
  drawbridge.write(join(drawbridge.home, 'diary.txt'), 'dear diary')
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
    expect(existsSync(join(drawbridge.project, 'made.txt'))).toBe(false)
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
})
