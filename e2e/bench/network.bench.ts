// The network by host, beside a direct connection and sandbox-runtime. All of it runs in the tests' own internet.
import assert from 'node:assert/strict'
import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { startInternet } from '../../main/core/network/internet.fixture.ts'
import { clocked, interleave } from './support/measure.ts'
import { sandboxRuntime } from './support/peers.ts'

const [HOST, ADDRESS] = ['registry.example', '203.0.113.10']

// With a proxy in its variables, `-p` makes curl ask for a tunnel, as it would for HTTPS.
const WORKS = [
  {
    work: '500 MB through a tunnel',
    command: `curl -sSfp -o /dev/null -w '%{size_download}' http://${HOST}/large`,
    prints: /^500000000$/,
    atMost: 3,
  },
  {
    work: '1,000 new connections, one after another',
    command: `curl -sSfp -H 'Connection: close' 'http://${HOST}/small#[1-1000]'`,
    prints: /^x{1000}$/,
    atMost: 3,
  },
  {
    work: '`npm install` of 200 packages',
    before: `rm -rf app; mkdir app; cd app; echo '{}' > package.json`,
    command: `npm install part-0 --registry http://${HOST} --cache .cache --no-audit --no-fund --no-update-notifier`,
    prints: /added 200 packages/,
    atMost: 1.15,
  },
]

export default async function (stage) {
  const internet = await startInternet({ [HOST]: ADDRESS })
  stage.atEnd(() => internet.close())
  const machine = stage.machine()
  const [enter, ...inside] = internet.prefix
  const script = join(import.meta.dirname, 'support/site.ts')
  const site = spawn(
    enter,
    [...inside, process.execPath, script, ADDRESS, HOST, join(machine.home, 'site')],
    {
      env: machine.env,
      stdio: ['ignore', 'pipe', 'inherit'],
    },
  )
  stage.atEnd(() => site.kill())
  await Promise.race([
    once(site.stdout, 'data'),
    once(site, 'exit').then(() => assert.fail('The site ended.')),
  ])

  await machine.start({ strictApprovals: false, allowlist: { hosts: [HOST] } })
  await machine.pair('Open client')
  const { id } = (await machine.state()).clients.find(({ name }) => name === 'Open client')
  await machine.send('client.update', { id, byHost: false })
  await stage.toTray(machine, internet.prefix)
  const [byHost, open] = [await stage.connect(machine), await stage.connect(machine, 'Open client')]
  const modeOf = async (client) => (await client.call('bridge_status')).structuredContent.network_mode
  assert.deepEqual([await modeOf(byHost), await modeOf(open)], ['hosts', 'open'])

  const confined = (client) => async (command) =>
    (await client.call('shell_exec', { command })).structuredContent.stdout
  const behind = (shell) => async (command) => {
    const options = { env: machine.env, cwd: machine.project }
    const args = [...inside, 'env', '-C', machine.project, ...shell, command]
    return (await promisify(execFile)(enter, args, options)).stdout
  }
  const runners = {
    direct: behind(['sh', '-c']),
    ours: confined(byHost),
    peer: behind(sandboxRuntime(machine, [HOST])),
  }

  for (const { work, before = ':', command, prints, atMost } of WORKS) {
    // The command times itself, so that no side's start is in its figure.
    const timing = `${before}; start=$(date +%s%N); ${command} 2>&1; printf ' %s' $(($(date +%s%N) - start))`
    const sideOf = (run) => async () => {
      const [, output, nanoseconds] = /^(.*) (\d+)$/s.exec(await run(timing))
      assert.match(output, prints)
      return nanoseconds / 1e6
    }
    const sides = Object.fromEntries(Object.entries(runners).map(([name, run]) => [name, sideOf(run)]))
    const { direct, ours, peer } = await interleave(sides, { rounds: 5, warmUp: 1 })
    stage.report.add({ work, ours, against: ['direct', direct], atMost, peers: { 'sandbox-runtime': peer } })
  }

  const echo = (client) => clocked(async () => assert.equal(await confined(client)('echo hi'), 'hi\n'))
  const times = await interleave({ byHost: echo(byHost), open: echo(open) }, { rounds: 600, streak: 10 })
  stage.report.add({
    work: '`echo hi` under `hosts`',
    ours: times.byHost,
    against: ['with the open network', times.open],
    atMost: 1.05,
  })
}
