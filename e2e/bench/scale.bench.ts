// The cost of a call in an app of the usual size, and in one with ten times as much of everything.
import { host } from './support/hosting.ts'
import { clocked, interleave } from './support/measure.ts'

const USUAL = { jobs: 10, terminals: 5, clients: 2, servers: 3, rules: 100 }
const FLAT = 1.2

async function grow(stage, times) {
  const count = (what) => Array.from({ length: USUAL[what] * times }, (_, index) => index)
  const drawbridge = stage.machine()
  await drawbridge.start({ strictApprovals: false })
  const clients = [await stage.connect(drawbridge)]
  for (const index of count('clients').slice(1)) clients.push(await stage.pair(drawbridge, `Client ${index}`))
  await host(
    drawbridge,
    count('servers').map((index) => `server${index}`),
  )
  const start = (tool) => (index) => clients[index % clients.length].call(tool, { command: 'sleep 3600' })
  await Promise.all(count('jobs').map(start('job_start')))
  await Promise.all(count('terminals').map(start('pty_start')))

  // Rules count only under Strict, and the one that matches comes last.
  const settings = drawbridge.readSettings()
  const commands = [
    ...count('rules')
      .slice(1)
      .map((index) => `tool${index} run`),
    'echo',
  ]
  const withRules = { ...settings, allowlist: { ...settings.allowlist, commands } }
  const path = drawbridge.write('4k.txt', `${'x'.repeat(63)}\n`.repeat(64))
  const [ours] = clients
  await drawbridge.page.close()
  return {
    drawbridge,
    withRules,
    calls: {
      'Read of 4 KB': () => ours.call('fs_read', { path }),
      "A hosted server's tool": () => ours.call('server0__echo', { text: 'a' }),
      '`echo hi` under a rule': () => ours.call('shell_exec', { command: 'echo hi' }),
    },
  }
}

export default async function (stage) {
  const apps = { usual: await grow(stage, 1), tenfold: await grow(stage, 10) }
  for (const work of Object.keys(apps.usual.calls)) {
    if (work.includes('rule')) {
      for (const { drawbridge, withRules } of Object.values(apps))
        drawbridge.writeSettings({ ...withRules, strictApprovals: true })
    }
    const { usual, tenfold } = await interleave(
      { usual: clocked(apps.usual.calls[work]), tenfold: clocked(apps.tenfold.calls[work]) },
      { rounds: 600, streak: 10 },
    )
    stage.report.add({
      work: `${work}, ten times the size`,
      ours: tenfold,
      against: ['the usual size', usual],
      atMost: FLAT,
    })
  }
}
