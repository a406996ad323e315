import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statfsSync,
  statSync,
  writeFileSync,
} from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { onLogged } from '../../lib/diagnostics.ts'
import { WorkerLink } from '../../lib/worker-link.ts'
import { DiagnosticLog, MOST_FILE_BYTES, MOST_PER_MINUTE } from './log.ts'

vi.mock('node:fs', { spy: true })

function start() {
  const folder = mkdtempSync(join(tmpdir(), 'diagnostics-'))
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }))
  const path = join(folder, 'diagnostics.log')
  const log = new DiagnosticLog(folder, ['from-the-keychain'])
  return { folder, path, log, text: () => readFileSync(path, 'utf8') }
}

test('an entry is private and redacted, and its text cannot pose as another entry', () => {
  const { log, path, text } = start()
  log.write('Sent from-the-keychain with API_TOKEN=abcdef123456\n2030-01-01 forged \x1b[2J')
  expect(statSync(path).mode & 0o777).toBe(0o600)
  for (const part of ['from-the-keychain', 'abcdef123456', '\x1b', '\n2030'])
    expect(text()).not.toContain(part)
  expect(text()).toMatch(/^\d{4}-.*Z Sent /)
})

test('a full file replaces the earlier one, and a flood is cut off', () => {
  const { log, folder, path, text } = start()
  writeFileSync(`${path}.1`, 'oldest')
  writeFileSync(path, 'x'.repeat(MOST_FILE_BYTES))
  for (let count = 0; count < 1000; count++) log.write('Again')
  expect(readdirSync(folder)).toHaveLength(2)
  expect(statSync(`${path}.1`).size).toBe(MOST_FILE_BYTES)
  expect(text().match(/Again/g)).toHaveLength(MOST_PER_MINUTE)
})

test('entries that meet a full disk or a failed write are counted in the next one', () => {
  const { log, path, text } = start()
  vi.mocked(statfsSync).mockReturnValueOnce({ bavail: 10, bsize: 4096 })
  log.write('On a full disk')
  mkdirSync(path)
  log.write('Into a folder')
  rmSync(path, { recursive: true })
  log.write('Mended')
  expect(text()).toMatch(/^\S+ \(2 earlier entries were not written\) Mended\n$/)
})

test('an unforeseen error in a thread is logged with its stack', async () => {
  const { log, text } = start()
  onTestFinished(onLogged((report) => log.write(report)))
  const link = new WorkerLink(resolve('dist/file-text.cjs'))
  onTestFinished(() => link.close())
  await expect(link.call('run', 'no such job', [])).rejects.toThrow('A background thread')
  expect(text()).toMatch(/Answering run: TypeError.*file-text\.cjs/s)
})
