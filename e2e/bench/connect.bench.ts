// From starting a client's command to its first tool list.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { clocked, interleave } from './support/measure.ts'
import { desktopCommander, referenceServer } from './support/peers.ts'

export default async function (stage) {
  const { drawbridge } = await stage.working()
  const toFirstList = (connect) => async () => {
    const start = performance.now()
    const client = await connect()
    const ms = performance.now() - start
    await client.close()
    return ms
  }
  const quick = {
    node: clocked(() => once(spawn(process.execPath, ['-e', ''], { env: {} }), 'exit')),
    ours: toFirstList(() => stage.connect(drawbridge)),
  }
  const slow = {
    'the reference server': toFirstList(() => stage.server(referenceServer(drawbridge))),
    'Desktop Commander': toFirstList(() => stage.server(desktopCommander(drawbridge))),
  }
  const { node, ours } = await interleave(quick, { rounds: 45 })
  stage.report.add({
    work: '`drawbridge connect` to the first tool list',
    ours,
    against: ["Node's own start", node],
    atMost: 0.5,
    peers: await interleave(slow, { rounds: 3 }),
  })
}
