// A read and a write of 4 KB, and the parts of the way that every call takes.
import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { clocked, interleave } from './support/measure.ts'
import { desktopCommander, referenceServer } from './support/peers.ts'

const fourKilobytes = (round) => `${String(round).padEnd(63, '.')}\n`.repeat(64)

export default async function (stage) {
  const { drawbridge, ours } = await stage.working()
  const servers = {
    ours: [ours, 'fs_read', 'fs_write'],
    reference: [await stage.server(referenceServer(drawbridge)), 'read_text_file', 'write_file'],
    commander: [
      await stage.server(desktopCommander(drawbridge)),
      'read_file',
      'write_file',
      { mode: 'rewrite' },
    ],
  }
  const [reads, writes] = [{}, {}]
  for (const [side, [server, read, write, rest]] of Object.entries(servers)) {
    const path = drawbridge.write(`src/${side}.txt`, '')
    await server.call(write, { path, content: fourKilobytes('first'), ...rest })
    assert.equal(readFileSync(path, 'utf8'), fourKilobytes('first'))
    assert.match((await server.call(read, { path })).content[0].text, /first\.+\n/)
    reads[side] = clocked(() => server.call(read, { path }))
    writes[side] = clocked((round) => server.call(write, { path, content: fourKilobytes(round), ...rest }))
  }
  const add = (work, { ours, reference, commander }, atMost) =>
    stage.report.add({
      work,
      ours,
      against: ['the reference server', reference],
      atMost,
      peers: { 'Desktop Commander': commander },
    })

  const parts = { status: clocked(() => ours.call('bridge_status')), ping: clocked(() => ours.ask('ping')) }
  const read = await interleave({ ...reads, ...parts }, { rounds: 2100, streak: 20, slow: 'commander' })
  add('Read of 4 KB', read, 1)
  add('Write of 4 KB', await interleave(writes, { rounds: 900, streak: 20, slow: 'commander' }), 2)
  const against = ["the reference server's read", read.reference]
  stage.report.add({ work: '`bridge_status`: relay, child, gate and log', ours: read.status, against })
  stage.report.add({ work: '`ping`: relay and child', ours: read.ping, against })
}
