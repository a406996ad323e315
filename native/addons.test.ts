// The addons, built with sanitizers, in a Node that has ASan's runtime preloaded.
import { execFileSync } from 'node:child_process'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, describe, expect, test } from 'vitest'
import { compileSanitized, sourcesOf } from './sanitized.fixture.ts'

const folder = mkdtempSync(join(tmpdir(), 'addons-'))
afterAll(() => rmSync(folder, { recursive: true }))

/** `use` runs in that Node, where it gets the addons and has the built-in modules as globals. */
async function withSanitized(names, use) {
  const files = await Promise.all(
    names.map((name) => compileSanitized(sourcesOf(name), join(folder, name), ['-shared', '-fPIC'])),
  )
  const script = `const load = (file, module = { exports: {} }) => (process.dlopen(module, file), module.exports)
    console.log(JSON.stringify((${use})(...${JSON.stringify(files)}.map((file) => load(file)))))`
  const runtime = execFileSync('cc', ['-print-file-name=libasan.so'], { encoding: 'utf8' }).trim()
  // Node itself frees little at its exit.
  const env = { HOME: folder, LD_PRELOAD: runtime, ASAN_OPTIONS: 'detect_leaks=0' }
  return JSON.parse(execFileSync(process.execPath, ['-e', script], { cwd: folder, env, encoding: 'utf8' }))
}

describe.runIf(process.platform === 'linux')('without a memory error', () => {
  test('descriptors are passed, too many are refused, and a peer is named', async () => {
    const outcome = await withSanitized(['descriptors.node', 'peer.node'], (system, { peerOf }) => {
      const [near, far] = system.socketPair()
      const [reading, writing] = system.pipe()
      const send = (count) => system.send(near, Buffer.from('x'), Array(count).fill(writing))
      const sent = [send(1000), send(3)]
      fs.writeSync(system.receive(far), 'passed')
      const bytes = Buffer.alloc(6)
      fs.readSync(reading, bytes)
      return {
        sent,
        heard: String(bytes),
        parents: [system.parentOf(process.pid) === process.ppid, system.parentOf(-1) < 0],
        descendants: system.descendantsOf(process.pid),
        peers: [peerOf(far).pid === process.pid, peerOf(reading)],
      }
    })
    expect(outcome).toEqual({
      sent: [-22, 1],
      heard: 'passed',
      parents: [true, true],
      descendants: [],
      peers: [true, null],
    })
  })

  test('long names are listed and renamed, and too long a path is refused', async () => {
    const outcome = await withSanitized(['files.node', 'listing.node'], (files, { list }) => {
      fs.mkdirSync('many')
      const nameOf = (length) => `many/${'n'.repeat(length)}`
      for (let length = 1; length <= 255; length++) fs.writeFileSync(nameOf(length), '')
      const tooLong = 'é'.repeat(5000)
      return {
        listed: [list('many').length, list(tooLong), list('none')],
        renamed: [nameOf(254), tooLong, 'free'].map((to) => files.renameExclusive(nameOf(255), to)),
        copied: files.copyAttributes(fs.openSync(nameOf(1)), fs.openSync(nameOf(2))),
      }
    })
    const [EEXIST, ENAMETOOLONG, ENOENT] = [17, 36, 2]
    // Each entry is six doubles and a name that ends in a zero, and the names are 128 bytes long on average.
    expect(outcome).toEqual({
      listed: [255 * (6 * 8 + 128 + 1), ENAMETOOLONG, ENOENT],
      renamed: [EEXIST, ENAMETOOLONG, 0],
      copied: 0,
    })
  })
})
