import { once } from 'node:events'
import { createServer } from 'node:net'
import { crc32, gzipSync } from 'node:zlib'
import { PNG } from 'pngjs'
import { expect, onTestFinished, test } from 'vitest'
import { bubblewrap } from '../../../core/confinement/bubblewrap.ts'
import { openFile } from '../../../lib/disk/pinned.ts'
import { fileTools } from '../files.fixture.ts'
import { docxOf, pdfOf, sample, samples, zipOf } from './documents.fixture.ts'
import { Documents } from './documents.ts'
import { READER_LIMITS } from './limits.ts'
import { readerLaunch } from './reader-process.ts'

const MB = 1024 * 1024
/** Drawing it takes many minutes. */
const ENDLESS = pdfOf(`/G gs ${'0 0 m 600 1 l 599 800 l 1 799 l f\n'.repeat(100_000)}`)

/** Reads one file with the real reader, or with a script that stands for a reader that was taken over. */
function reading(content, { limits = {}, script = (_files) => '' } = {}) {
  const files = fileTools({ file: content, 'other.txt': 'not given' })
  const { paths, processes } = files.world
  const started = Promise.withResolvers()
  async function spawn(order) {
    const argv = script(files) ? [...order.argv.slice(0, 5), '-e', script(files)] : order.argv
    const child = await processes.spawn({ ...order, argv })
    started.resolve(child)
    return child
  }
  async function read() {
    using file = openFile(files.path('file'))
    const context = { client: { id: 'client' }, signal: new AbortController().signal, deadline: Infinity }
    const documents = new Documents({ paths, processes: { spawn } }, { ...READER_LIMITS, ...limits })
    return await documents.read(file, 'file', { picture: content === ENDLESS }, context)
  }
  return { files, started: started.promise, answer: read() }
}

test.runIf(process.platform === 'linux')(
  'a reader that was taken over reaches no file, no network and little memory',
  async () => {
    const server = createServer((socket) => socket.end()).listen(0, '127.0.0.1')
    onTestFinished(() => void server.close())
    await once(server, 'listening')
    const script = (files) => `
    const fs = require('fs'), done = []
    const attempt = (name, act) => { try { act(); done.push(name) } catch {} }
    attempt('system', () => fs.readFileSync('/bin/sh'))
    attempt('neighbour', () => fs.readFileSync(${JSON.stringify(files.path('other.txt'))}))
    attempt('own code', () => fs.writeFileSync('/run/reader/dist/planted', ''))
    attempt('memory', () => [1, 2, 3, 4].map(() => Buffer.allocUnsafeSlow(2 ** 30)))
    try { fs.writeFileSync('/proc/self/fd/0', 'overwritten') } catch {}
    require('net').connect(${server.address().port}, '127.0.0.1', () => done.push('network')).on('error', () => {}).resume()
      .on('close', () => fs.writeSync(3, JSON.stringify({ kind: 'text', about: '', text: done.join() })))`
    const { answer, files } = reading('given', { script })
    expect((await answer).text).toBe('system')
    expect(files.text('file')).toBe('given')
  },
)

test('the packaged app for macOS says that it has no reader, and starts none', () => {
  const dist = '/Applications/Drawbridge.app/Contents/Resources/app.asar/dist'
  expect(() => readerLaunch({ platform: 'darwin', dist })).toThrow('install Drawbridge with npm')
})

test('an answer that is not in the agreed form is not passed on', async () => {
  const forged = JSON.stringify({ kind: 'picture', about: '', format: 'html', base64: '' })
  const { answer } = reading('', { script: () => `require('fs').writeSync(3, '${forged}')` })
  await expect(answer).rejects.toThrow('ended without an answer')
})

test('a reader that hangs is ended at the time limit', async () => {
  const { answer, started } = reading(ENDLESS, { limits: { timeMs: 1500 } })
  expect((await answer).reason).toContain('took too long')
  await (await started).ended
})

test('the kill switch ends a reader', async () => {
  const { answer, started, files } = reading(ENDLESS)
  const refused = expect(answer).rejects.toThrow('without an answer')
  await started
  expect((await files.world.processes.stopAll()).survivors).toEqual([])
  await refused
})

test('a reader that needs too much memory is ended, and says so', async () => {
  const { answer } = reading(docxOf('<w:p/>'.repeat(3_000_000)), { limits: { memoryBytes: 150 * MB } })
  expect((await answer).reason).toContain('more than 150 MB of memory')
})

test('bombs are refused by their size', async () => {
  const pixels = PNG.sync.write(new PNG({ width: 1, height: 1 }))
  for (const at of [16, 20]) pixels.writeUInt32BE(15_000, at)
  pixels.writeUInt32BE(crc32(pixels.subarray(12, 29)), 29)
  const { call } = fileTools({
    pixels,
    honest: zipOf({ a: 'x' }, 4000 * MB),
    lying: zipOf({ a: Buffer.alloc(MB) }, 10),
    gzip: Buffer.concat(Array(200).fill(gzipSync(Buffer.alloc(MB)))),
    nested: gzipSync(gzipSync(gzipSync(gzipSync('deep')))),
  })
  const said = async (path, member?) => (await call('fs_read', { path, member })).text
  expect(await said('pixels')).toContain('15000 × 15000 pixels, and the limit')
  expect(await said('honest', 'a')).toContain('unpacks to more than 128 MB')
  expect(await said('lying', 'a')).toContain('too many bytes')
  expect(await said('gzip')).toContain('unpacks to more than 128 MB')
  expect(await said('nested')).toContain('levels deep')
})

test.runIf(process.platform === 'linux')(
  'without a sandbox nothing is parsed, even for a client with full access',
  async () => {
    const notebook = '{"cells": [], "nbformat": 4}'
    const files = fileTools(
      { ...samples('report.pdf', 'sideways.jpg'), 'a.ipynb': notebook },
      { backend: bubblewrap([]) },
    )
    files.access = 'full'
    expect(await files.call('fs_read', { path: 'report.pdf' })).toMatchObject({
      code: 'unavailable',
      text: expect.stringContaining('bubblewrap is not installed'),
    })
    expect((await files.must('fs_search', { pattern: 'Quinces' })).note).toMatch(/report.pdf: .*no sandbox/)
    expect((await files.must('fs_read', { path: 'a.ipynb' })).content).toBe(notebook)
    expect((await files.must('fs_read', { path: 'sideways.jpg' })).result.content[0].data).toBe(
      sample('sideways.jpg').toString('base64'),
    )
  },
)
