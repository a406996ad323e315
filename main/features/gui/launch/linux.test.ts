import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { afterEach, beforeEach, expect, test } from 'vitest'
import { isInside } from '../../../core/host/paths.ts'
import { parseEntry } from './desktop-entries.ts'
import { linuxLauncher } from './linux.ts'

let home, writable
beforeEach(() => {
  home = realpathSync(mkdtempSync(join(tmpdir(), 'launch-')))
  writable = join(home, 'shop')
  for (const program of ['bin/paint', 'bin/sh', 'shop/bin/paint', 'shop/tool']) write(program, '')
})
afterEach(() => rmSync(home, { recursive: true }))

function write(path, text) {
  mkdirSync(dirname(join(home, path)), { recursive: true })
  writeFileSync(join(home, path), text, { mode: 0o755 })
}
const install = (lines, id = 'org.example.Paint', folder = 'system') =>
  write(
    `${folder}/applications/${id}.desktop`,
    `[Desktop Entry]\nType=Application\nName=Painter\n${lines.replaceAll('HOME', home)}\n`,
  )
const find = (name = 'Painter') =>
  linuxLauncher(
    { paths: { home }, processes: { environment: async () => ({ PATH: `${home}/shop/bin:${home}/bin` }) } },
    { XDG_DATA_DIRS: join(home, 'system') },
    (path) => isInside(path, writable),
  ).find(name)

test.each(['org.example.Paint', 'org.example.Paint.desktop', 'painter', 'paint'])(
  '%s finds the installed program, and not the one that a client has put first on PATH',
  async (name) => {
    install('Exec=paint --new-window %U')
    expect(await find(name)).toMatchObject({
      argv: [`${home}/bin/paint`, '--new-window'],
      isPlain: true,
      cwd: home,
    })
  },
)

test.each(['paint --script x', '/bin/sh', '../applications/org.example.Paint'])(
  '%s names no app',
  async (name) => {
    install('Exec=paint')
    await expect(find(name)).rejects.toThrow('a path or arguments cannot be given')
  },
)

test.each([
  ['program', 'Exec=HOME/shop/tool'],
  ['argument', 'Exec=paint --plugin=HOME/shop/a.so'],
  ['relative argument', 'Exec=paint shop/a.py'],
  ["shell's text", 'Exec=sh -c "cd ~/shop; make"'],
  ['folder', 'Exec=paint\nPath=HOME/shop'],
  ['link on the way', 'Exec=HOME/bin/linked'],
  ['interpreter', 'Exec=script'],
])("an app is not started if its %s is a client's to write", async (_, lines) => {
  symlinkSync(join(home, 'bin/paint'), join(home, 'shop/hop'))
  symlinkSync('../shop/hop', join(home, 'bin/linked'))
  write('bin/script', `#!${home}/shop/tool\n`)
  install(lines)
  await expect(find()).rejects.toThrow('which clients can write')
})

test('an entry that a client could have written is refused, though it names an installed program', async () => {
  install('Exec=paint')
  install('Exec=paint', 'org.example.Paint', '.local/share')
  writable = join(home, '.local/share/applications')
  await expect(find()).rejects.toThrow('which clients can write')
})

test.each(['', '.config', '.local'])(
  'no app is started while clients can write ~/%s, from which it loads code',
  async (folder) => {
    install('Exec=paint')
    writable = join(home, folder)
    await expect(find()).rejects.toThrow(/which clients can write/)
  },
)

test('a grant for a program does not stand for what it is told to run', async () => {
  for (const exec of ['sh', 'paint --batch=x', 'paint notes.txt']) {
    install(`Exec=${exec}`)
    expect((await find()).isPlain).toBe(false)
  }
  install('Exec=paint\nCategories=System;TerminalEmulator;')
  expect((await find()).role).toBe('terminal')
  install('Exec=paint\nTerminal=true')
  await expect(find()).rejects.toThrow('runs in a terminal')
})

test('no app is started if the kill switch comes while its environment is being read', async () => {
  const call = new AbortController()
  const environment = async () => {
    call.abort(new Error('disabled'))
    return {}
  }
  const launcher = linuxLauncher(
    { paths: { home, native: home }, processes: { environment } },
    {},
    () => false,
  )
  await expect(launcher.start({ argv: ['/bin/true'], cwd: home }, call.signal)).rejects.toThrow('disabled')
})

test('a name that fits two apps is refused with their ids', async () => {
  install('Exec=paint')
  install('Exec=paint', 'other')
  await expect(find()).rejects.toThrow(/Several apps.*other/)
})

test('an entry is read as people save it', () => {
  const text =
    '\uFEFF[Desktop Entry]\r\n# Mine\r\nType = Application\r\nName[de]=Maler\r\nExec="/opt/my app/run" "a\\\\"b" 5%% %f\r\n[Desktop Action x]\r\nExec=other'
  expect(parseEntry('id', 'file', text)).toMatchObject({ name: 'id', argv: ['/opt/my app/run', 'a"b', '5%'] })
})
