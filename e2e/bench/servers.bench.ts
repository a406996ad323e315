// What hosting a server costs: a call against the same call made directly, other calls during a flood, and memory.
import { host } from './support/hosting.ts'
import { clocked, interleave, megabytes } from './support/measure.ts'

const NAMES = ['quiet', 'noisy', 'third', 'fourth']

export default async function (stage) {
  const drawbridge = stage.machine()
  await drawbridge.start({ strictApprovals: false })
  const ours = await stage.connect(drawbridge)
  const before = megabytes(drawbridge.pid, 'RssAnon')
  const command = await host(drawbridge, NAMES)
  const each = (megabytes(drawbridge.pid, 'RssAnon') - before) / NAMES.length
  stage.report.add({ work: "Main's memory for each hosted server", ours: each, unit: 'MB' })
  await drawbridge.page.close()

  const server = await stage.server([command, { HOME: drawbridge.home }])
  const hosted = clocked(() => ours.call('quiet__echo', { text: 'a' }))
  const direct = clocked(() => server.call('echo', { text: 'a' }))
  const calm = await interleave({ hosted, direct }, { rounds: 900, streak: 20 })
  stage.report.add({
    work: "A hosted server's tool",
    ours: calm.hosted,
    against: ['called directly', calm.direct],
  })
  await ours.call('noisy__flood')
  const busy = await interleave({ hosted }, { rounds: 900 })
  stage.report.add({
    work: 'The same while another server floods',
    ours: busy.hosted,
    against: ['calm', calm.hosted],
  })
}
