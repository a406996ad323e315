// What hosting a server costs: a call against Drawbridge's own cheapest and against the same call made directly,
// other calls during a flood, memory, and the first call after an idle stop.
import { expect } from '@playwright/test'
import { host } from './support/hosting.ts'
import { clocked, interleave, megabytes } from './support/measure.ts'

const NAMES = ['quiet', 'noisy', ...Array.from({ length: 8 }, (_, index) => `other${index}`)]

export default async function (stage) {
  const drawbridge = stage.machine()
  await drawbridge.start({ strictApprovals: false })
  const ours = await stage.connect(drawbridge)
  const memory = () => megabytes(drawbridge.pid, 'RssAnon')
  const before = memory()
  await host(drawbridge, NAMES.slice(0, 1))
  stage.report.add({ work: "Main's memory for the first hosted server", ours: memory() - before, unit: 'MB' })
  const command = await host(drawbridge, NAMES)
  const each = (memory() - before) / NAMES.length
  stage.report.add({ work: "Main's memory for each of 10 hosted servers", ours: each, unit: 'MB', atMost: 4 })

  const server = await stage.server([command, { HOME: drawbridge.home }])
  const hosted = clocked(() => ours.call('quiet__echo', { text: 'a' }))
  const direct = clocked(() => server.call('echo', { text: 'a' }))
  const status = clocked(() => ours.call('bridge_status', {}))

  await host(drawbridge, NAMES, { sleepy: { idleTimeoutMs: 100 } })
  const wake = clocked(() => ours.call('sleepy__echo', { text: 'a' }))
  const woken = async () => {
    await expect.poll(async () => (await drawbridge.state()).servers.at(-1).state.kind).toBe('idle')
    return wake()
  }
  const started = clocked(async () =>
    (await stage.server([command, { HOME: drawbridge.home }])).call('echo', { text: 'a' }),
  )
  const cold = await interleave({ woken, started }, { rounds: 9 })
  stage.report.add({
    work: 'The first call to an idle server',
    ours: cold.woken,
    against: ['started and called directly', cold.started],
  })
  await drawbridge.page.close()

  // Main reads only short texts itself, so this answer crosses the servers' thread.
  const result = { content: [{ type: 'image', mimeType: 'image/png', data: 'AAAA' }] }
  const picture = clocked(() => ours.call('quiet__answer', { result }))
  const calm = await interleave({ hosted, picture, direct, status }, { rounds: 900, streak: 20 })
  const work = "A hosted server's tool"
  stage.report.add({ work, ours: calm.hosted, against: ['bridge_status', calm.status], atMost: 1.5 })
  stage.report.add({ work, ours: calm.hosted, against: ['called directly', calm.direct] })
  stage.report.add({
    work: 'A hosted tool whose answer is not text',
    ours: calm.picture,
    against: ['bridge_status', calm.status],
    atMost: 1.5,
  })
  await ours.call('noisy__flood')
  const busy = await interleave({ hosted }, { rounds: 900 })
  stage.report.add({
    work: 'The same while another server floods',
    ours: busy.hosted,
    against: ['calm', calm.hosted],
  })
}
